"""Deciding what an agent's `HEARTBEAT.md` should hold."""

from __future__ import annotations

from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.workspace.heartbeat import HeartbeatFile, render_block


def claim_command(agent: Agent) -> str:
    return f"{agent.command} run-pending --claim"


def block_for(agent: Agent) -> str:
    inbox = agent.files.path(agent.policy.inbox)
    return render_block(inbox, claim_command(agent), agent.policy.language)


def has_block(agent: Agent, file: HeartbeatFile) -> bool:
    return file.blocks == [block_for(agent)]


def wants_block(agent: Agent) -> bool:
    """OpenClaw 2026.8 and later does not read the file, and warns when it finds one."""
    mode = agent.policy.heartbeat
    return mode == "always" or (mode == "auto" and agent.member.openclaw != NEW)


def maintain_block(agent: Agent) -> bool:
    """Add or mend the block as the policy asks, and tell whether the file was written."""
    if agent.policy.heartbeat == "off":
        return False
    file = HeartbeatFile(agent.files)
    if has_block(agent, file) or not (file.blocks or wants_block(agent)):
        return False
    file.put(block_for(agent))
    return True


def set_up_block(agent: Agent, write: bool) -> bool:
    """Tell whether the block is missing or different, and put it right if asked to."""
    file = HeartbeatFile(agent.files)
    differs = not has_block(agent, file)
    if differs and write:
        file.put(block_for(agent))
    return differs
