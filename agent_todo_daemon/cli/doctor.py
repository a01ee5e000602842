"""`agent-todo doctor`. Its first ten lines are those of agent-todo 1.2.1."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from agent_todo_daemon.actions.heartbeat import (
    claim_command,
    has_block,
    keeps_standing_block,
    script_in,
)
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.daemon_status import standing_faults
from agent_todo_daemon.agents.discovery import LoadedConfig, load_config
from agent_todo_daemon.agents.instance import running_daemon
from agent_todo_daemon.cli.agents import everyone
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.doctor.checks import (
    Finding,
    check_config,
    check_workspace,
    faults_into,
    repair,
)
from agent_todo_daemon.doctor.plugin import check_plugin, plugin_state
from agent_todo_daemon.doctor.startup import checks_of
from agent_todo_daemon.doctor.wake_route import Survey, WakeRoute
from agent_todo_daemon.doctor.wake_test import roster_differences, run_wake_test
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.openclaw.launcher import launching_skill
from agent_todo_daemon.settings import Settings
from agent_todo_daemon.workspace.files import TASKS
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT, HeartbeatFile
from agent_todo_daemon.workspace.identity import LOCAL_JSON


def doctor(call: Call) -> Reply:
    loaded = load_config(call.locator.origin(), spare_settings=Settings(), needs_secrets=True)
    registry = loaded.registry
    call.settings_language = registry.default_policy.language
    specs = everyone(call, loaded)
    agents = {s.workspace: Agent(registry, registry.spec_at(s.workspace), call.warn) for s in specs}
    process = running_daemon(registry.origin.settings)
    survey = Survey(loaded, daemon_runs=bool(process))
    findings = list(check_config(loaded, specs))
    facts: dict[str, object] = {}
    repairs = list(_repair_all(list(agents.values()), findings)) if call.args.repair else []
    current = None
    try:
        current = agents[call.locator.workspace(lambda: registry)]
        if call.args.agent:
            current = current.open(registry.find(call.args.agent))
        facts |= _facts(current, loaded, survey, len(agents))
    except AgentTodoError as error:
        if call.args.agent or not any(finding.is_fault for finding in findings):
            findings.append(Finding(error))
    for agent in agents.values():
        findings += check_workspace(agent)
        notes = survey.idle_cost(agent), survey.hidden_skill(agent)
        findings += [Finding(warning, is_fault=False) for warning in notes if warning]
    findings += check_plugin(loaded, list(agents.values()))
    for check in checks_of(loaded.settings):
        with faults_into(findings):
            check()
    findings += _daemons_faults(loaded, bool(process), findings, is_repaired=bool(repairs))
    facts |= {"settings": registry.origin.settings, "daemon": _daemon_state(process, findings)}
    facts["plugin"] = plugin_state(loaded)
    if call.args.wake and current:
        facts |= _test_wake(loaded, current, bool(process), findings)

    everybody = [Agent(registry, spec, call.warn) for spec in specs]
    routes = _routes(call, loaded, survey, everybody, findings)
    findings += [Finding(error) for error in map(survey.failure, agents.values()) if error]
    faults = _texts(call, findings, faults=True)
    warnings = _texts(call, findings, faults=False)
    repaired = [call.say(phrase) for phrase in repairs]
    value = {key.replace(" ", "_"): fact for key, fact in facts.items()}
    return Reply(
        value | {"agents": routes, "repaired": repaired, "warnings": warnings, "faults": faults},
        "agent-todo doctor",
        *(f"- {key}: {one_line(fact)}" for key, fact in facts.items()),
        *(_route_line(call, **route) for route in routes),
        *(f"🔧 {text}" for text in repaired),
        *(f"⚠️ {text}" for text in warnings),
        *([f"❌ {text}" for text in faults] or [call.say(_all_clear(routes))]),
        exit_status=1 if faults else 0,
    )


def _daemons_faults(
    loaded: LoadedConfig, is_running: bool, found: list[Finding], is_repaired: bool
) -> list[Finding]:
    """What the daemon has met in a queue, we have just looked at ourselves."""
    known = [str(finding.error) for finding in found]
    settings = loaded.registry.origin.settings
    faults = standing_faults(settings, is_running)
    if not is_running and loaded.settings.alerts:  # To stop the daemon does not get an alert sent.
        faults += [text for text in standing_faults(settings) if text.startswith("alert ")]
    return [
        Finding(AgentTodoError("{text}", text=text))
        for text in faults
        if not any(map(text.endswith, known)) and not (is_repaired and "doctor --repair" in text)
    ]


def _all_clear(routes: list[dict[str, str]]) -> Phrase:
    if cut_off := [route["agent_id"] for route in routes if route["way"] == "none"]:
        return Phrase(
            "⚠️ The files are in order, but no brief can reach: {ids}.", ids=", ".join(cut_off)
        )
    return Phrase("✅ No faults found.")


def _routes(
    call: Call, loaded: LoadedConfig, survey: Survey, agents: list[Agent], findings: list[Finding]
) -> list[dict[str, str]]:
    found = [(agent.spec.known_as()[0], survey.route(agent)) for agent in agents]
    for agent_id, route in found:
        if route.is_fault:
            findings.append(
                Finding(AgentTodoError("{agent}: {why}", agent=agent_id, why=route.why))
            )
    for agent_id, path in loaded.registry.unresolved.items():
        why = Phrase("its workspace is unresolved: {path}", path=path)
        found.append((agent_id, WakeRoute("none", why)))
    return [{"agent_id": id_, "way": route.way, "why": call.say(route.why)} for id_, route in found]


def _route_line(call: Call, agent_id: str, way: str, why: str) -> str:
    if way == "none":
        why = f"⚠️ {call.say(Phrase('no brief can reach it:'))} {why}"
    return f"- agent {one_line(agent_id)}: {why}"


def _test_wake(
    loaded: LoadedConfig, agent: Agent, daemon_runs: bool, findings: list[Finding]
) -> dict[str, object]:
    facts: dict[str, object] = {}
    if loaded.has_openclaw and agent.spec.openclaw:
        with faults_into(findings):
            differences = [Finding(error) for error in roster_differences(loaded)]
            findings += differences
            facts["roster"] = "differs from OpenClaw's ❌" if differences else "as OpenClaw's ✅"
    facts["wake"] = "not proved ❌"
    with faults_into(findings):
        facts["wake"] = f"answered in {run_wake_test(loaded, agent, daemon_runs):.1f} s ✅"
    return facts


def _repair_all(agents: list[Agent], findings: list[Finding]) -> Iterator[Phrase]:
    for agent in agents:
        with faults_into(findings):
            kept, path = repair(agent), agent.files.path(TASKS)
            if kept:
                yield Phrase(
                    "Restored the last good copy of {path}. The damaged file is kept as {kept}.",
                    path=path,
                    kept=kept,
                )
            elif kept is not None:
                yield Phrase("Restored the last good copy of {path}.", path=path)


def _facts(
    agent: Agent, loaded: LoadedConfig, survey: Survey, workspace_count: int
) -> dict[str, object]:
    skill = launching_skill()
    return {
        "workspace": agent.workspace,
        "tasks": agent.files.path(TASKS),
        "local config": agent.files.path(LOCAL_JSON),
        "openclaw config": loaded.location.config,
        "current agent": "{} ({})".format(*agent.spec.known_as()),
        "discovered workspaces": workspace_count,
        "heartbeat file": agent.files.path(HEARTBEAT),
        "heartbeat command": claim_command(agent, skill and script_in(skill)),
        "heartbeat managed block": _block_state(agent, survey),
        "queue": _queue_state(agent),
    }


def _block_state(agent: Agent, survey: Survey) -> str:
    try:
        if has_block(agent, HeartbeatFile(agent.files)):
            return "configured ✅"
    except AgentTodoError:
        return "unusable ❌"
    return "missing ⚠️" if keeps_standing_block(agent, survey.waking(agent)) else "not needed"


def _queue_state(agent: Agent) -> str:
    try:
        counts = Counter(task.shown_status for task in agent.store.read().tasks)
    except AgentTodoError:
        return "unusable ❌"
    return ", ".join(f"{count} {status}" for status, count in counts.items()) or "empty"


def _daemon_state(process: str | None, findings: list[Finding]) -> str:
    if process:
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
