"""`why`: what a task waits for, and what would free it."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.answers import on_their_way
from agent_todo_daemon.core.clock import age_text, duration_text
from agent_todo_daemon.core.deliveries import owes_delivery
from agent_todo_daemon.core.handoff import is_held_back
from agent_todo_daemon.core.leases import attempts_allowed, lease_length
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import (
    dependencies_of,
    describe,
    is_early,
    next_ready,
    open_steps,
    running_task,
    waits_for,
    waits_for_itself,
)
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.language import Phrase


def explain(
    queue: Queue, task: Task, policy: Policy, now: datetime, command: str = "agent-todo"
) -> Phrase:
    """Return one sentence. The queue must have been settled, and `command` must reach it."""
    if task.is_finished:
        return Phrase(
            "Task {id} is {status}, and waits for nothing.", id=task.short_id, status=task.status
        )
    if task.is_stranded:
        state = Phrase("is blocked ({reason})", reason=task.blocked_reason)
        cure = Phrase(
            "`{command} move {id} --to-agent ID` hands it to another",
            command=command,
            id=task.short_id,
        )
    elif task.is_delegated:
        state, cure = _delegated(queue, task, now, command)
    elif task.status == Status.BLOCKED:
        state = Phrase(
            "is blocked ({reason})", reason=task.blocked_reason or Phrase("no reason given")
        )
        cure = Phrase("`{command} unblock {id}` frees it", command=command, id=task.short_id)
    elif task.status == Status.RUNNING:
        state, cure = _running(task, policy, now)
    elif reason := waits_for(queue, task, now):
        state, cure = (
            Phrase("waits because {reason}", reason=reason),
            _cure(queue, task, now, command),
        )
    else:
        state, cure = _ready(queue, task, policy, now, command)
    return Phrase("Task {id} {state}; {cure}.", id=task.short_id, state=state, cure=cure)


def _delegated(queue: Queue, record: Task, now: datetime, command: str) -> tuple[Phrase, Phrase]:
    agent = record.delegated_to
    if reason := is_held_back(queue, record, now):
        state = Phrase(
            "is delegated to {agent}, but held back because {reason}", agent=agent, reason=reason
        )
        return state, _cure(queue, record, now, command)
    if owes_delivery(record):
        state = Phrase("is delegated to {agent}, who does not have it yet", agent=agent)
        return state, Phrase("delivery is tried again, and `agent-todo doctor` names any fault")
    if record.relayed and not record.delegated_status:
        state = Phrase("was sent to {agent}, whose machine has not answered", agent=agent)
        return state, Phrase("`agent-todo agents list` says when each machine was last seen")
    if record.delegated_status == Status.BLOCKED:
        state = Phrase(
            "is delegated to {agent}, where it is blocked ({reason})",
            agent=agent,
            reason=record.result or Phrase("no reason given"),
        )
        if record.relayed and any(answer.frees for answer in on_their_way(record)):
            return state, Phrase("an answer is on its way")
        if record.relayed:
            return state, Phrase(
                "`{command} unblock {id} --note TEXT` answers it",
                command=command,
                id=record.short_id,
            )
        return state, Phrase(
            "`agent-todo --agent {agent} unblock {id}` frees it", agent=agent, id=record.short_id
        )
    state = Phrase(
        "is delegated to {agent}, where it is {status}",
        agent=agent,
        status=record.delegated_status or Status.PENDING,
    )
    return state, Phrase("it ends when {agent} finishes it, or you cancel it", agent=agent)


def _running(task: Task, policy: Policy, now: datetime) -> tuple[Phrase, Phrase]:
    if task.open_run and task.started_at:
        state = Phrase(
            "has been running for {age}, on attempt {number} of {count}",
            age=age_text((now - task.started_at).total_seconds()),
            number=task.attempts,
            count=attempts_allowed(task, policy),
        )
        return state, Phrase("the daemon watches that run to its end")
    if task.awaits_verdict:
        return Phrase("had a reply with no verdict"), Phrase("the agent is asked for one, once")
    if not task.is_started:
        return (
            Phrase("is claimed, and waits for the agent to start it"),
            Phrase("`agent-todo doctor` says how its brief reaches the agent"),
        )
    return (
        Phrase(
            "is running, on attempt {number} of {count}",
            number=task.attempts,
            count=attempts_allowed(task, policy),
        ),
        Phrase(
            "that ends with `done`, `fail` or {lease} without a word",
            lease=duration_text(lease_length(task, policy)),
        ),
    )


def _ready(
    queue: Queue, task: Task, policy: Policy, now: datetime, command: str
) -> tuple[Phrase, Phrase]:
    if not policy.enabled:
        return Phrase("is ready, but the agent is disabled"), Phrase(
            "set `enabled: true` for it in the settings, or have it run `agent-todo start`"
        )
    if queue.is_paused:
        return Phrase("is ready, but the agent is paused"), Phrase(
            "`{command} resume` frees it", command=command
        )
    if not policy.is_active(now):
        return (
            Phrase("is ready, but the agent's active hours are {hours}", hours=policy.active_hours),
            Phrase("they next begin at {time}", time=policy.next_opening(now).isoformat()),
        )
    ahead = running_task(queue) or next_ready(queue, now)
    if ahead is None or ahead is task:
        return Phrase("is ready and next in line"), Phrase(
            "the next claim or `{command} start` takes it", command=command
        )
    state = Phrase("is ready, but behind {task}", task=describe(ahead))
    if ahead.is_started or task.chat:
        return state, Phrase("its turn can come when that one ends")
    return state, Phrase("`{command} start {id}` takes it first", command=command, id=task.short_id)


def _cure(queue: Queue, task: Task, now: datetime, command: str) -> Phrase:
    """Follow the wait to its root, since the task next to this one may only be waiting too."""
    if waits_for_itself(queue, task):
        return Phrase(
            "that is a cycle, which `{command} edit {id} --depends-on` can break",
            command=command,
            id=task.short_id,
        )
    root, seen = task, {task.id}
    while (nearer := _first_in_the_way(queue, root, now)) and nearer.id not in seen:
        root = nearer
        seen.add(root.id)
        if root.status != Status.PENDING:
            break
    if root.shown_status == Status.BLOCKED:
        return Phrase(
            "first {task} must be freed with `{command} unblock {id}`",
            command=command,
            task=describe(root),
            id=root.short_id,
        )
    if root.wait_since:
        return Phrase(
            "that costs nothing, and `{command} unblock {id}` ends the wait now",
            command=command,
            id=root.short_id,
        )
    if root.status == Status.PENDING and is_early(root, now):
        return Phrase(
            "`{command} edit {id} --not-before now` ends the wait for that time",
            command=command,
            id=root.short_id,
        )
    return Phrase("it can go on once {id} is done", id=root.short_id)


def _needs_a_person(task: Task) -> bool:
    return task.shown_status == Status.BLOCKED


def _first_in_the_way(queue: Queue, task: Task, now: datetime) -> Task | None:
    plans = list(queue.plans_above(task))
    in_the_way = [
        *map(queue.lookup, dependencies_of(task, plans)),
        *(other for other in [queue.lookup(task.wait_task)] if other and _needs_a_person(other)),
        *(plan for plan in plans if plan.status == Status.BLOCKED or is_early(plan, now)),
        *([] if is_early(task, now) else open_steps(queue, task)),
    ]
    return next((other for other in in_the_way if other and not other.is_finished), None)
