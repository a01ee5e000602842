"""Handing a task to an agent that is named by a user: on this machine, or else on another."""

from __future__ import annotations

from agent_todo_daemon.actions import adding
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import same_id
from agent_todo_daemon.core.handoff import hand_off, is_host_name
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import NotFound, Refused
from agent_todo_daemon.workspace.encoding import encode_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LARGEST_RELAYED_KIB = 512  # Half of what NATS takes by default, leaving room for results.


def dispatch_by_name(
    sender: Agent, name: str, title: str, follow_up: bool = True, **details: Any
) -> tuple[Task, str]:
    """Return the sender's record, and the receiver's workspace if that is on this machine."""
    here = sender.policy.relay_host
    is_named_here = here and name.lower().endswith(f"@{here}")
    try:
        receiver = sender.peer(name.rpartition("@")[0] if is_named_here else name)
    except NotFound:
        if is_named_here or not (address := _remote_address(sender, name)):
            raise
        return _dispatch_far(sender, address, title, follow_up, details), ""
    return adding.dispatch(sender, receiver, title, follow_up, **details), receiver.workspace


def _remote_address(sender: Agent, name: str) -> str:
    """Return agent@host, or "" if no other machine is known to have such an agent."""
    from agent_todo_daemon.agents.daemon_status import known_hosts

    agent_id, at, host_name = name.strip().rpartition("@")
    agent_id, host_name = (agent_id, host_name.lower()) if at else (host_name, "")
    if at and not (agent_id and is_host_name(host_name)):
        return ""
    if at and not sender.policy.relay_host:
        raise Refused(
            "'{name}' is on another machine, and the relay is off.",
            "Set relay.url in the settings of both.",
            name=name,
        )
    matches = [
        f"{known_id}@{host.name}"
        for host in known_hosts(sender.registry)
        for known_id in host.agents
        if same_id(known_id, agent_id) and host_name in ("", host.name)
    ]
    if len(matches) > 1:
        raise Refused(
            "Several machines have an agent '{name}': {addresses}.",
            "Name one of these.",
            name=name,
            addresses=", ".join(matches[:20]),
        )
    if matches or not at:
        return next(iter(matches), "")
    # What we know may be old, and the broker may be down.
    sender.warn(
        Refused(
            "'{name}' has not been announced. The task waits until its machine answers.",
            "If the name is wrong, cancel it; `agent-todo agents list` shows the known ones.",
            name=name,
        )
    )
    return f"{agent_id}@{host_name}"


def _dispatch_far(
    sender: Agent, address: str, title: str, follow_up: bool, details: dict[str, Any]
) -> Task:
    if not (sender.policy.enabled and sender.address()):
        raise Refused(
            "The daemon does not serve {path}, so nothing would carry the task to {address}.",
            "Dispatch it as an agent that is enabled, with --agent.",
            path=sender.workspace,
            address=address,
        )
    record = adding.drafted(sender, sender, title, details | {"is_remote": True})
    if record.chat:
        raise Refused(
            "Work for a chat cannot go to another machine, where the chat's rights are unknown.",
            "Do it here, or ask your owner.",
        )
    record.owner_agent_id = record.delegated_to = address
    record.follow_up, record.relayed = follow_up, True
    if len(encode_lines([record])) > LARGEST_RELAYED_KIB * 1024:
        raise Refused(
            "A task for another machine may hold {limit} KiB of text, and this has more.",
            "Put the details in a file, and name that file.",
            limit=LARGEST_RELAYED_KIB,
        )
    now = sender.now()
    with adding.adding(sender, now) as queue:
        return hand_off(queue, record, Queue([]), now)
