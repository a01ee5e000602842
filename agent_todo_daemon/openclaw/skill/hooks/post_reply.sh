#!/bin/sh
# Queues the promises in REPLY_CONTENT, or else in the first argument. `agent-todo install-skill` wrote this file.
AGENT_TODO_LAUNCHER="$0" exec @PROGRAM@ post-reply -- "${1-}"
