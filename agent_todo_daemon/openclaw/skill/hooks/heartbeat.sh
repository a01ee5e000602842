#!/bin/sh
# Claims the next task and prints its brief. `agent-todo install-skill` wrote this file.
AGENT_TODO_LAUNCHER="$0" exec @PROGRAM@ run-pending --claim "$@"
