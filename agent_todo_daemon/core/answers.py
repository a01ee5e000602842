"""An answer to a blocked task that comes from elsewhere: a forum topic, or another machine.

The sender of a hand-off keeps an answer in its record's history. It is sent until the receiver's
reports show that it has arrived.
"""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import chains, handoff, lifecycle
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import BY_CHAIN, Status, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

NOT_SENT = "answer not sent"
_BY_PERSON, _BY_AGENT = "answered", "answered by an agent"
_ARRIVED = ("unblocked", "note")
_COMPARED = 200  # A report may carry only the start of a long note.


class Answer:
    """An answer to a blocked task.

    One that does not `free` the task is only a note: the task has asked again since.
    """

    def __init__(self, text: str, is_by_person: bool, frees: bool = True) -> None:
        self.text = text
        self.is_by_person = is_by_person
        self.frees = frees


def is_blocked_far(task: Task) -> bool:
    """Tell whether this is the record of a hand-off that is blocked on another machine."""
    is_far = task.relayed and task.is_delegated and not task.is_stranded
    return is_far and task.delegated_status == Status.BLOCKED


def may_free(task: Task, answer: Answer) -> bool:
    is_blocked = is_blocked_far(task) or task.shown_status == Status.BLOCKED
    return is_blocked and answer.frees and (answer.is_by_person or not task.held_by)


def give(queue: Queue, task: Task, answer: Answer, policy: Policy, now: datetime) -> None:
    """Free the task if the answer may, or else keep its text for the next brief."""
    if not may_free(task, answer):
        if answer.text:
            queue.record(task, "note", now, answer.text)
    elif task.is_stranded:
        queue.record(task, "note", now, answer.text)
        handoff.offer_again(queue, task, policy, now)
    elif task.is_delegated:
        queue.record(task, _BY_PERSON if answer.is_by_person else _BY_AGENT, now, answer.text)
    elif task.held_by == BY_CHAIN:
        chains.grant(queue, task, answer.text, policy, now)
    else:
        lifecycle.unblock(queue, task, answer.text, now)


def given(record: Task) -> list[Mapping[str, Any]]:
    """At the sender: return the history's entries that are answers."""
    return [entry for entry in record.history if entry.get("event") in (_BY_PERSON, _BY_AGENT)]


def on_their_way(record: Task) -> list[Answer]:
    """At the sender: return the answers that the receiver is not known to have."""
    answers: list[Answer] = []
    for entry in record.history if record.is_delegated else ():
        event, text = str(entry.get("event")), str(entry.get("note", ""))
        theirs = event.removeprefix(f"{record.delegated_to}: ")
        if event in (_BY_PERSON, _BY_AGENT):
            answers.append(Answer(text, event == _BY_PERSON))
        elif event == NOT_SENT:
            answers = []
        elif theirs != event and theirs == "blocked":
            answers = [Answer(old.text, old.is_by_person, frees=False) for old in answers]
        elif theirs != event:
            answers = [answer for answer in answers if not _is_arrival(theirs, entry, answer)]
    return [answer for answer in answers if answer.text or answer.frees]


def take(
    queue: Queue, task: Task, answer: Answer, known: int, policy: Policy, now: datetime
) -> None:
    """At the receiver. `known` is the last revision of the task that the sender had seen."""
    unseen = task.history[known - task.revision :] if known < task.revision else []
    if any(_is_arrival(entry.get("event"), entry, answer) for entry in unseen):
        return
    has_asked_again = any(entry.get("event") == "blocked" for entry in unseen)
    frees = answer.frees and not has_asked_again
    give(queue, task, Answer(answer.text, answer.is_by_person, frees), policy, now)


def _is_arrival(event: object, entry: Mapping[str, Any], answer: Answer) -> bool:
    return event in _ARRIVED and str(entry.get("note", ""))[:_COMPARED] == answer.text[:_COMPARED]
