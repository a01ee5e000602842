"""Typed settings, and the keys that the settings file may hold."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from typing import Any

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.errors import BadFile
from agent_todo_daemon.paths import MIB, naming_error, read_user_file
from agent_todo_daemon.settings import sections, values
from agent_todo_daemon.settings.schema import AnyKey, Schema, read_yaml

_LARGEST = MIB

_POLICY: Schema = {
    "enabled": values.boolean,
    "schedule": values.schedule,
    "claim_on_change": values.boolean,
    "active_hours": values.hours,
    "inbox": values.inbox_path,
    "heartbeat": values.one_of("auto", "always", "when-busy", "off"),
    "wake": values.wake,
    "max_wakes_per_hour": values.count,
    "lease": values.duration,
    "max_attempts": values.count,
    "retry_after": values.delay,
}
SCHEMA: Schema = {
    "timezone": values.timezone,
    "language": values.language,
    "openclaw": {"config": values.text, "command": values.text, "profile": values.profile},
    "defaults": _POLICY,
    "agents": AnyKey({**_POLICY, "workspace": values.text, "forum_name": values.text}),
    "alerts": values.alert_urls,
    "forum": sections.FORUM,
    "web": sections.WEB,
    "relay": sections.RELAY,
}


@dataclass(frozen=True)
class Settings:
    """`defaults` and `agents` hold only what was chosen. `Policy` has the default values."""

    openclaw_config: str = ""
    openclaw_command: str = "openclaw"
    openclaw_profile: str = ""
    defaults: dict[str, Any] = field(default_factory=dict)
    agents: dict[str, dict[str, Any]] = field(default_factory=dict)
    workspaces: dict[str, str] = field(default_factory=dict)
    alerts: tuple[str, ...] = field(default=(), repr=False)
    forum: sections.ForumSettings | None = None
    web: sections.WebSettings | None = None
    relay: sections.RelaySettings | None = None

    def policy_for(self, name: str | None) -> Policy:
        return Policy(**(self.defaults | self.agents.get(name or "", {})))


def load_settings(path: str, must_exist: bool = False, may_be_empty: bool = True) -> Settings:
    data = read_user_file(path, _LARGEST)
    if data == b"" and not may_be_empty:
        raise BadFile(
            "{path} is empty, as if a save had not finished.",
            "To go back to the defaults, leave a comment in it.",
            path=path,
        )
    if data is None and must_exist:
        raise BadFile(
            "The settings file {path} does not exist.",
            "Create it, or correct --config or AGENT_TODO_CONFIG.",
            path=path,
        )
    document = read_yaml(data or b"", SCHEMA, path)

    def beside_settings(typed: str) -> str:
        if error := naming_error(typed):
            raise error
        return os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(typed)))

    def program(typed: str) -> str:
        return beside_settings(typed) if "/" in typed else typed

    openclaw = document.get("openclaw", {})
    agents = document.get("agents", {})
    for chosen in (document.get("defaults", {}), *agents.values()):
        if isinstance(wake := chosen.get("wake"), list):
            chosen.update(wake="command", wake_command=(program(wake[0]), *wake[1:]))
    for_all: dict[str, Any] = {
        key: document[key] for key in ("timezone", "language") if key in document
    }
    if document.get("alerts"):
        for_all["has_alerts"] = True
    forum = _section(document, "forum", "url", path)
    if forum:
        for_all["has_forum"] = True
    web = _section(document, "web", "listen", path)
    relay = None
    if chosen := _section(document, "relay", "url", path):
        chosen |= {
            key: beside_settings(chosen[key]) for key in chosen.keys() & sections.RELAY_FILES
        }
        relay = sections.RelaySettings(**chosen)
        for_all["relay_host"] = relay.host
    return Settings(
        openclaw_config=beside_settings(openclaw["config"]) if "config" in openclaw else "",
        openclaw_command=program(openclaw.get("command", Settings.openclaw_command)),
        openclaw_profile=openclaw.get("profile", ""),
        defaults=for_all | document.get("defaults", {}),
        workspaces={
            name: beside_settings(chosen.pop("workspace"))
            for name, chosen in agents.items()
            if "workspace" in chosen
        },
        agents=agents,
        alerts=document.get("alerts", ()),
        forum=sections.ForumSettings(**forum) if forum else None,
        web=sections.WebSettings(**web) if web else None,
        relay=relay,
    )


def _section(document: dict[str, Any], name: str, switch: str, path: str) -> dict[str, Any]:
    """Return a section that its key `switch` turns on."""
    section: dict[str, Any] = document.get(name, {})
    if section and switch not in section:
        raise BadFile(
            "{path}, {name}: it has no {key}.",
            "Add {name}.{key}, or remove the section.",
            path=path,
            name=name,
            key=switch,
        )
    return section
