"""What the daemon posts for commands to read: the other machines, and its own standing faults.

A file that cannot be read or written counts as empty. The daemon soon writes it again.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any, TypeVar

from agent_todo_daemon.agents.registry import Registry
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.paths import MIB, make_folder, state_file, state_folder
from agent_todo_daemon.workspace.files import Files

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Host:
    """Another machine on the relay.

    `agents` maps ids to labels. `last_seen` is by the broker's clock.
    """

    name: str
    agents: dict[str, str]
    last_seen: str


def known_hosts(registry: Registry) -> list[Host]:
    if not registry.default_policy.relay_host:
        return []
    return _read(registry.origin.settings, "hosts", lambda fields: Host(**fields))


def save_hosts(settings: str, hosts: list[Host]) -> None:
    _save(settings, "hosts", [asdict(host) for host in hosts])


def standing_faults(settings: str, is_running: bool = True) -> list[str]:
    """Return what a running daemon, or else the last `--once`, could not do."""
    return _read(settings, "faults" if is_running else "faults-once", str)


def save_faults(settings: str, faults: list[str], is_once: bool = False) -> None:
    _save(settings, "faults-once" if is_once else "faults", faults)


def last_digest(settings: str) -> float | None:
    """Return the end of the time that the last digest covered, in seconds since the epoch."""
    return next(iter(_read(settings, "digest", float)), None)


def save_last_digest(settings: str, moment: float) -> None:
    _save(settings, "digest", [moment])


def _read(settings: str, name: str, make: Callable[[Any], _Item]) -> list[_Item]:
    with suppress(AgentTodoError, LookupError, TypeError, ValueError):
        data = Files(state_folder()).read(state_file(settings, f"{name}.json"), 64 * MIB)
        return list(map(make, json.loads(data or b"")[name]))
    return []


def _save(settings: str, name: str, items: object) -> None:
    with suppress(AgentTodoError):
        make_folder(state_folder())
        data = json.dumps({"version": 1, name: items}).encode()
        Files(state_folder()).update(state_file(settings, f"{name}.json"), data)
