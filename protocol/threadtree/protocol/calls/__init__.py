"""The params and results of each method, one module a resource."""
