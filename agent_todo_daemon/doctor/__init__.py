"""The checks behind `agent-todo doctor`."""
