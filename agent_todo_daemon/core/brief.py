"""The brief: all that an agent with no memory needs in order to do one task."""

from __future__ import annotations

import shlex

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.language import Phrase, one_line

EXECUTE_NOW = "EXECUTE_NOW"
HEARTBEAT_OK = "HEARTBEAT_OK"

_FIELDS = (
    "id",
    "title",
    "task_type",
    "owner_agent_id",
    "created_by_agent_id",
    "source",
    "deadline",
    "next_action",
    "success_criteria",
    "tags",
    "parent_id",
    "depends_on",
)


def render_brief(queue: Queue, task: Task | None, command: str, language: str) -> str:
    """Return the brief. `command` is the shell text that runs `agent-todo` on this queue."""
    if task is None:
        return f"{HEARTBEAT_OK}\n"
    task_id = shlex.quote(task.id)
    note = Phrase("what you did").render(language)
    reason = Phrase("what stands in the way").render(language)
    lines = [
        EXECUTE_NOW,
        *_field_lines(task),
        "",
        Phrase("Unless you have already done so, first run:"),
        f"{command} start {task_id}",
        Phrase("Then do the task. When it is finished, run this with your own note:"),
        f'{command} done {task_id} --note "{note}"',
        Phrase("If it needs something that you cannot get, run this instead:"),
        f'{command} block {task_id} --reason "{reason}"',
        *_earlier_results(queue, task),
    ]
    return "".join(
        f"{line.render(language) if isinstance(line, Phrase) else line}\n" for line in lines
    )


def _field_lines(task: Task) -> list[str]:
    values = {name: getattr(task, name) for name in _FIELDS}
    if task.priority != Task.priority:
        values["priority"] = task.priority
    return [
        f"{name}: {one_line(value if isinstance(value, str) else ','.join(value))}"
        for name, value in values.items()
        if value
    ]


def _earlier_results(queue: Queue, task: Task) -> list[str | Phrase]:
    steps = [step for step in queue.steps_of(task) if step.is_finished]
    dependencies = [found for name in task.depends_on if (found := queue.lookup(name))]
    lines: list[str | Phrase] = []
    if steps:
        lines += ["", Phrase("The steps of this plan are over, so only wrap it up. Their results:")]
        lines += map(_result_line, steps)
    if with_results := [dependency for dependency in dependencies if dependency.result]:
        lines += ["", Phrase("Results of the tasks that this one waited for:")]
        lines += map(_result_line, with_results)
    return lines


def _result_line(task: Task) -> str:
    return one_line(f"- {task.title} [{task.status}] {task.result}".rstrip())
