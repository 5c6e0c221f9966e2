"""What the tests share: a raw peer for the real server, and checks on what it says."""
