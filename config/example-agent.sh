#!/bin/sh
# The smallest agent that a `wake` command can be:
#
#   agents:
#     notes: {workspace: ~/notes, wake: [sh, /path/to/example-agent.sh]}
#
# The daemon runs it in the workspace. This one's "work" is to keep each brief in journal.txt.
# Put your model's command in place of `cat`.
set -eu

while brief=$(agent-todo start) && [ "$brief" != HEARTBEAT_OK ]; do
    id=$(printf '%s\n' "$brief" | { read -r _; read -r _ id; echo "$id"; })
    if printf '%s\n' "$brief" | cat >>journal.txt; then
        agent-todo done "$id" --note "Written to journal.txt by $AGENT_TODO_AGENT"
    else
        agent-todo fail "$id" --reason "The command exited with status $?"
    fi
done
