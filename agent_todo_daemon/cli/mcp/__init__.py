"""`agent-todo mcp`: the queue as tools, over standard input and output."""

from __future__ import annotations

from agent_todo_daemon.cli.call import NOTHING_MORE, Call, Reply
from agent_todo_daemon.extras import needing_extra


def serve(call: Call) -> Reply:
    with needing_extra("mcp"):
        from agent_todo_daemon.cli.mcp.server import queue_server

    # Found now, so that a wrong flag is an error at once, and not at the first call of a tool.
    agent_id = call.agent.spec.id if call.is_named else ""
    queue_server(call.agent.workspace, call.args.config, agent_id).run("stdio")
    return NOTHING_MORE
