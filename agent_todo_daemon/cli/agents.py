"""Commands about the agents and their settings. They read the config afresh, not a cache."""

from __future__ import annotations

import os

from agent_todo_daemon.agents.daemon_status import known_hosts
from agent_todo_daemon.agents.discovery import LoadedConfig, load_config
from agent_todo_daemon.agents.registry import AgentSpec, unresolved_error
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.doctor.startup import checks_of
from agent_todo_daemon.language import Phrase, one_line


def agents(call: Call) -> Reply:
    loaded = readable_config(call)
    for agent_id, path in loaded.registry.unresolved.items():
        call.warn(unresolved_error(agent_id, path))
    rows: list[dict[str, object]] = []
    lines = []
    for spec in everyone(call, loaded):
        agent_id, label = spec.known_as()
        rows.append(
            {
                "agent_id": agent_id,
                "label": label,
                "workspace": spec.workspace,
                "exists": os.path.isdir(spec.workspace),
                "enabled": spec.policy.enabled,
            }
        )
        lines.append("- " + "\t".join(map(one_line, (agent_id, label, spec.workspace))))
    for host in known_hosts(loaded.registry):
        for agent_id, label in host.agents.items():
            address = f"{agent_id}@{host.name}"
            seen = {"host": host.name, "last_seen": host.last_seen}
            rows.append({"agent_id": address, "label": label, "workspace": None, **seen})
            where = call.say(Phrase("last seen {time}", time=host.last_seen))
            lines.append("- " + "\t".join(map(one_line, (address, label, where))))
    return Reply(rows, *lines)


def check_config(call: Call) -> Reply:
    loaded = readable_config(call)
    registry = loaded.registry
    loaded.settings.require_secrets()
    for check in checks_of(loaded.settings):
        check()
    warnings = loaded.unknown_names()
    warnings += [unresolved_error(*pair) for pair in registry.unresolved.items()]
    for warning in warnings:
        call.warn(warning)
    value = {
        "settings": registry.origin.settings,
        "openclaw_config": loaded.location.config,
        "agents": [spec.id for spec in registry.specs],
        "warnings": [warning.render(call.language) for warning in warnings],
    }
    return Reply(
        value,
        call.say(Phrase("✅ The settings are valid.")),
        f"   settings: {_path_or_absent(call, registry.origin.settings)}",
        f"   openclaw config: {_path_or_absent(call, loaded.location.config)}",
        f"   agents: {one_line(', '.join(value['agents']))}",
    )


def readable_config(call: Call) -> LoadedConfig:
    loaded = load_config(call.locator.origin())
    call.settings_language = loaded.registry.default_policy.language
    if loaded.faults:
        raise loaded.faults[0]
    return loaded


def everyone(call: Call, loaded: LoadedConfig) -> list[AgentSpec]:
    """Return the agents, and the current workspace if it is none of theirs."""
    registry = loaded.registry
    here = call.locator.nearest
    is_stray = here and here not in registry.workspaces()
    return [*registry.specs, *([registry.spec_at(here)] if is_stray else [])]


def _path_or_absent(call: Call, path: str) -> str:
    absent = Phrase("{path} (no such file, and none is needed)", path=path)
    return one_line(path) if os.path.exists(path) else call.say(absent)
