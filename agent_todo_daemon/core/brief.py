"""The brief: all that an agent with no memory needs in order to do one task."""

from __future__ import annotations

import shlex

from agent_todo_daemon.core.leases import attempts_allowed, duration_text, lease_length
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import topic_to_post_in
from agent_todo_daemon.core.selection import dependencies_of
from agent_todo_daemon.core.task import RUNNING, Task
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
_NOTED_EVENTS = ("progress", "failed", "lease ended", "blocked", "unblocked", "late note")
_NOTES_SHOWN = 20


def render_brief(
    queue: Queue, task: Task | None, command: str, policy: Policy, language: str
) -> str:
    """Return the brief. `command` is the shell text that runs `agent-todo` on this queue."""
    if task is None:
        return f"{HEARTBEAT_OK}\n"
    lines = [
        EXECUTE_NOW,
        *_field_lines(task, policy),
        "",
        *_commands(task, command, policy, language),
        *_where_the_note_goes(queue, task, policy),
        *_background(task),
        *_earlier_notes(task),
        *_earlier_results(queue, task),
    ]
    return "".join(
        f"{line.render(language) if isinstance(line, Phrase) else line}\n" for line in lines
    )


def _field_lines(task: Task, policy: Policy) -> list[str]:
    values = {name: getattr(task, name) for name in _FIELDS}
    if task.priority != Task.priority:
        values["priority"] = task.priority
    if (attempt := _attempt(task)) > 1:
        values["attempt"] = f"{attempt} of {max(attempt, attempts_allowed(task, policy))}"
    values |= {"repeat": task.repeat, "missed": str(task.missed or "")}
    return [
        f"{name}: {one_line(value if isinstance(value, str) else ','.join(value))}"
        for name, value in values.items()
        if value
    ]


def _attempt(task: Task) -> int:
    """The brief is the same before and after `start`."""
    return task.attempts + (not task.is_started)


def _commands(task: Task, command: str, policy: Policy, language: str) -> list[str | Phrase]:
    def line(verb: str, flag: str, placeholder: Phrase) -> str:
        return f'{command} {verb} {shlex.quote(task.id)} {flag} "{placeholder.render(language)}"'

    lines: list[str | Phrase] = [
        Phrase("Unless you have already done so, first run:"),
        f"{command} start {shlex.quote(task.id)}",
        Phrase("Then do the task. When it is finished, run this with your own note:"),
        line("done", "--note", Phrase("what you did")),
        Phrase("If it needs something that you cannot get, run this instead:"),
        line("block", "--reason", Phrase("what stands in the way")),
        Phrase("If it went wrong, and a later attempt could succeed:"),
        line("fail", "--reason", Phrase("what went wrong")),
        Phrase(
            "During long work, report now and then. After {lease} without a word it is taken back:",
            lease=duration_text(lease_length(task, policy)),
        ),
        line("progress", "--note", Phrase("how far you are")),
    ]
    if task.promise:
        lines += [
            Phrase("This task was made from a sentence in one of your replies:"),
            f"> {one_line(task.promise)}",
            Phrase("If that was no promise, or you have kept it already, do nothing but cancel:"),
            line("cancel", "--reason", Phrase("not a promise")),
        ]
    return lines


def _where_the_note_goes(queue: Queue, task: Task, policy: Policy) -> list[Phrase]:
    if not (topic := topic_to_post_in(queue, task, policy)):
        return []
    return [
        Phrase(
            "Your `done` note is posted to forum topic #{topic}, unless you reply there yourself.",
            topic=topic,
        )
    ]


def _background(task: Task) -> list[str | Phrase]:
    quoted = [f"> {one_line(line)}".rstrip() for line in task.background.splitlines()]
    return ["", Phrase("What others wrote, for your information:"), *quoted] if quoted else []


def _earlier_notes(task: Task) -> list[str | Phrase]:
    events = [entry.get("event") for entry in task.history]
    last_claim = max((n for n, event in enumerate(events) if event == "claimed"), default=0)
    earlier = task.history[:last_claim] if task.status == RUNNING else task.history
    notes = [
        one_line(f"- {entry.get('at')} {entry['event']}: {entry['note']}")
        for entry in earlier
        if entry.get("event") in _NOTED_EVENTS and entry.get("note")
    ]
    lines: list[str | Phrase] = []
    if _attempt(task) > 1:
        lines += ["", Phrase("An earlier attempt did not finish. Check what it already did.")]
    if notes:
        lines += ["", Phrase("Earlier notes on this task:"), *notes[-_NOTES_SHOWN:]]
    return lines


def _earlier_results(queue: Queue, task: Task) -> list[str | Phrase]:
    steps = [step for step in queue.steps_of(task) if step.is_finished]
    names = dict.fromkeys(dependencies_of(task, list(queue.plans_above(task))))
    dependencies = [found for name in names if (found := queue.lookup(name))]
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
