"""What an agent does with its work: taking it, and saying how it went."""

from __future__ import annotations

import os
from contextlib import contextmanager
from datetime import datetime

from agent_todo_daemon.actions import checks
from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import lifecycle, refusals, waits
from agent_todo_daemon.core.details import check_length
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import next_ready, running_task, takes_work, task_in_run
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.workspace.files import DATA_FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    Act = Callable[[Queue, Task, datetime], None]


def claim(agent: Agent, is_named: bool = False) -> tuple[Queue, Task | None]:
    with editing(agent) as (queue, now):
        task = lifecycle.claim(queue, agent.policy, now, may_take(agent, is_named))
    return queue, task


def start(
    agent: Agent, name: str | None = None, is_named: bool = False
) -> tuple[Queue, Task | None]:
    """Start the named task, or else the current or next one."""
    with editing(agent) as (queue, now):
        if name is None:
            task = lifecycle.claim(queue, agent.policy, now, may_take(agent, is_named))
        else:
            task = queue.find(name)
        if task:
            lifecycle.start(queue, task, agent.policy, now)
    return queue, task


def may_take(agent: Agent, is_named: bool) -> Callable[[Task], bool]:
    """Of agents that share a queue, one that says who it is gets only its own tasks."""
    return lambda task: (
        lifecycle.for_anyone(task) and (not is_named or agent.owner_of(task).id == agent.spec.id)
    )


def progress(agent: Agent, name: str, note: str = "", attempt: int | None = None) -> Task:
    def act(queue: Queue, task: Task, now: datetime) -> None:
        lifecycle.progress(queue, task, note, agent.policy, now)

    return _report(agent, name, check_length("note", note), act, attempt)[0]


def done(agent: Agent, name: str, note: str = "") -> tuple[Task, bool]:
    """Return the task, and whether the agent can go on to another. So do the next three."""
    check_length("note", note)
    failure = _check_failure(agent, name) if checks.may_have_checks(agent) else None

    def act(queue: Queue, task: Task, now: datetime) -> None:
        if failure is None and task.checks and not task.is_finished and not task.is_delegated:
            raise Refused("There is no check named '{name}'.", name=task.checks[0])
        if failure and not task.is_finished:
            lifecycle.fail_check(queue, task, failure, True, agent.policy, now)
            raise _not_done(task, failure)
        lifecycle.finish(queue, task, note, agent.policy, now)
        if left := [step.short_id for step in queue.steps_of(task) if not step.is_finished]:
            agent.warn(
                Refused(
                    "Steps of this plan are still queued: {ids}.",
                    "Cancel those that are no longer needed.",
                    ids=", ".join(left[:20]),
                )
            )

    return _report(agent, name, note, act, None)


def fail(
    agent: Agent, name: str, reason: str = "", attempt: int | None = None
) -> tuple[Task, bool]:
    def act(queue: Queue, task: Task, now: datetime) -> None:
        lifecycle.fail(queue, task, reason, agent.policy, now)

    return _report(agent, name, check_length("reason", reason), act, attempt)


def block(
    agent: Agent, name: str, reason: str = "", attempt: int | None = None
) -> tuple[Task, bool]:
    def act(queue: Queue, task: Task, now: datetime) -> None:
        lifecycle.block(queue, task, reason, agent.policy, now)

    return _report(agent, name, check_length("reason", reason), act, attempt)


def wait(
    agent: Agent, name: str, what: waits.Wait, note: str = "", attempt: int | None = None
) -> tuple[Task, bool]:
    def act(queue: Queue, task: Task, now: datetime) -> None:
        waits.begin(queue, task, what, note, agent.policy, now)

    return _report(agent, name, check_length("note", note), act, attempt)


@contextmanager
def editing(agent: Agent) -> Iterator[tuple[Queue, datetime]]:
    """Begin a transaction. Where there is no queue, give an empty one and create nothing."""
    now = agent.now()
    if os.path.lexists(agent.files.path(DATA_FOLDER)):
        with transaction(agent, now) as queue:
            yield queue, now
    else:
        yield Queue([]), now


def _check_failure(agent: Agent, name: str) -> str:
    """Checks take long, so they run before the queue is locked."""
    task = agent.store.read().find(name)
    return (
        "" if task.is_finished or task.is_delegated else checks.failure_by_the_settings(agent, task)
    )


def _not_done(task: Task, failure: str) -> Refused:
    if task.status == Status.BLOCKED:
        return Refused(
            "Task {id} is not done, and is blocked. {failure}", id=task.short_id, failure=failure
        )
    return Refused(
        "Task {id} is not done. {failure}",
        "Mend the work, then run `done` again.",
        id=task.short_id,
        failure=failure,
    )


def _report(agent: Agent, name: str, note: str, act: Act, attempt: int | None) -> tuple[Task, bool]:
    """Take an agent's word on a task. If it comes too late to count, its note is still kept."""
    refusal = None
    with editing(agent) as (queue, now):
        task = queue.find(name)
        heard_before = task.heard_at
        try:
            refusals.if_attempt_is_over(task, attempt)
            act(queue, task, now)
        except Refused as error:
            refusal = error
            if not task.is_delegated:
                lifecycle.keep_late_note(queue, task, note, now)
        can_go_on = _can_go_on(agent, queue, now)
        if can_go_on and task.heard_at != heard_before:
            task.told_to_go_on = True
    if refusal:
        raise refusal
    return task, can_go_on


def _can_go_on(agent: Agent, queue: Queue, now: datetime) -> bool:
    """An agent in a run gets its next task in a run of its own."""
    if task_in_run(queue, now):
        return False
    following = running_task(queue)
    if not following and takes_work(queue, agent.policy, now):
        following = next_ready(queue, now, lifecycle.for_anyone)
    if following is None or following.is_started:
        return False
    return agent.owner_of(following).id == agent.spec.id
