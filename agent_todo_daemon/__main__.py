"""`python -m agent_todo_daemon`, which is `agent-todo`."""

from agent_todo_daemon.cli.main import run

run()
