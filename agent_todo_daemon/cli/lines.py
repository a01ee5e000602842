"""The shapes of agent-todo 1.2.1's lines, which scripts read."""

from __future__ import annotations

from agent_todo_daemon.cli.call import Reply
from agent_todo_daemon.core.task import NORMAL, Task
from agent_todo_daemon.language import one_line


def announce(headline: str, task: Task, /, **details: str) -> Reply:
    return Reply(task, f"{headline} [{task.id}]", *detail_lines(3, **details))


def describe(headline: str, task: Task) -> Reply:
    return announce(
        headline,
        task,
        title=task.title,
        type=task.task_type,
        owner_agent_id=task.owner_agent_id,
        deadline=task.text_of("deadline"),
        next_action=task.next_action,
        **newer_details(task),
    )


def detail_lines(indent: int, /, **details: str) -> list[str]:
    """Leave out what is empty, except the title, which 1.2.1 allowed to be so."""
    return [
        f"{' ' * indent}{key}: {one_line(value)}"
        for key, value in details.items()
        if value or key == "title"
    ]


def newer_details(task: Task) -> dict[str, str]:
    """These follow 1.2.1's lines, and only where they say something."""
    return {
        "priority": "" if task.priority == NORMAL else task.priority,
        "not_before": "" if task.is_finished else task.text_of("not_before"),
        "repeat": task.repeat,
        "checks": ",".join(task.checks),
        "held": task.blocked_reason if task.held_by and not task.is_delegated else "",
    }
