"""Threadtree's own file format, which holds a whole tree: its records, and how a file of them is read."""
