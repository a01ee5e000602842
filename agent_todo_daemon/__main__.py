from agent_todo_daemon.cli.main import run

run()
