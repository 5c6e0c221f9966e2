"""What is particular to SQLite: the default store, and that of ephemeral threads."""
