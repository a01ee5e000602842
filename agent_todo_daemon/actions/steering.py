"""What an owner does to work that is queued: changing, freeing, moving and ending it."""

from __future__ import annotations

from agent_todo_daemon.actions.adding import adding
from agent_todo_daemon.actions.causes import PERSON, Caller
from agent_todo_daemon.actions.commands import editing
from agent_todo_daemon.actions.handoffs import peer_of
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core import (
    answers,
    chains,
    follow_ups,
    handoff,
    lifecycle,
    refusals,
    upkeep,
    waits,
)
from agent_todo_daemon.core.details import check_length, known_check
from agent_todo_daemon.core.drafts import amend
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import waits_for
from agent_todo_daemon.core.series import current_occurrence
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from datetime import datetime
    from typing import Any


def edit(agent: Agent, name: str, **details: Any) -> Task:
    """As for a new task, `details` may have a `caller`."""
    caller: Caller = details.pop("caller", PERSON)
    with editing(agent) as (queue, now):
        task = current_occurrence(queue, queue.find(name))
        if "check" in details:
            own = agent.owner_of(task).policy
            details["check"] = [known_check(check, own) for check in details["check"]]
        checks = set(task.checks)
        amend(queue, task, details, agent.policy, now)
        if caller.is_agent and task.repeat and "repeat" in details:
            chains.begun_by_agent(task)
        if caller.task_at_hand(agent, now):
            if "max_attempts" in details:
                refusals.if_too_many_attempts(task, agent.policy)
            if not checks <= set(task.checks):
                raise Refused("Only a person can take a check off a task.", "Ask your owner.")
        if task.is_started and waits_for(queue, task, now):
            agent.warn(
                Refused(
                    "Task {id} has started, and goes on. The wait applies to its next attempt.",
                    "`agent-todo fail {id}` ends this one.",
                    id=task.short_id,
                )
            )
    return task


def unblock(agent: Agent, name: str, note: str = "", caller: Caller = PERSON) -> tuple[Task, bool]:
    """Return the task, and whether it had been blocked or waiting. The note is kept either way."""
    check_length("note", note)
    with editing(agent) as (queue, now):
        task = queue.find(name)
        if not (task.is_stranded or answers.is_blocked_far(task)):
            refusals.if_delegated(task)
        was_blocked = task.status == Status.BLOCKED or bool(task.wait_since)
        is_at_work = bool(was_blocked and caller.task_at_hand(agent, now))
        if is_at_work:
            chains.count_again(queue, task, agent.policy)
        if task.wait_since:
            waits.end(queue, task, Phrase("a person ended the wait"), agent.policy, now)
        answers.give(queue, task, answers.Answer(note, not is_at_work), agent.policy, now)
    return task, was_blocked


def unblock_all(agent: Agent, note: str = "", caller: Caller = PERSON) -> list[Task]:
    """Try again all the tasks that ran out of attempts. Questions and holds stay."""
    check_length("note", note)
    with editing(agent) as (queue, now):
        spent = [task for task in queue.with_status(Status.BLOCKED) if task.is_out_of_attempts]
        is_at_work = spent and caller.task_at_hand(agent, now)
        for task in spent:
            if is_at_work:
                chains.count_again(queue, task, agent.policy)
            lifecycle.unblock(queue, task, note, now)
    return spent


def add_note(agent: Agent, name: str, text: str) -> Task:
    """Keep a person's word for the task's next brief."""
    if not check_length("note", text).strip():
        raise Refused("The note is empty.")
    agent, name = at_work_on(agent, name)
    with editing(agent) as (queue, now):
        task = current_occurrence(queue, queue.find(name))
        refusals.if_finished(task)
        if task.delivered:
            refusals.if_delegated(task)
        if task.is_delegated:  # The receiver has yet to get it, and will read the note with it.
            task.is_moved = True
        queue.record(task, "note", now, text)
    return task


def reopen(agent: Agent, name: str, note: str = "", caller: Caller = PERSON) -> Task:
    is_at_work = caller.task_at_hand(agent, agent.now())
    agent, name = at_work_on(agent, name)
    with editing(agent) as (queue, now):
        task = queue.find(name)
        if task.moved_to or (task.delegated_to and task.delivered):
            raise Refused(
                "Task {id} was last with {agent}.",
                "Reopen it there.",
                id=task.short_id,
                agent=task.moved_to or task.delegated_to,
            )
        refusals.unless_finished(task)
        if is_at_work:
            chains.count_again(queue, task, agent.policy)
        lifecycle.reopen(queue, task, check_length("note", note), now)
    return task


def move(agent: Agent, name: str, to_agent: str, caller: Caller = PERSON) -> Task:
    """Give a task to another agent on this machine, and return it as that one has it."""
    receiver = agent.peer(to_agent)
    address = receiver.spec.known_as()[0]
    is_at_work = caller.task_at_hand(agent, agent.now())
    agent, name = at_work_on(agent, name)
    with editing(agent) as (queue, now):
        task = current_occurrence(queue, queue.find(name))
        refusals.if_finished(task)
        if task.relayed and not task.is_stranded:
            raise Refused(
                "Task {id} is part of a hand-off between machines, and cannot be moved.",
                "Cancel it at its sender, and dispatch it anew.",
                id=task.short_id,
            )
        for check in task.checks:
            known_check(check, receiver.spec.policy)
        if is_at_work:
            chains.count_again(queue, task, agent.policy)
        if task.is_delegated:
            handoff.redirect(queue, task, address, agent.policy, now)
        elif receiver.workspace != agent.workspace:
            handoff.move(queue, task, address, agent.policy, now)
        elif agent.owner_of(task).id != receiver.spec.id:
            handoff.reassign(queue, task, address, now)
    return receiver.store.read().lookup(task.id) or task


def cancel(
    agent: Agent, name: str, reason: str = "", attempt: int | None = None, is_exact: bool = False
) -> Task:
    with editing(agent) as (queue, now):
        task = _occurrence(queue, name, is_exact)
        refusals.if_attempt_is_over(task, attempt)
        sent = [record for record in queue.unfinished() if record.is_delegated]
        lifecycle.give_up(queue, task, check_length("reason", reason), agent.policy, now)
        _withdraw_news_of(agent, queue, sent, now)
    return task


def skip(agent: Agent, name: str, is_exact: bool = False) -> tuple[Task, Task | None]:
    """Return the occurrence that was skipped, and the next."""
    with editing(agent) as (queue, now):
        task = _occurrence(queue, name, is_exact)
        sent = [record for record in queue.unfinished() if record.is_delegated]
        following = upkeep.skip(queue, task, agent.policy, now)
        _withdraw_news_of(agent, queue, sent, now)
    return task, following


def pause(agent: Agent) -> Queue:
    with adding(agent, agent.now()) as queue:
        agent.store.set_paused(queue, True)
    return queue


def resume(agent: Agent) -> Queue:
    """Also have the daemon try at once an agent whose runs it is holding back."""
    with editing(agent) as (queue, now):
        if queue.is_paused:
            agent.store.set_paused(queue, False)
        upkeep.restart_claim(queue, now)
        if queue.tasks:
            agent.store.ask_for_retry()
    return queue


def _occurrence(queue: Queue, name: str, is_exact: bool) -> Task:
    """A page may be old, so its buttons are `is_exact`: they never reach a later occurrence."""
    task = queue.find(name)
    if is_exact:
        refusals.if_finished(task)
    return current_occurrence(queue, task)


def _withdraw_news_of(agent: Agent, queue: Queue, sent: list[Task], now: datetime) -> None:
    """A sender that has cancelled a hand-off needs no word that it is blocked."""
    for record in sent:
        if record.is_finished:
            follow_ups.withdraw(queue, record, agent.policy, now)


def at_work_on(agent: Agent, name: str) -> tuple[Agent, str]:
    """Follow a hand-off on this machine to the agent that has the task itself."""
    queue = agent.store.read()
    task = queue.find(name)
    if task.delegated_to and task.delivered and not task.relayed and not task.is_stranded:
        return peer_of(agent, task) or agent, task.id
    return agent, task.id
