"""A durable task queue and daemon for OpenClaw agents.

The names in `__all__` are the whole public Python interface. Every module is private.
"""

from __future__ import annotations

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.version import __version__

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from os import PathLike
    from typing import Any

    from agent_todo_daemon.agents.agent import Agent

__all__ = ["AgentTodoError", "__version__", "add_task", "list_tasks"]

# The imports are inside the functions because every command loads this module first.


def add_task(
    title: str,
    *,
    workspace: str | PathLike[str] = "",
    agent: str = "",
    deadline: str = "",
    priority: str = "normal",
    source: str = "",
    tags: Sequence[str] = (),
    depends_on: Sequence[str] = (),
) -> dict[str, Any]:
    """Do what `agent-todo add --json` does, and return the task. It is on disk by then."""
    from agent_todo_daemon.actions.adding import add
    from agent_todo_daemon.actions.causes import Caller
    from agent_todo_daemon.core.task import all_fields

    if isinstance(tags, str) or isinstance(depends_on, str):
        raise TypeError("tags and depends_on take a list of strings")
    details = {"deadline": deadline, "priority": priority, "source": source}
    queue, caller = _open(workspace, agent), Caller.of_process()
    task = add(queue, title, tags=tags, depends_on=depends_on, caller=caller, **details)
    return all_fields(task)


def list_tasks(*, workspace: str | PathLike[str] = "", agent: str = "") -> list[dict[str, Any]]:
    """Return what `agent-todo list --json` prints."""
    from agent_todo_daemon.actions.queries import current
    from agent_todo_daemon.core.task import all_fields

    return [all_fields(task) for task in current(_open(workspace, agent)).tasks]


def _open(workspace: str | PathLike[str], agent_id: str) -> Agent:
    import logging
    import os

    from agent_todo_daemon.agents.locate import Locator

    return Locator(logging.getLogger(__name__).warning, os.fspath(workspace), agent_id).agent()
