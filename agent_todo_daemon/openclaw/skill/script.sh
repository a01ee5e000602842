#!/bin/sh
# Runs agent-todo on the workspace that this skill lies in. `agent-todo install-skill` wrote this file.
AGENT_TODO_LAUNCHER="$0" exec @PROGRAM@ "$@"
