"""Finding what is wrong with the agents and their workspaces. Only `repair` writes."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from agent_todo_daemon.actions.skills import check_copy
from agent_todo_daemon.actions.transaction import transaction
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.registry import LOCAL, AgentSpec, shared_id_error, unresolved_error
from agent_todo_daemon.core.handoff import owed_deliveries
from agent_todo_daemon.core.selection import dead_end, waits_for_itself
from agent_todo_daemon.core.task import STATUSES, Status
from agent_todo_daemon.errors import (
    AgentTodoError,
    DamagedQueue,
    Refused,
    StorageError,
    storage_error,
)
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import state_folder
from agent_todo_daemon.workspace.archive import ARCHIVE
from agent_todo_daemon.workspace.files import DATA_FOLDER
from agent_todo_daemon.workspace.heartbeat import HeartbeatFile
from agent_todo_daemon.workspace.store import LOCK

_PROBE_SIZE = 16 * 1024


@dataclass(frozen=True)
class Finding:
    """A fault stops work from being done. Anything else is a warning."""

    error: AgentTodoError
    is_fault: bool = True


@contextmanager
def faults_into(findings: list[Finding]) -> Iterator[None]:
    try:
        yield
    except AgentTodoError as error:
        findings.append(Finding(error))


def check_config(loaded: LoadedConfig, specs: list[AgentSpec]) -> Iterator[Finding]:
    yield from map(Finding, loaded.faults)
    yield from (Finding(error, is_fault=False) for error in loaded.unknown_names())
    yield from (Finding(unresolved_error(*pair)) for pair in loaded.registry.unresolved.items())
    findings: list[Finding] = []
    with faults_into(findings):
        check_room(state_folder())
    yield from findings
    yield from (Finding(old, is_fault=False) for old in check_copy(loaded.location.state))
    places: dict[str, dict[str, None]] = {}
    for spec in specs:
        places.setdefault(spec.known_as()[0], {})[spec.workspace] = None
    for agent_id, workspaces in places.items():
        if len(workspaces) > 1 and agent_id != LOCAL:
            yield Finding(shared_id_error(agent_id, list(workspaces)))


def check_workspace(agent: Agent) -> Iterator[Finding]:
    for check in (_check_queue, _check_identity, _check_access, _check_block, _check_skill):
        try:
            yield from (Finding(warning, is_fault=False) for warning in check(agent))
        except AgentTodoError as fault:
            yield Finding(fault)


def repair(agent: Agent) -> str | None:
    """Restore the queue if need be, and return where the damaged file is kept, if any."""
    if not os.path.lexists(agent.files.path(DATA_FOLDER)):
        return None
    with agent.store.locked():
        kept = agent.store.restore_last_good(agent.now()) if _is_damaged(agent) else None
        kept = (kept or "") if agent.store.restore_deleted() else kept
    if kept is not None:
        with transaction(agent, agent.now()):
            pass
    return kept


def check_room(folder: str) -> None:
    """Write a file with no name there, since a full disk shows in no other way for sure."""
    try:
        with suppress(FileNotFoundError), tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(_PROBE_SIZE))
            probe.flush()
    except OSError as error:
        raise storage_error(folder, error) from error


def _is_damaged(agent: Agent) -> bool:
    try:
        agent.store.read()
    except DamagedQueue:
        return True
    return False


def _check_queue(agent: Agent) -> Iterator[AgentTodoError]:
    queue = agent.store.read()
    if loss := agent.store.loss(queue):
        raise loss
    for task in queue.tasks:
        if task.status not in STATUSES:
            yield Refused(
                "Task {id} has the unknown status '{status}'.",
                "It will be blocked; `agent-todo unblock {id}` then frees it.",
                id=task.short_id,
                status=task.status,
            )
        if not task.is_finished and task.text_of("deadline") and not task.deadline:
            yield Refused(
                "Task {id} has the deadline '{deadline}', which is only text.",
                "It does not change the order. `agent-todo edit {id} --deadline` sets a real one.",
                id=task.short_id,
                deadline=task.text_of("deadline"),
            )
    if queue.is_paused:
        yield Refused(
            "Agent '{id}' is paused.",
            "`agent-todo --agent {id} resume` ends the pause.",
            id=agent.spec.id,
        )
    for task in queue.tasks:
        if task.is_stranded:
            yield Refused("Task {id} is blocked ({reason}).", id=task.short_id, reason=task.result)
    for task in owed_deliveries(queue, agent.now()):
        yield Refused(
            "A hand-off of task {id} has not reached {agent}.",
            "{remedy}",
            remedy=Phrase("Check that the daemon runs with `relay` set, and see its log.")
            if task.relayed
            else Phrase("Check that this agent is known, and that its queue can be written."),
            id=task.short_id,
            agent=task.delegated_to or task.delegated_by,
        )
    for task in queue.with_status(Status.PENDING):
        for reason in filter(None, (dead_end(queue, name) for name in task.depends_on)):
            yield Refused(
                "Task {id} can never run: {reason}.",
                "It will be blocked; `agent-todo unblock {id}` then frees it.",
                id=task.short_id,
                reason=reason,
            )
        if (task.depends_on or task.parent_id) and waits_for_itself(queue, task):
            yield Refused(
                "Task {id} waits for itself, through its dependencies or its plan.",
                "Finish or cancel one task in that circle.",
                id=task.short_id,
            )


def _check_identity(agent: Agent) -> list[AgentTodoError]:
    agent.spec.identity()
    return []


def _check_access(agent: Agent) -> list[AgentTodoError]:
    for name in (agent.policy.inbox, ARCHIVE, LOCK):
        with agent.files.reading(name):
            pass
    folders = filter(os.path.lexists, [agent.files.path(DATA_FOLDER), agent.workspace])
    if (folder := next(folders, None)) and not os.access(folder, os.W_OK | os.X_OK):
        raise StorageError(
            "{path} cannot be written to.",
            "Give this user the right to read and write there, then try again.",
            path=folder,
        )
    if folder:
        check_room(folder)
    return []


def _check_block(agent: Agent) -> list[AgentTodoError]:
    if agent.policy.heartbeat != "off":
        HeartbeatFile(agent.files)
    return []


def _check_skill(agent: Agent) -> list[AgentTodoError]:
    return check_copy(agent.workspace)
