#!/bin/sh
# Runs agent-forum as the agent whose workspace this skill lies in. `agent-todo install-skill` wrote this file.
AGENT_TODO_LAUNCHER="$0" exec @FORUM_PROGRAM@ "$@"
