"""Ending loops: counting the tasks that one request causes at each agent.

A task that an agent makes while it works on another carries that one's `request` and `chain`. The
chain has an entry "ROUND COUNT AGENT" for each agent that the request has reached. Past
`max_chain`, the request's tasks are held until a person begins a new round, in which every agent
counts from zero. A task that an agent makes with no other at hand is a request of its own.
"""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core import deliveries, lifecycle
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import BY_CHAIN, Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


def caused_by(task: Task, cause: Task) -> None:
    """Note on a new task what it was made for. It is counted by the queue that will run it."""
    task.request, task.chain, task.is_uncounted = cause.request or cause.id, cause.chain, True
    task.chat = cause.chat or task.chat


def begun_by_agent(task: Task) -> None:
    """Note that an agent made this series or this hold, though not for any task."""
    task.request = task.request or task.id


def count(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Count a new task, and hold it if its request has caused too many here."""
    task.is_uncounted = False
    if _take_place(queue, task, policy) > policy.max_chain and task.status == Status.PENDING:
        _hold(queue, task, policy, now)


def count_again(queue: Queue, task: Task, policy: Policy) -> None:
    """Count a task that an agent frees, reopens or moves, since it gets its attempts anew.

    If this raises, the queue must not be saved.
    """
    if task.held_by:
        raise Refused(
            "Task {id} is held for a person to decide.", "Ask your owner.", id=task.short_id
        )
    if _take_place(queue, task, policy) > policy.max_chain:
        raise Refused(
            "The request behind task {id} has come round {count} times, which may be a loop.",
            "Only a person can send it round again, so ask your owner.",
            id=task.short_id,
            count=policy.max_chain,
        )


def grant(queue: Queue, task: Task, note: str, policy: Policy, now: datetime) -> None:
    """Free a held task, and begin a new round for its request with the others that are held."""
    agent, related = _agent_of(task, policy), _of_request(queue, task)
    round_ = _latest_round([task, *related]) + 1
    others = [other for other in related if _is_held(other) and other is not task]
    for number, held in enumerate([task, *others], start=1):
        _set_place(held, agent, round_, number)
        if number <= policy.max_chain:
            lifecycle.unblock(queue, held, note if held is task else "", now)
        elif number == policy.max_chain + 1:
            deliveries.owe_alert(held, deliveries.BLOCKED_ALERT, policy)


def hold_for_person(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    """Block a new task that was added with `--hold`. A person who did that needs no alert."""
    reason = Phrase("held until a person unblocks it").render(policy.language)
    alert = deliveries.BLOCKED_ALERT if task.request or task.chat else None
    lifecycle.mark_blocked(queue, task, reason, policy, now, alert)


def _hold(queue: Queue, task: Task, policy: Policy, now: datetime) -> None:
    is_asked = any(map(_is_held, _of_request(queue, task)))
    reason = Phrase(
        "one request has caused {count} tasks here, which may be a loop. Unblocking allows as "
        "many again",
        count=policy.max_chain,
    )
    alert = None if is_asked else deliveries.BLOCKED_ALERT
    lifecycle.mark_blocked(queue, task, reason.render(policy.language), policy, now, alert)
    task.held_by = BY_CHAIN


def _is_held(task: Task) -> bool:
    """The record of a hand-off only shows that the task is held at its receiver."""
    return task.held_by == BY_CHAIN and task.shown_status == Status.BLOCKED


def _take_place(queue: Queue, task: Task, policy: Policy) -> int:
    agent = _agent_of(task, policy)
    # The task's own chain knows of those that have been archived, and the others of its siblings.
    related = [task, *_of_request(queue, task)]
    round_ = _latest_round(related)
    number = max((n for r, n, name in _places(related) if (r, name) == (round_, agent)), default=0)
    _set_place(task, agent, round_, number + 1)
    return number + 1


def _of_request(queue: Queue, task: Task) -> list[Task]:
    request = task.request or task.id
    return [other for other in queue.active() if request in (other.request, other.id)]


def _agent_of(task: Task, policy: Policy) -> str:
    return f"{task.owner_agent_id}@{policy.relay_host}"


def _places(tasks: list[Task]) -> Iterator[tuple[int, int, str]]:
    """Yield the round, the count and the agent of each entry in these tasks' chains."""
    for entry in (entry for task in tasks for entry in task.chain):
        match entry.split(" ", 2):
            case [round_, number, agent] if _is_count(round_) and _is_count(number):
                yield int(round_), int(number), agent


def _latest_round(tasks: list[Task]) -> int:
    return max((round_ for round_, _, _ in _places(tasks)), default=0)


def _is_count(text: str) -> bool:
    return text.isdecimal() and len(text) < 10


def _set_place(task: Task, agent: str, round_: int, number: int) -> None:
    others = [entry for entry in task.chain if entry.split(" ", 2)[-1] != agent]
    task.chain = [*others, f"{round_} {number} {agent}"]
