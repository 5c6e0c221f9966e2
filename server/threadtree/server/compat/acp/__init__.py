"""The Agent Client Protocol, version 1, translated at the edge. A session is a thread, and has its id."""
