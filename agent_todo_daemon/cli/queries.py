"""Commands that show what is in a queue."""

from __future__ import annotations

from agent_todo_daemon.actions import queries
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.lines import detail_lines, newer_details
from agent_todo_daemon.core.explain import explain
from agent_todo_daemon.core.handoff import is_held_back
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import render_report
from agent_todo_daemon.core.selection import waits_for
from agent_todo_daemon.core.task import DEFAULTS, FIELDS_OF_1_2_1, PENDING, Task, all_fields
from agent_todo_daemon.language import Phrase, one_line

_ICONS = {
    "pending": "⏳",
    "running": "🏃",
    "blocked": "🧱",
    "done": "✅",
    "cancelled": "❌",
    "delegated": "📤",
}
_RULE = "═" * 39
_FIRST_SHOWN = (
    "id title task_type owner_agent_id created_by_agent_id source status deadline next_action "
    "success_criteria created_at updated_at last_attempt_at completed_at result parent_id "
    "depends_on tags"
)
_ALWAYS_SHOWN = (*FIELDS_OF_1_2_1, "priority", "attempts")


def list_tasks(call: Call) -> Reply:
    queue = queries.current(call.agent)
    args = call.args
    tasks = [
        task
        for task in (queries.archived(call.agent) if args.archived else queue.tasks)
        if args.status in (None, "", task.shown_status)
        and args.owner_agent in ("", task.owner_agent_id)
        and queries.has_tags(task, args.tag)
        and queries.has_words(task, args.search)
        and (not args.repeating or (task.repeat and not task.is_finished))
    ]
    lines = [] if args.json else [line for task in tasks for line in _entry(call, queue, task)]
    paused = Phrase("This agent is paused. `agent-todo resume` ends the pause.")
    return Reply(
        [all_fields(task) for task in tasks],
        *_banner("agent-todo execution queue"),
        "",
        *(lines or ["  (no matching tasks)", ""]),
        call.say(paused) if queue.is_paused else "",
    )


def show(call: Call) -> Reply:
    queue = queries.current(call.agent)
    task = queue.find(call.args.id)
    fields = dict.fromkeys(_FIRST_SHOWN.split()) | all_fields(task) | {"status": task.shown_status}
    del fields["history"]
    rows = [(name, value) for name, value in fields.items() if _is_worth_showing(name, value)]
    if waiting := _waiting(call, queue, task):
        rows.append(("waiting", call.say(waiting)))
    rows += [("history", " ".join(map(str, entry.values()))) for entry in task.history]
    lines = [one_line(f"  {name:17} {value}") for name, value in rows]
    return Reply(task, *_banner("task detail"), *lines, "", "")


def why(call: Call) -> Reply:
    queue = queries.settled(call.agent)
    task = queue.find(call.args.id)
    text = call.say(explain(queue, task, call.agent.policy, call.agent.now()))
    return Reply(all_fields(task) | {"why": text}, text)


def report(call: Call) -> Reply:
    queue = queries.current(call.agent)
    task = queue.find(call.args.id)
    text = render_report(task, call.report_language, _waiting(call, queue, task))
    return Reply(all_fields(task) | {"report": text}, text)


def _entry(call: Call, queue: Queue, task: Task) -> list[str]:
    waiting = _waiting(call, queue, task)
    status = task.shown_status
    return [
        one_line(f"  {_ICONS.get(status, '❔')} {status} [{task.short_id}]"),
        *detail_lines(
            5,
            title=task.title,
            type=task.task_type,
            owner_agent_id=task.owner_agent_id,
            deadline=task.deadline,
            source=task.source,
            next_action=task.next_action,
            **newer_details(task),
            waiting=call.say(waiting) if waiting else "",
            blocked_reason="" if task.is_delegated else task.blocked_reason,
            delegated_to=task.delegated_to,
            delegated_status=task.delegated_status if task.is_delegated else "",
        ),
        "",
    ]


def _is_worth_showing(name: str, value: object) -> bool:
    return name in _ALWAYS_SHOWN or name not in DEFAULTS or value not in (DEFAULTS[name], [])


def _waiting(call: Call, queue: Queue, task: Task) -> Phrase | None:
    now = call.agent.now()
    return waits_for(queue, task, now) if task.status == PENDING else is_held_back(queue, task, now)


def _banner(title: str) -> list[str]:
    return ["", _RULE, f"  {title}", _RULE]
