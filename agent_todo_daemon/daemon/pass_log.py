"""One line of the log for each thing that a pass did."""

from __future__ import annotations

import logging

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.language import one_line, shortened
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT

log = logging.getLogger(__name__)


def log_result(agent: Agent, result: PassResult, is_failing: bool) -> None:
    """While runs fail, each try changes the inbox and changes it back, which is no news."""
    for event, task in result.queue.events:
        reason = f" ({task.blocked_reason})" if event == "blocked" else ""
        _log(agent, f"{event} {task.short_id} {shortened(task.title + reason)}")
    if result.queue.redrew_inbox and not result.queue.events and not is_failing:
        _log(agent, f"wrote {agent.policy.inbox}")
    log_block(agent, result.block_change)


def log_block(agent: Agent, change: str) -> None:
    if change == "wrote":
        _log(agent, f"wrote the block in {HEARTBEAT}")
    elif change:
        _log(agent, f"left {HEARTBEAT} with no block while idle")


def _log(agent: Agent, text: str) -> None:
    log.info("%s", one_line(f"{agent.spec.id}: {text}"))
