from tests.support.browser import browser, page
from tests.support.forum import database_location, forum, sqlite_forum
from tests.support.postgres import postgres

__all__ = ["browser", "database_location", "forum", "page", "postgres", "sqlite_forum"]
