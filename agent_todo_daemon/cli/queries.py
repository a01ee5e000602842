"""Commands that show what is in a queue."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from itertools import chain

from agent_todo_daemon.actions import queries
from agent_todo_daemon.cli.call import NOTHING_MORE, Call, Reply
from agent_todo_daemon.cli.lines import detail_lines, newer_details
from agent_todo_daemon.cli.output import as_json, json_array, print_stream
from agent_todo_daemon.cli.sight import sight_of
from agent_todo_daemon.core.explain import explain
from agent_todo_daemon.core.handoff import COPIED, is_held_back
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import render_report
from agent_todo_daemon.core.selection import waits_for
from agent_todo_daemon.core.task import DEFAULTS, FIELDS_OF_1_2_1, Run, Status, Task, all_fields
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
# The rest of what the nested objects hold is bookkeeping, which only --json gives.
_NESTED_SHOWN = (
    "checks deadline_rule wait_since wait_until wait_task wait_file wait_pid wait_check held_by "
    "request moved_to reports_to"
)
_NESTED = {field.within for field in Task.FIELDS.values() if field.within}
_ALWAYS_SHOWN = (*FIELDS_OF_1_2_1, "priority", "attempts")


def list_tasks(call: Call) -> Reply:
    """The archive may be far larger than memory, so the tasks are printed as they are read."""
    queue = queries.current(call.agent)
    args, words, sight = call.args, " ".join(call.args.search), sight_of(call)
    tasks = (
        task
        for task in (queue.archived() if args.archived else queue.tasks)
        if not sight.hides(task)
        and _is_wanted(task.shown_status, args.status)
        and _is_wanted(task.owner_agent_id, args.owner_agent)
        and queries.has_tags(task, args.tag)
        and queries.has_words(task, words)
        and (not args.repeating or (task.repeat and not task.is_finished))
    )
    print_stream(json_array(map(all_fields, tasks)) if args.json else _listing(call, queue, tasks))
    return NOTHING_MORE


def show(call: Call) -> Reply:
    queue = queries.current(call.agent)
    task = queue.find(call.args.id)
    fields = dict.fromkeys(_FIRST_SHOWN.split()) | all_fields(task) | {"status": task.shown_status}
    for name in ("history", *({"runs"} if task.runs else ()), *_NESTED):
        fields.pop(name, None)
    rows = [(name, value) for name, value in fields.items() if _is_worth_showing(name, value)]
    nested = {name: Task.FIELDS[name].read(task) for name in _NESTED_SHOWN.split()}
    nested["checks"] = ",".join(task.checks)
    rows += [(name, value) for name, value in nested.items() if value]
    if waiting := _waiting(call, queue, task):
        rows.append(("waiting", call.say(waiting)))
    rows += [("run", call.say(_run_line(run))) for run in task.runs]
    rows += [("history", _history_line(entry)) for entry in task.history]
    lines = [one_line(f"  {name:17} {as_json(v) if type(v) is dict else v}") for name, v in rows]
    return Reply(task, *_banner("task detail"), *lines, "", "")


def why(call: Call) -> Reply:
    from agent_todo_daemon.actions.hindrance import hindrance_of

    queue = queries.settled(call.agent)
    task = queue.find(call.args.id)
    text = call.say(explain(queue, task, call.agent.policy, call.agent.now(), _as_typed(call)))
    if held := hindrance_of(call.agent, queue, task):
        text += f" {call.say(held)}"
    return Reply(all_fields(task) | {"why": text}, text)


def report(call: Call) -> Reply:
    queue = queries.current(call.agent)
    task = queue.find(call.args.id)
    text = render_report(task, call.report_language, _waiting(call, queue, task))
    return Reply(all_fields(task) | {"report": text}, text)


def _as_typed(call: Call) -> str:
    """A remedy without the flags that picked this queue would act on another agent's."""
    words = ["agent-todo"]
    for flag in ("config", "agent", "workspace"):
        if value := getattr(call.args, flag):
            words += [f"--{flag}", value]
    return shlex.join(words)


def _is_wanted(value: str, wanted: list[str]) -> bool:
    """Scripts for 1.2.1 pass an empty value to mean any."""
    return not any(wanted) or value in wanted


def _listing(call: Call, queue: Queue, tasks: Iterator[Task]) -> Iterator[str]:
    entries = (line for task in tasks for line in _entry(call, queue, task))
    first = [line] if (line := next(entries, None)) else ["  (no matching tasks)", ""]
    paused = Phrase("This agent is paused. `agent-todo resume` ends the pause.")
    last = [call.say(paused)] if queue.is_paused else []
    if count := sum(map(sight_of(call).hides, (t for t in queue.tasks if not t.is_finished))):
        last.append(call.say(Phrase("Open tasks of other chats, not shown: {count}.", count=count)))
    lines = chain(_banner("agent-todo execution queue"), [""], first, entries, last)
    return (f"{line}\n" for line in lines)


def _run_line(run: Run) -> Phrase:
    return Phrase(
        "{began} to {ended}, {outcome}, {tokens}, in {session}: {words}",
        began=run.text_of("started_at") or run.text_of("asked_at"),
        ended=run.text_of("ended_at") or "…",
        outcome=run.outcome or Phrase("running"),
        tokens=Phrase("{count} tokens", count=run.tokens)
        if run.tokens >= 0
        else Phrase("no tokens reported"),
        session=run.session or Phrase("a command"),
        words=run.last_words,
    )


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
            deadline=task.text_of("deadline"),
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


def _history_line(entry: dict[str, object]) -> str:
    return " ".join(str(value) for name, value in entry.items() if name != COPIED)


def _is_worth_showing(name: str, value: object) -> bool:
    return name in _ALWAYS_SHOWN or name not in DEFAULTS or value not in (DEFAULTS[name], [])


def _waiting(call: Call, queue: Queue, task: Task) -> Phrase | None:
    now = call.agent.now()
    return (
        waits_for(queue, task, now)
        if task.status == Status.PENDING
        else is_held_back(queue, task, now)
    )


def _banner(title: str) -> list[str]:
    return ["", _RULE, f"  {title}", _RULE]
