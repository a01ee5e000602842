"""OpenClaw's agents and their workspaces. Refusing an odd roster is OpenClaw's job, not ours."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Any

from agent_todo_daemon.openclaw import NEW, plain_id
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.location import Location, profile_folder, profile_suffix

_IMPLICIT_ID = "main"


@dataclass(frozen=True)
class RosterAgent:
    """One of OpenClaw's agents.

    `workspace` may be relative, or hold a `${VARIABLE}` that we could not fill in.
    """

    id: str
    label: str
    workspace: str
    is_default: bool


def read_roster(config: Config, location: Location, generation: str) -> list[RosterAgent]:
    config = config.as_read_by(generation)
    entries = roster_entries(config)
    default_id = next((id_ for id_, e in entries.items() if e.get("default")), next(iter(entries)))
    heir: str | None = default_id  # The one agent that gets the default workspace.
    if generation == NEW and dig(config.document, "agents", "ownership") == "explicit":
        heir = default_id if len(entries) == 1 else None
        system_id = plain_id(config.text(_default(config, "systemAgent", "agentId")))
        default_id = system_id if system_id in entries else default_id
    shared = shared_workspace(config, location)

    def workspace_of(agent_id: str) -> str:
        if own := config.text(entries[agent_id].get("workspace")):
            return location.expand(own)
        if agent_id == heir:
            return shared or _stock_workspace(config, location, generation)
        if shared and generation == NEW:
            return os.path.join(shared, agent_id)
        return os.path.join(location.state, f"workspace-{agent_id}")

    return [
        RosterAgent(
            id=agent_id,
            label=config.text(dig(entry, "identity", "name") or entry.get("name")) or agent_id,
            workspace=os.path.normpath(workspace_of(agent_id)),
            is_default=agent_id == default_id,
        )
        for agent_id, entry in entries.items()
    ]


def roster_entries(config: Config) -> dict[str, dict[str, Any]]:
    """Return each agent's own config by id. Of two with one id, the first counts."""
    keyed, listed = (dig(config.document, "agents", key) for key in ("entries", "list"))
    if isinstance(keyed, dict) and keyed:
        pairs = list(keyed.items())
    else:
        listed = listed if isinstance(listed, list) else []
        pairs = [(config.text(dig(entry, "id")), entry) for entry in listed]
    entries: dict[str, dict[str, Any]] = {}
    for name, entry in pairs:
        if isinstance(entry, dict):
            entries.setdefault(plain_id(name) or _IMPLICIT_ID, entry)
    return entries or {_IMPLICIT_ID: {}}


def shared_workspace(config: Config, location: Location) -> str:
    """Return `agents.defaults.workspace`, or ""."""
    typed = config.text(_default(config, "workspace"))
    return typed and location.expand(typed)


def hook_workspace(config: Config, location: Location, generation: str) -> str:
    """Return where the gateway loads hooks from if that may not be the default agent's workspace.

    A newer OpenClaw with several agents has no default one once it has saved its own config.
    """
    if generation != NEW or len(roster_entries(config)) == 1:
        return ""
    return shared_workspace(config, location) or _stock_workspace(config, location, generation)


def _default(config: Config, *keys: str) -> Any:
    return dig(config.document, "agents", "defaults", *keys)


def _stock_workspace(config: Config, location: Location, generation: str) -> str:
    profile = config.variables.get("OPENCLAW_PROFILE", "")
    if generation != NEW:
        return os.path.join(location.home, ".openclaw", f"workspace{profile_suffix(profile)}")
    if chosen := config.variables.get("OPENCLAW_WORKSPACE_DIR"):
        return location.expand(chosen)
    if "OPENCLAW_STATE_DIR" in location.variables:
        return os.path.join(location.state, "workspace")
    return os.path.join(profile_folder(location.home, profile), "workspace")
