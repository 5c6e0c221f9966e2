"""Turns the method table into files: the schema, the reference and client code."""
