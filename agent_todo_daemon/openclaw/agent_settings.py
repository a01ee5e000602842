"""What OpenClaw's config says about whether an agent will ever see a brief."""

from __future__ import annotations

import re

from agent_todo_daemon.openclaw import NEW, plain_id
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.roster import roster_entries

_USUAL_PERIOD = "30m"
_SAYS_NOTHING = re.compile(r"(#+(\s.*)?|[-*+]\s*(\[[\sXx]?\])?)?")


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


def skips_heartbeat(text: str) -> bool:
    """Tell whether OpenClaw before 2026.8 makes no model call for a HEARTBEAT.md of this text."""
    lines = text.removeprefix("\ufeff").split("\n")
    return all(_SAYS_NOTHING.fullmatch(line.strip()) for line in lines)


def _setting(config: Config, agent_id: str, *keys: str) -> str:
    own = config.text(dig(roster_entries(config).get(agent_id), *keys))
    return own or config.text(dig(config.document, "agents", "defaults", *keys))
