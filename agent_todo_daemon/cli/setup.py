"""Commands about the agents and their settings. They read the config afresh, not a cache."""

from __future__ import annotations

import os

from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.daemon.readiness import checks_of
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.queue.bulletin import known_hosts
from agent_todo_daemon.queue.directory import Member, unresolved_error
from agent_todo_daemon.queue.fleet import Fleet, load_fleet


def agents(call: Call) -> Reply:
    fleet = readable_fleet(call)
    for agent_id, path in fleet.directory.unresolved.items():
        call.warn(unresolved_error(agent_id, path))
    rows: list[dict[str, object]] = []
    lines = []
    for member in everyone(call, fleet):
        agent_id, label = member.known_as()
        rows.append(
            {
                "agent_id": agent_id,
                "label": label,
                "workspace": member.workspace,
                "exists": os.path.isdir(member.workspace),
                "enabled": member.policy.enabled,
            }
        )
        lines.append("- " + "\t".join(map(one_line, (agent_id, label, member.workspace))))
    for host in known_hosts(fleet.directory):
        for agent_id, label in host.agents.items():
            address = f"{agent_id}@{host.name}"
            seen = {"host": host.name, "last_seen": host.last_seen}
            rows.append({"agent_id": address, "label": label, "workspace": None, **seen})
            where = call.say(Phrase("last seen {time}", time=host.last_seen))
            lines.append("- " + "\t".join(map(one_line, (address, label, where))))
    return Reply(rows, *lines)


def check_config(call: Call) -> Reply:
    fleet = readable_fleet(call)
    directory = fleet.directory
    for check in checks_of(fleet.settings):
        check()
    warnings = fleet.unknown_names()
    warnings += [unresolved_error(*pair) for pair in directory.unresolved.items()]
    for warning in warnings:
        call.warn(warning)
    value = {
        "settings": directory.origin.settings,
        "openclaw_config": fleet.location.config,
        "agents": [member.id for member in directory.members],
        "warnings": [warning.render(call.language) for warning in warnings],
    }
    return Reply(
        value,
        call.say(Phrase("✅ The settings are valid.")),
        f"   settings: {_path_or_absent(call, directory.origin.settings)}",
        f"   openclaw config: {_path_or_absent(call, fleet.location.config)}",
        f"   agents: {one_line(', '.join(value['agents']))}",
    )


def readable_fleet(call: Call) -> Fleet:
    fleet = load_fleet(call.locator.origin())
    call.settings_language = fleet.directory.default_policy.language
    if fleet.faults:
        raise fleet.faults[0]
    return fleet


def everyone(call: Call, fleet: Fleet) -> list[Member]:
    """Return the agents, and the current workspace if it is none of theirs."""
    directory = fleet.directory
    here = call.locator.nearest
    is_stray = here and here not in directory.workspaces()
    return [*directory.members, *([directory.member_at(here)] if is_stray else [])]


def _path_or_absent(call: Call, path: str) -> str:
    absent = Phrase("{path} (no such file, and none is needed)", path=path)
    return one_line(path) if os.path.exists(path) else call.say(absent)
