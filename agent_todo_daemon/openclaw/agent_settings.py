"""What OpenClaw's config says about whether an agent will ever see a brief, or can queue work."""

from __future__ import annotations

import re
from typing import Any

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.openclaw import NEW, plain_id
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.generation import Version
from agent_todo_daemon.openclaw.roster import roster_entries

_USUAL_PERIOD = "30m"
_SAYS_NOTHING = re.compile(r"(#+(\s.*)?|[-*+]\s*(\[[\sXx]?\])?)?")
_FENCE = re.compile(r"```[A-Za-z0-9_-]*")
_LEADING_COMMENTS = re.compile(r"(?m)^(?:[^\S\n]*+<!--(?s:.*?)(?:-->|\Z))+")
_FENCES_ARE_EMPTY_FROM = (2026, 4, 10)
_COMMENTS_ARE_EMPTY_FROM = (2026, 6, 5)
_SKILL = "agent-todo"


def heartbeat_period(config: Config, agent_id: str, default_id: str, generation: str) -> str:
    """Return how often the agent has a heartbeat, or "" if it has none."""
    entries = roster_entries(config)
    with_own = [id_ for id_, entry in entries.items() if entry.get("heartbeat") is not None]
    for_all = dig(config.document, "agents", "defaults", "heartbeat")
    others = [default_id]
    if generation == NEW and for_all is not None:
        named = plain_id(config.text(dig(for_all, "agentId")))
        others = [named] if named else list(entries)
    if agent_id not in (with_own or others):
        return ""
    period = _setting(config, agent_id, "heartbeat", "every") or _USUAL_PERIOD
    return period if re.search("[1-9]", period) else ""


def is_sandboxed(config: Config, agent_id: str) -> bool:
    """Wakes and heartbeats use the main session, which the mode "non-main" leaves on the host."""
    return _setting(config, agent_id, "sandbox", "mode") == "all"


def skips_heartbeat(text: str, version: Version) -> bool:
    """Tell whether this OpenClaw makes no model call for a HEARTBEAT.md of this text."""
    text = text.removeprefix("\ufeff")
    if version >= _COMMENTS_ARE_EMPTY_FROM:
        text = _LEADING_COMMENTS.sub("", text)
    lines = [line.strip() for line in text.split("\n")]
    if version >= _FENCES_ARE_EMPTY_FROM:
        lines = [line for line in lines if not _FENCE.fullmatch(line)]
    return all(map(_SAYS_NOTHING.fullmatch, lines))


def missing_route(config: Config, agent_id: str) -> AgentTodoError | None:
    """OpenClaw 2026.8 and later skips a heartbeat whose reply would have nowhere to go."""
    target = _setting(config, agent_id, "heartbeat", "target") or "owner"
    channels = _enabled(dig(config.document, "channels"))
    has_channel = bool(channels) or any(name.endswith("_BOT_TOKEN") for name in config.variables)
    if target not in ("owner", "last"):
        return None
    if has_channel and (target == "last" or _names_an_owner(config, channels)):
        return None
    return AgentTodoError(
        "OpenClaw skips the heartbeats of agent '{id}' as no-route: it has no chat to reply in.",
        'Set that heartbeat\'s `target` to "none" in openclaw.json, or name yourself in '
        "commands.ownerAllowFrom and set up a channel.",
        id=agent_id,
    )


def hidden_skill(config: Config, agent_id: str) -> AgentTodoError | None:
    """An agent's own list of skills replaces the default one."""
    allowed = dig(roster_entries(config).get(agent_id), "skills")
    if not isinstance(allowed, list):
        allowed = dig(config.document, "agents", "defaults", "skills")
    if dig(config.document, "skills", "entries", _SKILL, "enabled") is False:
        return AgentTodoError(
            "Agent '{id}' cannot see the agent-todo skill, so it will not queue work by itself.",
            "Set skills.entries.agent-todo.enabled to true in openclaw.json.",
            id=agent_id,
        )
    if isinstance(allowed, list) and _SKILL not in map(config.text, allowed):
        return AgentTodoError(
            "Agent '{id}' cannot see the agent-todo skill, so it will not queue work by itself.",
            "Add agent-todo to its `skills` allowlist in openclaw.json.",
            id=agent_id,
        )
    return None


def _names_an_owner(config: Config, channels: list[Any]) -> bool:
    places = channels + [each for channel in channels for each in _enabled(channel.get("accounts"))]
    lists = [dig(place, *keys) for place in places for keys in (["allowFrom"], ["dm", "allowFrom"])]
    lists.append(dig(config.document, "commands", "ownerAllowFrom"))
    owners = [str(owner).strip() for each in lists if isinstance(each, list) for owner in each]
    return any(owner and not owner.endswith("*") for owner in owners)


def _enabled(sections: object) -> list[Any]:
    return [
        section
        for name, section in (sections.items() if isinstance(sections, dict) else ())
        if name not in ("defaults", "modelByChannel")
        and isinstance(section, dict)
        and section.get("enabled") is not False
    ]


def _setting(config: Config, agent_id: str, *keys: str) -> str:
    own = config.text(dig(roster_entries(config).get(agent_id), *keys))
    return own or config.text(dig(config.document, "agents", "defaults", *keys))
