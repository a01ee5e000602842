"""Turning the methods of `Tools` into an MCP server."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from agent_todo_daemon.cli.mcp.tools import Tools
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.version import __version__

_INSTRUCTIONS = (
    "This is your durable task queue. It outlives this conversation. Queue any work that you "
    "promise for later, for a reader who has none of this conversation. To work through it, call "
    "start_task, do what the brief says, call end_task or wait_task, and repeat until start_task "
    "gives no task."
)


def queue_server(workspace: str, config: str, agent_id: str) -> MCPServer[None]:
    server: MCPServer[None] = MCPServer(
        "agent-todo", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    tools = Tools(workspace, config, agent_id)
    looking = (tools.list_tasks, tools.show_task)
    adding = (tools.add_task, tools.add_plan, tools.dispatch_task)
    working = (tools.start_task, tools.report_progress, tools.end_task, tools.wait_task)
    for tool in (*adding, *working, *looking):
        server.add_tool(
            _with_plain_errors(tool),
            description=" ".join((inspect.getdoc(tool) or "").split()),
            annotations=ToolAnnotations(read_only_hint=tool in looking, open_world_hint=False),
        )
    return server


def _with_plain_errors(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the text of any other error from the model, and ours name the remedy."""

    @wraps(tool)
    def guarded(**arguments: Any) -> Any:
        try:
            return tool(**arguments)
        except AgentTodoError as error:
            raise ToolError(str(error)) from None

    return guarded
