"""`agent-todo doctor`. Its first ten lines are those of agent-todo 1.2.1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.setup import everyone
from agent_todo_daemon.daemon.instance import running_daemon
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.checkup import Finding, check_fleet, check_workspace, repair
from agent_todo_daemon.queue.fleet import Fleet, load_fleet
from agent_todo_daemon.queue.heartbeat import claim_command, has_block, wants_block
from agent_todo_daemon.settings import Settings
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT, HeartbeatFile
from agent_todo_daemon.workspace.identity import LOCAL_JSON
from agent_todo_daemon.workspace.store import TASKS


def doctor(call: Call) -> Reply:
    fleet = load_fleet(call.locator.origin(), spare_settings=Settings())
    directory = fleet.directory
    call.settings_language = directory.default_policy.language
    members = everyone(call, fleet)
    agents = {m.workspace: Agent(directory, m, call.warn) for m in reversed(members)}
    findings = list(check_fleet(fleet, members))
    facts: dict[str, object] = {}
    repairs = list(_repair_all(list(agents.values()), findings)) if call.args.repair else []
    try:
        facts |= _facts(agents[call.locator.workspace(lambda: directory)], fleet, len(agents))
    except AgentTodoError as error:
        if call.args.agent or not any(finding.is_fault for finding in findings):
            findings.append(Finding(error))
    for agent in reversed(agents.values()):
        findings += check_workspace(agent)
    facts |= {"settings": directory.origin.settings, "daemon": _daemon_state(fleet, findings)}

    faults = _texts(call, findings, faults=True)
    warnings = _texts(call, findings, faults=False)
    repaired = [call.say(phrase) for phrase in repairs]
    value = {key.replace(" ", "_"): fact for key, fact in facts.items()}
    return Reply(
        value | {"repaired": repaired, "warnings": warnings, "faults": faults},
        "agent-todo doctor",
        *(f"- {key}: {one_line(fact)}" for key, fact in facts.items()),
        *(f"🔧 {text}" for text in repaired),
        *(f"⚠️ {text}" for text in warnings),
        *([f"❌ {text}" for text in faults] or [call.say(Phrase("✅ No faults found."))]),
        exit_status=1 if faults else 0,
    )


def _repair_all(agents: list[Agent], findings: list[Finding]) -> Iterator[Phrase]:
    for agent in agents:
        try:
            if kept := repair(agent):
                yield Phrase(
                    "Restored the last good copy of {path}. The damaged file is kept as {kept}.",
                    path=agent.files.path(TASKS),
                    kept=kept,
                )
        except AgentTodoError as error:
            findings.append(Finding(error))


def _facts(agent: Agent, fleet: Fleet, workspace_count: int) -> dict[str, object]:
    return {
        "workspace": agent.workspace,
        "tasks": agent.files.path(TASKS),
        "local config": agent.files.path(LOCAL_JSON),
        "openclaw config": fleet.location.config,
        "current agent": "{} ({})".format(*agent.member.known_as()),
        "discovered workspaces": workspace_count,
        "heartbeat file": agent.files.path(HEARTBEAT),
        "heartbeat command": claim_command(agent),
        "heartbeat managed block": _block_state(agent),
        "queue": _queue_state(agent),
    }


def _block_state(agent: Agent) -> str:
    try:
        if has_block(agent, HeartbeatFile(agent.files)):
            return "configured ✅"
    except AgentTodoError:
        return "unusable ❌"
    return "missing ⚠️" if wants_block(agent) else "not needed"


def _queue_state(agent: Agent) -> str:
    try:
        counts = Counter(task.status for task in agent.store.read().tasks)
    except AgentTodoError:
        return "unusable ❌"
    return ", ".join(f"{count} {status}" for status, count in counts.items()) or "empty"


def _daemon_state(fleet: Fleet, findings: list[Finding]) -> str:
    if process := running_daemon(fleet.directory.origin.settings):
        return f"running (pid {process})"
    warning = Refused(
        "The daemon is not running, so tasks wait until an agent asks for them.",
        "Start it with `agent-todo service install` or `agent-todo-daemon`.",
    )
    findings.append(Finding(warning, is_fault=False))
    return "not running"


def _texts(call: Call, findings: list[Finding], faults: bool) -> list[str]:
    texts = (found.error.render(call.language) for found in findings if found.is_fault == faults)
    return list(dict.fromkeys(texts))
