#!/bin/sh
# The smallest agent that a `wake` command can be:
#
#   agents:
#     notes: {workspace: ~/notes, wake: [sh, /path/to/example-agent.sh]}
#
# The daemon runs it in the workspace, with the brief on standard input. This one's "work" is to
# keep the brief in journal.txt. Put your model's command in place of `cat`.
set -eu

agent-todo start "$AGENT_TODO_TASK" >/dev/null
if cat >>journal.txt; then
    agent-todo done "$AGENT_TODO_TASK" --note "Written to journal.txt by $AGENT_TODO_AGENT"
else
    agent-todo fail "$AGENT_TODO_TASK" --reason "The command exited with status $?"
fi
