"""Putting our plugin into OpenClaw, taking it out, and telling whether it can work.

The files go into OpenClaw's `extensions` folder, and the config is changed by `openclaw config`.
`openclaw plugins install` is not used: it can rewrite the roster, and so move a workspace.
"""

from __future__ import annotations

import json
import os
import shutil
from importlib.resources import files as package_files
from typing import Any

from agent_todo_daemon.errors import AgentTodoError, Refused, storage_error
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.location import Location
from agent_todo_daemon.openclaw.program import OpenClaw, complaint
from agent_todo_daemon.paths import MIB, read_user_file

PLUGIN_ID = "agent-todo"

_ENTRY = f"plugins.entries.{PLUGIN_ID}"
_TIME_LIMIT = 180


def plugin_folder(location: Location) -> str:
    return os.path.join(location.state, "extensions", PLUGIN_ID)


def plugin_files(installation: dict[str, Any]) -> dict[str, bytes]:
    """`installation` tells the plugin how to reach us; see its program.js."""
    source = package_files("agent_todo_daemon.openclaw") / "plugin"
    contents = {entry.name: entry.read_bytes() for entry in source.iterdir() if entry.is_file()}
    return contents | {"installation.json": json.dumps(installation, indent=2).encode()}


def has_files(location: Location, contents: dict[str, bytes]) -> bool:
    folder = plugin_folder(location)
    return all(read_user_file(f"{folder}/{name}", MIB) == data for name, data in contents.items())


def write_files(location: Location, contents: dict[str, bytes]) -> None:
    folder = plugin_folder(location)
    try:
        os.makedirs(folder, 0o755, exist_ok=True)  # OpenClaw skips what others could change.
        # The manifest comes last, so that OpenClaw never finds half a plugin.
        for name in sorted(contents, key=lambda name: name == "openclaw.plugin.json"):
            with open(f"{folder}/.new", "wb") as file:
                os.fchmod(file.fileno(), 0o644)
                file.write(contents[name])
            os.replace(file.name, f"{folder}/{name}")
    except OSError as error:
        raise storage_error(folder, error) from error


def remove_files(location: Location) -> None:
    try:
        shutil.rmtree(plugin_folder(location))
    except OSError as error:
        raise storage_error(plugin_folder(location), error) from error


def is_configured(config: Config, generation: str) -> bool:
    entry = _entry(config)
    has_access = generation != NEW or dig(entry, "hooks", "allowConversationAccess") is True
    return dig(entry, "enabled") is True and has_access and _is_allowed(config)


def is_mentioned(config: Config) -> bool:
    return _entry(config) is not None or bool(_lists_without_us(config))


def configure(openclaw: OpenClaw, config: Config, generation: str) -> None:
    changes: dict[str, object] = {f"{_ENTRY}.enabled": True}
    if not _is_allowed(config):
        changes["plugins.allow"] = [*_list(config, "allow"), PLUGIN_ID]
    try:
        _set(openclaw, changes | {f"{_ENTRY}.hooks.allowConversationAccess": True})
    except Refused:
        if generation == NEW:
            raise
        _set(openclaw, changes)  # A release that refuses that key does not need it.


def unconfigure(openclaw: OpenClaw, config: Config) -> None:
    if changes := _lists_without_us(config):
        _set(openclaw, changes)
    if _entry(config) is not None:
        _change(openclaw, "unset", _ENTRY)


def obstacle(config: Config, generation: str) -> AgentTodoError | None:
    """Say what in OpenClaw's config keeps the installed plugin from working, if anything does."""
    if dig(config.document, "plugins", "enabled") is False:
        setting = "plugins.enabled"
    elif PLUGIN_ID in _list(config, "deny"):
        setting = "plugins.deny"
    elif dig(_entry(config), "hooks", "allowPromptInjection") is False:
        setting = f"{_ENTRY}.hooks.allowPromptInjection"
    elif is_configured(config, generation):
        return None
    else:
        return Refused(
            "The agent-todo plugin is not switched on in OpenClaw, so no task from a chat can run.",
            "Run `agent-todo setup`.",
        )
    return Refused(
        "{setting} in openclaw.json shuts out our plugin, so no task from a chat can run.",
        "Change it with `openclaw config`, and restart the gateway.",
        setting=setting,
    )


def _entry(config: Config) -> Any:
    return dig(config.document, "plugins", "entries", PLUGIN_ID)


def _list(config: Config, name: str) -> list[Any]:
    names = dig(config.document, "plugins", name)
    return names if isinstance(names, list) else []


def _lists_without_us(config: Config) -> dict[str, object]:
    """OpenClaw 2026.3 does not start if `deny` names a plugin that is gone."""
    changes: dict[str, object] = {}
    for name in ("allow", "deny"):
        others = [plugin for plugin in _list(config, name) if plugin != PLUGIN_ID]
        would_allow_all = name == "allow" and not others
        if others != _list(config, name) and not would_allow_all:
            changes[f"plugins.{name}"] = others
    return changes


def _is_allowed(config: Config) -> bool:
    return PLUGIN_ID in (_list(config, "allow") or [PLUGIN_ID])


def _set(openclaw: OpenClaw, changes: dict[str, object]) -> None:
    batch = [{"path": path, "value": value} for path, value in changes.items()]
    _change(openclaw, "set", "--batch-json", json.dumps(batch))


def _change(openclaw: OpenClaw, verb: str, *arguments: str) -> None:
    value, ended = openclaw.attempt(["config", verb, *arguments], _TIME_LIMIT, as_json=False)
    if ended.status != 0:
        raise Refused(
            "`openclaw config {verb}` failed: {detail}",
            "`openclaw doctor` may help. Then run this again.",
            verb=verb,
            detail=complaint(value, ended)[:300],
        )
