"""Commands that only read a queue."""

from __future__ import annotations

from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.work import detail_lines, unusual_priority
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import render_report
from agent_todo_daemon.core.selection import waits_for
from agent_todo_daemon.core.task import PENDING, Task, all_fields
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.queue import commands

_ICONS = {"pending": "⏳", "running": "🏃", "blocked": "🧱", "done": "✅", "cancelled": "❌"}
_RULE = "═" * 39
_FIRST_SHOWN = (
    "id title task_type owner_agent_id created_by_agent_id source status deadline next_action "
    "success_criteria created_at updated_at last_attempt_at completed_at result parent_id "
    "depends_on tags"
)


def list_tasks(call: Call) -> Reply:
    queue = call.agent.store.read()
    tasks = [
        task
        for task in (commands.archived(call.agent) if call.args.archived else queue.tasks)
        if call.args.status in (None, "", task.status)
        and call.args.owner_agent in ("", task.owner_agent_id)
    ]
    lines = [line for task in tasks for line in _entry(call, queue, task)]
    return Reply(
        [all_fields(task) for task in tasks],
        *_banner("agent-todo execution queue"),
        "",
        *(lines or ["  (no matching tasks)", ""]),
        "",
    )


def show(call: Call) -> Reply:
    queue = call.agent.store.read()
    task = queue.find(call.args.id)
    fields = dict.fromkeys(_FIRST_SHOWN.split()) | all_fields(task)
    del fields["history"]
    rows = list(fields.items())
    if waiting := _waiting(queue, task):
        rows.append(("waiting", call.say(waiting)))
    rows += [("history", " ".join(map(str, entry.values()))) for entry in task.history]
    lines = [one_line(f"  {name:17} {value}") for name, value in rows]
    return Reply(task, *_banner("task detail"), *lines, "", "")


def report(call: Call) -> Reply:
    queue = call.agent.store.read()
    task = queue.find(call.args.id)
    text = render_report(task, call.language, _waiting(queue, task))
    return Reply(all_fields(task) | {"report": text}, text)


def _entry(call: Call, queue: Queue, task: Task) -> list[str]:
    waiting = _waiting(queue, task)
    return [
        one_line(f"  {_ICONS.get(task.status, '❔')} {task.status} [{task.short_id}]"),
        *detail_lines(
            5,
            title=task.title,
            type=task.task_type,
            owner_agent_id=task.owner_agent_id,
            deadline=task.deadline,
            source=task.source,
            next_action=task.next_action,
            priority=unusual_priority(task),
            waiting=call.say(waiting) if waiting else "",
            blocked_reason=task.blocked_reason,
        ),
        "",
    ]


def _waiting(queue: Queue, task: Task) -> Phrase | None:
    return waits_for(queue, task) if task.status == PENDING else None


def _banner(title: str) -> list[str]:
    return ["", _RULE, f"  {title}", _RULE]
