"""Alembic's scripts. A released one never changes: a new format gets a new script."""
