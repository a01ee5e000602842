"""Whether a task can be held to the rights that its sender's turn had.

The plugin lets a task's run use only the tools that this turn was offered. What is checked here is
everything else that could make the run stronger than the turn.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.chats.records import Turn
from agent_todo_daemon.errors import Refused

if TYPE_CHECKING:
    from agent_todo_daemon.openclaw.config import Config


def check_turn(turn: Turn) -> None:
    if turn.tools is None:
        raise Refused(
            "OpenClaw did not say which tools the turn in {chat} had.",
            "Tasks from chats need an agent that runs on OpenClaw's built-in runtime. "
            "If it has that, a restart cut the turn off, so ask again.",
            chat=turn.chat,
        )
    if turn.limits:
        raise Refused(
            "The session of {chat} has limits of its own ({names}), which a task would not have.",
            "Set such limits for the agent or the room in openclaw.json instead.",
            chat=turn.chat,
            names=", ".join(turn.limits),
        )


def is_run_by_openclaw(spec: AgentSpec) -> bool:
    policy = spec.policy
    return bool(spec.openclaw) and policy.wake in ("auto", "openclaw") and not policy.run_command


def check_agent(spec: AgentSpec) -> None:
    if not is_run_by_openclaw(spec):
        raise Refused(
            "The daemon does not run agent '{id}' through OpenClaw's gateway, so it cannot hold "
            "a task to a chat's rights.",
            "Only an OpenClaw agent with `wake: auto` and no `run` can do a chat's tasks.",
            id=spec.id,
        )


def check_hand_off(config: Config, chats_agent: str, agent_id: str) -> None:
    """Another agent must have the same limits on its shell, if the chat's own has any.

    An agent that is confined to its own files can hand nothing over: the other has other files.
    """
    confinement = _confinement(config, chats_agent)
    has_own_files = any(confinement[name] for name in ("sandbox", "fs"))
    is_other = agent_id != chats_agent and any(confinement.values())
    if is_other and (has_own_files or confinement != _confinement(config, agent_id)):
        raise Refused(
            "Agent '{id}' is not confined as '{other}' is, from whose chat this task comes.",
            "Give the task to '{other}'.",
            id=agent_id,
            other=chats_agent,
        )


def has_rules_for_senders(section: object) -> bool:
    """Tell whether two people in one chat may have different tools, the owner's aside."""
    if isinstance(section, dict):
        return bool(section.get("toolsBySender")) or has_rules_for_senders([*section.values()])
    return isinstance(section, list) and any(map(has_rules_for_senders, section))


def _confinement(config: Config, agent_id: str) -> dict[str, Any]:
    """Return the settings that limit what an allowed tool can reach, without the loosest values."""
    from agent_todo_daemon.openclaw.config import dig
    from agent_todo_daemon.openclaw.roster import roster_entries

    own = roster_entries(config).get(agent_id)

    def setting(general: object, *keys: str, loosest: tuple[object, ...] = ()) -> Any:
        value = dig(own, *keys)
        value = dig(general, *keys) if value is None else value
        return None if value in loosest else value

    top, defaults = config.document, dig(config.document, "agents", "defaults")
    return {
        "sandbox": setting(defaults, "sandbox", "mode", loosest=("off",)),
        "fs": setting(top, "tools", "fs", "workspaceOnly"),
        "mode": setting(top, "tools", "exec", "mode", loosest=("full",)),
        "security": setting(top, "tools", "exec", "security", loosest=("full",)),
        "ask": setting(top, "tools", "exec", "ask", loosest=("off",)),
        "host": setting(top, "tools", "exec", "host", loosest=("auto", "gateway")),
        "node": setting(top, "tools", "exec", "node"),
    }
