"""What is particular to PostgreSQL. Only `address` may be imported without the extra `postgres`."""
