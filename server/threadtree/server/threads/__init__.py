"""Live threads: ordered writes, subscriptions, and the operations on a tree and on its context."""
