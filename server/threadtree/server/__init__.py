"""The Threadtree server."""
