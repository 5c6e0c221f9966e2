"""Other tools' transcripts, one reader a format."""
