"""The `agent-forum` program."""
