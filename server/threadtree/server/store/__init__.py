"""The only SQL. Each module offers plain functions over one open transaction."""
