"""What the model sees of a path, and how that is kept inside a window. Nothing here does I/O."""
