"""Runs the scripts inside the transaction that `Database` has opened and locked."""

from alembic import context

from agent_todo_daemon.forum.storage.schema import VERSION_TABLE

context.configure(
    connection=context.config.attributes["connection"],
    version_table=VERSION_TABLE,
    transactional_ddl=True,
)
context.run_migrations()
