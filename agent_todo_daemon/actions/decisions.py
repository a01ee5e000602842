"""What a person decides about a task on a page, which may be out of date by then.

Each acts only on the task and the question that the person saw, and otherwise says what changed.
"""

from __future__ import annotations

from enum import StrEnum

from agent_todo_daemon.actions import steering
from agent_todo_daemon.actions.commands import editing
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import answers
from agent_todo_daemon.core.details import check_length
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.digests import digest
from agent_todo_daemon.errors import Refused


class Outcome(StrEnum):
    """What became of a person's words."""

    ANSWERED = "answered"
    UNBLOCKED = "unblocked"  # There were no words.
    NOTED = "noted"
    NOTED_LATE = "noted_late"  # The agent had started, and reads them only in another attempt.


def question_in(task: Task) -> str | None:
    """Return why the task waits for a person, here or at its receiver, or None if it does not."""
    if task.is_delegated and not task.is_stranded:
        is_open = task.delegated_status == Status.BLOCKED and not is_being_answered(task)
        return task.result if is_open else None
    return task.blocked_reason if task.status == Status.BLOCKED else None


def is_being_answered(record: Task) -> bool:
    """Tell whether an answer is on its way to the machine on which a hand-off is blocked."""
    return record.relayed and any(answer.frees for answer in answers.on_their_way(record))


def mark_of(question: str) -> str:
    """Return a short name for a question, by which an answer says what it is for."""
    return digest(question.encode(errors="replace").decode())


def holder_of(agent: Agent, name: str) -> tuple[Agent, Task]:
    """Follow hand-offs on this machine to the task itself."""
    seen = set()
    while agent.workspace not in seen:
        seen.add(agent.workspace)
        agent, name = steering.at_work_on(agent, name)
    return agent, agent.store.read().find(name)


def answer(agent: Agent, name: str, text: str, mark: str = "") -> Outcome:
    """Unblock the task with this answer. If it is no longer blocked, the answer becomes a note."""
    agent, task = holder_of(agent, name)
    _refuse_if_ended(task)
    question = question_in(task)
    if question is None and not text.strip():
        raise Refused("This task is no longer blocked, so nothing was changed.")
    if question is None:
        return note(agent, task.id, text)
    if (mark and mark != mark_of(question)) or (task.is_stranded and text.strip()):
        raise Refused(
            "This task is now blocked for another reason, so nothing was sent.",
            "Read it, then send your answer again.",
        )
    task, was_blocked = steering.unblock(agent, task.id, text)
    _refuse_if_ended(task)
    if not was_blocked:
        return _noted(task)
    return Outcome.ANSWERED if text.strip() else Outcome.UNBLOCKED


def note(agent: Agent, name: str, text: str) -> Outcome:
    agent, task = holder_of(agent, name)
    _refuse_if_ended(task)
    return _noted(steering.add_note(agent, task.id, text))


def end_wait(agent: Agent, name: str, text: str) -> None:
    agent, task = holder_of(agent, name)
    if not task.wait_since:
        raise Refused("This task is no longer waiting, so nothing was changed.")
    steering.unblock(agent, task.id, text)


def cancel(agent: Agent, name: str, reason: str) -> None:
    """Unlike the command, this never goes on to a later occurrence. Nor does `skip`."""
    _refuse_if_ended(agent.store.read().find(name))
    steering.cancel(agent, name, reason, is_exact=True)


def skip(agent: Agent, name: str, reason: str) -> Task | None:
    """Return the next occurrence. The reason goes into the history of the one that is skipped."""
    check_length("reason", reason)
    _refuse_if_ended(agent.store.read().find(name))
    skipped, following = steering.skip(agent, name, is_exact=True)
    if reason.strip():
        with editing(agent) as (queue, now):
            queue.record(queue.find(skipped.id), "note", now, reason)
    return following


def _noted(task: Task) -> Outcome:
    return Outcome.NOTED_LATE if task.is_started else Outcome.NOTED


def _refuse_if_ended(task: Task) -> None:
    if task.status == Status.DONE:
        raise Refused("This task was finished meanwhile, so nothing was sent or changed.")
    if task.status == Status.CANCELLED:
        raise Refused("This task was cancelled meanwhile, so nothing was sent or changed.")
