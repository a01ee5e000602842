"""The forum's data, in SQLite or PostgreSQL. A function runs in its caller's transaction."""
