"""The part of a brief that tells what came before: notes, results and quoted text."""

from __future__ import annotations

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import dependencies_of
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.language import Phrase, one_line

LONGEST = 20_000
_FRAME = 800  # For the headings, and the line that says what was cut.
_SHORTEST_LINE = 200
_NOTES_SHOWN = 20
_NOTED_EVENTS = (
    "progress",
    "failed",
    "lease ended",
    "interrupted",
    "check failed",
    "blocked",
    "unblocked",
    "waiting",
    "wait ended",
    "its result",
    "earlier result",
    "reopened",
    "late note",
)


def what_came_before(queue: Queue, task: Task, is_retry: bool, language: str) -> list[str | Phrase]:
    """Return the lines, with notes and results cut to `LONGEST` characters in all."""
    background = "\n".join(quoted(task.background))
    is_result = task.task_type != "forum" and not task.promise  # Those quote within own limits.
    sections = [
        (Phrase("What others wrote, for your information:"), [background] * is_result),
        (Phrase("Earlier notes on this task:"), _notes(task)),
        (
            Phrase("The steps of this plan are over, so only wrap it up. Their results:"),
            [_result_line(step) for step in queue.steps_of(task) if step.is_finished],
        ),
        (Phrase("Results of the tasks that this one waited for:"), _results(queue, task)),
    ]
    most_each = (LONGEST - _FRAME) // _SHORTEST_LINE // len(sections)
    is_long = sum(len(text) + 1 for _, texts in sections for text in texts) > LONGEST - _FRAME
    kept = [list(filter(None, texts[-most_each:] if is_long else texts)) for _, texts in sections]
    width = _fair_width([len(text) + 1 for texts in kept for text in texts], LONGEST - _FRAME)
    lines: list[str | Phrase] = []
    if background and not is_result:
        lines += ["", sections[0][0], background]
    if is_retry or any(entry.get("event") == "interrupted" for entry in task.history):
        lines += ["", Phrase("An earlier attempt did not finish. Check what it already did.")]
    for (heading, _), texts in zip(sections, kept, strict=True):
        if texts:
            lines += ["", heading, *(_cut(text, width, language) for text in texts)]
    if is_long:
        how = Phrase(
            "Long notes and results were cut, and the oldest may be left out. `agent-todo show "
            "{id}` prints this task's in full, and `agent-todo list` has the ids of the others.",
            id=task.short_id,
        )
        lines += ["", how]
    return lines


def quoted(text: str) -> list[str]:
    return [f"> {one_line(line)}".rstrip() for line in text.splitlines()]


def _notes(task: Task) -> list[str]:
    """This attempt's own notes are left out, so that the brief does not change under it."""
    events = [entry.get("event") for entry in task.history]
    last_claim = max((n for n, event in enumerate(events) if event == "claimed"), default=0)
    end = last_claim if task.status == Status.RUNNING else len(events)
    notes = [
        one_line(f"- {entry.get('at')} {event}: {entry['note']}")
        for number, (event, entry) in enumerate(zip(events, task.history, strict=True))
        if entry.get("note")
        and (event == "note" or (number < end and str(event).split(": ")[-1] in _NOTED_EVENTS))
    ]
    return notes[-_NOTES_SHOWN:]


def _results(queue: Queue, task: Task) -> list[str]:
    names = dict.fromkeys(dependencies_of(task, list(queue.plans_above(task))))
    return [_result_line(found) for found in map(queue.lookup, names) if found and found.result]


def _result_line(task: Task) -> str:
    return one_line(f"- {task.title} [{task.status}] {task.result}".rstrip())


def _fair_width(lengths: list[int], room: int) -> int:
    """Return the longest that any may be, so that short ones stay whole and all fit."""
    for done, length in enumerate(sorted(lengths)):
        if length > (share := room // (len(lengths) - done)):
            return share - 1
        room -= length
    return LONGEST


def _cut(text: str, width: int, language: str) -> str:
    """Keep both ends: a check's output has its point last."""
    if len(text) <= width:
        return text
    half = (width - 40) // 2
    gap = Phrase("[{count} characters cut]", count=len(text) - 2 * half).render(language)
    return f"{text[:half]} {gap} {text[-half:]}"
