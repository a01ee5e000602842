"""Typed settings, and the keys that the settings file may hold."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.errors import AgentTodoError, BadFile
from agent_todo_daemon.paths import MIB, naming_error, read_user_file
from agent_todo_daemon.settings import secrets, sections, values
from agent_todo_daemon.settings.policies import POLICY, policy_fields
from agent_todo_daemon.settings.schema import AnyKey, Schema, read_yaml

_LARGEST = MIB

SCHEMA: Schema = {
    "timezone": values.timezone,
    "language": values.language,
    "openclaw": {"config": values.text, "command": values.text, "profile": values.profile},
    "max_runs": values.count,
    "digest": values.schedule_or_off,
    "defaults": POLICY,
    "agents": AnyKey({**POLICY, "workspace": values.text, "forum_name": values.text}),
    "alerts": secrets.alert_targets,
    "forum": sections.FORUM,
    "web": sections.WEB,
    "relay": sections.RELAY,
}


@dataclass(frozen=True)
class Settings:
    """The whole settings file, checked.

    `defaults` and `agents` hold only what was chosen. `Policy` has the default values.

    `missing_secrets` says, by key, which secrets could not be filled in. What needs one is left
    out, so nothing is served without it. Only `forum` stays when it lacks its token, since a client
    may have that from elsewhere.
    """

    openclaw_config: str = ""
    openclaw_command: str = "openclaw"
    openclaw_profile: str = ""
    max_runs: int = 4
    digest: str = ""
    defaults: dict[str, Any] = field(default_factory=dict, repr=False)
    agents: dict[str, dict[str, Any]] = field(default_factory=dict, repr=False)
    workspaces: dict[str, str] = field(default_factory=dict)
    alerts: tuple[str, ...] = field(default=(), repr=False)
    forum: sections.ForumSettings | None = None
    web: sections.WebSettings | None = None
    relay: sections.RelaySettings | None = None
    missing_secrets: dict[str, AgentTodoError] = field(default_factory=dict, compare=False)

    def policy_for(self, name: str | None) -> Policy:
        return Policy(**(self.defaults | self.agents.get(name or "", {})))

    def require_secrets(self) -> None:
        for fault in self.missing_secrets.values():
            raise fault


def load_settings(
    path: str,
    must_exist: bool = False,
    may_be_empty: bool = True,
    environment: Mapping[str, str] = os.environ,
    before_reading: Callable[[str], None] = lambda _: None,
) -> Settings:
    """An unset variable raises nothing here, as an agent's commands do not have the daemon's."""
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
    variables = secrets.Variables(path, environment, before_reading)
    return _settings_of(read_yaml(data or b"", SCHEMA, path), path, variables)


def _settings_of(document: dict[str, Any], path: str, variables: secrets.Variables) -> Settings:
    def beside_settings(typed: str) -> str:
        if error := naming_error(typed):
            raise error
        return os.path.normpath(os.path.join(os.path.dirname(path), os.path.expanduser(typed)))

    def program(typed: str) -> str:
        return beside_settings(typed) if "/" in typed else typed

    openclaw = document.get("openclaw", {})
    agents = document.get("agents", {})
    workspaces = {
        name: beside_settings(typed.pop("workspace"))
        for name, typed in agents.items()
        if "workspace" in typed
    }
    defaults: dict[str, Any] = {
        key: document[key] for key in ("timezone", "language") if key in document
    }
    defaults |= policy_fields(document.get("defaults", {}), {}, program, path, "defaults")

    alerts = [variables.fill("alerts", entry) for entry in document.get("alerts", ())]
    forum = _filled(_section(document, "forum", "url", path), "forum", variables)
    web = _filled(_section(document, "web", "listen", path), "web", variables)
    relay = _filled(_section(document, "relay", "url", path), "relay", variables)
    relay |= {key: beside_settings(relay[key]) for key in relay.keys() & sections.RELAY_FILES}
    lacking = {key.partition(".")[0] for key in variables.faults.keys() - {"forum.token"}}
    # Policies are cached and shared between processes, so they never depend on a variable.
    if alerts:
        defaults["has_alerts"] = True
    if forum:
        defaults["has_forum"] = True
    if relay:
        defaults["relay_host"] = sections.RelaySettings(**relay).host
    return Settings(
        openclaw_config=beside_settings(openclaw["config"]) if "config" in openclaw else "",
        openclaw_command=program(openclaw.get("command", Settings.openclaw_command)),
        openclaw_profile=openclaw.get("profile", ""),
        max_runs=document.get("max_runs", Settings.max_runs),
        digest=document.get("digest", ""),
        defaults=defaults,
        agents={
            name: policy_fields(typed, defaults, program, path, f"agents.{name}")
            for name, typed in agents.items()
        },
        workspaces=workspaces,
        alerts=tuple(dict.fromkeys(filter(None, alerts))),
        forum=sections.ForumSettings(**forum) if forum and "forum" not in lacking else None,
        web=sections.WebSettings(**web) if web and "web" not in lacking else None,
        relay=sections.RelaySettings(**relay) if relay and "relay" not in lacking else None,
        missing_secrets=variables.faults,
    )


def _filled(section: dict[str, Any], name: str, variables: secrets.Variables) -> dict[str, Any]:
    def fill(key: str, value: object) -> object:
        if isinstance(value, list):
            return tuple(fill(key, item) for item in value)
        return variables.fill(key, value) if isinstance(value, secrets.Secret) else value

    return {key: fill(f"{name}.{key}", value) for key, value in section.items()}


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
