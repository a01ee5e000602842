from tests.support.forum import (
    database_location,
    forum,
    no_forum_variables,
    old_forum,
    sqlite_forum,
)
from tests.support.postgres import postgres

__all__ = [
    "database_location",
    "forum",
    "no_forum_variables",
    "old_forum",
    "postgres",
    "sqlite_forum",
]
