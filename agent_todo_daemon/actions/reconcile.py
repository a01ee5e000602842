"""The one pass that every file event, tick and timer leads to."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime

from agent_todo_daemon.actions import handoffs
from agent_todo_daemon.actions.heartbeat import Waking, maintain_block
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.alerts import forget_told
from agent_todo_daemon.core.lifecycle import claim
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import next_ready, running_task
from agent_todo_daemon.core.upkeep import next_due
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.workspace.files import DATA_FOLDER


@dataclass(frozen=True)
class PassResult:
    """What a pass left, and when the workspace next needs a look if nothing changes in it."""

    queue: Queue
    redrew_inbox: bool
    block_change: str
    wants_tick: bool
    next_due: float


def reconcile(
    agent: Agent, now: datetime, may_claim: bool, waking: Waking, told: Container[str]
) -> PassResult:
    """Bring one workspace up to date, writing only what differs. `told` are the alerts sent."""
    agent.redrew_inbox = False
    with handoffs.editing(agent, now) as queue:
        agent.files.remove_leftovers(DATA_FOLDER)
        forget_told(queue, told)
        if may_claim:
            claim(queue, agent.policy, now)
    queue.close_archive()
    return PassResult(
        queue=queue,
        redrew_inbox=agent.redrew_inbox,
        block_change=keep_block(agent, waking, is_busy=running_task(queue) is not None),
        # Only the sender can notice that a hand-off has vanished with its receiver's queue.
        wants_tick=next_ready(queue, now) is not None
        or any(task.is_delegated and not task.relayed for task in queue.tasks),
        next_due=next_due(queue, agent.policy, now),
    )


def keep_block(agent: Agent, waking: Waking, is_busy: bool) -> str:
    try:
        return maintain_block(agent, waking, is_busy)
    except AgentTodoError as error:
        agent.warn(error)  # The user's file must not hold up the inbox.
        return ""
