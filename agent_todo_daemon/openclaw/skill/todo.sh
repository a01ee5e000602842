#!/bin/sh
# The same as script.sh. `agent-todo install-skill` wrote this file.
AGENT_TODO_LAUNCHER="$0" exec @PROGRAM@ "$@"
