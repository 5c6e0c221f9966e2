"""Writes stored threads as text, one module a format. Each yields its text piece by piece."""
