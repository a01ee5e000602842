"""The one pass that every file event, tick and timer leads to."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime

from agent_todo_daemon.core.lifecycle import claim
from agent_todo_daemon.core.selection import next_ready
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.heartbeat import maintain_block


@dataclass(frozen=True)
class Outcome:
    """What a pass did, and when the workspace next needs a look if nothing changes in it."""

    events: list[tuple[str, Task]]
    redrew_inbox: bool
    wrote_block: bool
    has_ready_work: bool
    look_again: datetime | None


def reconcile(agent: Agent, now: datetime, may_claim: bool) -> Outcome:
    """Bring one workspace up to date, writing only what differs."""
    with agent.edit(now) as queue:
        if may_claim:
            claim(queue, agent.policy, now)
    has_ready_work = next_ready(queue) is not None
    return Outcome(
        events=queue.events,
        redrew_inbox=agent.redrew_inbox,
        wrote_block=_keep_block(agent),
        has_ready_work=has_ready_work,
        look_again=_next_due(agent, has_ready_work, now),
    )


def _keep_block(agent: Agent) -> bool:
    try:
        return maintain_block(agent)
    except AgentTodoError as error:
        agent.warn(error)  # The user's file must not hold up the inbox.
        return False


def _next_due(agent: Agent, has_ready_work: bool, now: datetime) -> datetime | None:
    if has_ready_work and not agent.policy.is_active(now):
        return agent.policy.next_opening(now)
    return None
