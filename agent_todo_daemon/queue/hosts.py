"""The other machines, as the daemon last heard of them. Commands never talk to the broker."""

from __future__ import annotations

import json
from contextlib import suppress
from dataclasses import asdict, dataclass

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.paths import MIB, file_name_for, make_folder, real, state_folder
from agent_todo_daemon.queue.directory import Directory
from agent_todo_daemon.workspace.files import Files


@dataclass(frozen=True)
class Host:
    """`agents` maps ids to labels. `last_seen` is by the broker's clock."""

    name: str
    agents: dict[str, str]
    last_seen: str


def known_hosts(directory: Directory) -> list[Host]:
    """A file that cannot be read counts as empty: the daemon soon writes it again."""
    with suppress(AgentTodoError, LookupError, TypeError, ValueError):
        if directory.default_policy.relay_host:
            data = Files(state_folder()).read(_file_name(directory.origin.settings), 64 * MIB)
            return [Host(**host) for host in json.loads(data or b"")["hosts"]]
    return []


def save_hosts(settings: str, hosts: list[Host]) -> None:
    document = {"version": 1, "hosts": [asdict(host) for host in hosts]}
    make_folder(state_folder())
    Files(state_folder()).update(_file_name(settings), json.dumps(document).encode())


def _file_name(settings: str) -> str:
    return f"daemon-{file_name_for(real(settings))}.hosts.json"
