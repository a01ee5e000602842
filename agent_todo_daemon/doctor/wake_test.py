"""`doctor --wake`: proving that an agent wakes, and that we and OpenClaw mean the same agents."""

from __future__ import annotations

import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

from agent_todo_daemon.actions import commands, queries
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task, takes_work
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.core.wakes import Wake, next_wake
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import real
from agent_todo_daemon.processes import Processes
from agent_todo_daemon.runtimes.command import ring

TIMEOUT = 120


def roster_differences(loaded: LoadedConfig) -> Iterator[AgentTodoError]:
    theirs = {name: real(path) for name, path in loaded.openclaw.workspaces().items()}
    ours = {spec.id: spec.workspace for spec in loaded.registry.specs if spec.openclaw}
    for agent_id in theirs | ours:
        if theirs.get(agent_id) != ours.get(agent_id):
            yield Refused(
                "OpenClaw has {theirs} as the workspace of agent '{id}', and we have {ours}.",
                "Check openclaw.config and openclaw.profile, or set agents.{id}.workspace.",
                id=agent_id,
                theirs=theirs.get(agent_id) or Phrase("no folder"),
                ours=ours.get(agent_id) or Phrase("no folder"),
            )


def prove_wake(loaded: LoadedConfig, agent: Agent, daemon_runs: bool) -> float:
    """Return the seconds until the agent took up a harmless task, which is never left open."""
    _refuse_unless_free(loaded, agent)
    state = AgentState(loaded.registry.origin.settings, agent.workspace)
    language = agent.policy.language
    began = time.monotonic()
    task = commands.add(
        agent,
        Phrase("A check that you can be woken").render(language),
        next_action=Phrase("Do nothing but mark this task done.").render(language),
        task_type="check",
        priority="urgent",
        max_attempts="1",
    )
    with ThreadPoolExecutor() as threads:
        try:
            queue = commands.claim(agent)
            ringing = None
            if not (daemon_runs and agent.policy.enabled and _is_due(agent, queue, state)):
                wake, brief = Wake(task, "", 0), agent.brief(queue)
                ringing = threads.submit(ring, loaded, agent, wake, brief, state, Processes())
            return _wait_for_answer(loaded, agent, task, ringing, began)
        finally:
            with suppress(Refused):
                commands.cancel(agent, task.id, Phrase("the check is over").render(language))


def _refuse_unless_free(loaded: LoadedConfig, agent: Agent) -> None:
    if loaded.runtime_for(agent.spec) == "off":
        raise Refused(
            "Agent '{id}' has no way to be woken.",
            "Install OpenClaw, or set `wake` for it in the settings.",
            id=agent.spec.id,
        )
    queue = queries.settled(agent)
    current = running_task(queue)
    if (current and current.is_started) or not takes_work(queue, agent.policy, agent.now()):
        raise Refused(
            "Agent '{id}' is at work, paused or outside its active hours, so it was not woken.",
            "Try again when it is free.",
            id=agent.spec.id,
        )


def _is_due(agent: Agent, queue: Queue, state: AgentState) -> bool:
    """Tell whether the daemon sends this wake now, or is holding back after unanswered ones."""
    wake = next_wake(queue, state.wakes, agent.policy, agent.now())
    return not state.wakes.failure and (wake is None or wake.due <= time.time())


def _wait_for_answer(
    loaded: LoadedConfig, agent: Agent, task: Task, ringing: Future[None] | None, began: float
) -> float:
    answered_after = None
    while (waited := time.monotonic() - began) < TIMEOUT:
        task = agent.store.read().find(task.id)
        if task.heard_at and answered_after is None:
            answered_after = waited
        if task.heard_at and not task.is_started:
            break
        if ringing and ringing.done():
            ringing.result()
        elif not ringing:
            state = AgentState(loaded.registry.origin.settings, agent.workspace)
            if state.wakes.failure:
                raise Refused("{failure}", failure=state.wakes.failure)
        time.sleep(0.1)
    if answered_after is None:
        raise Refused(
            "Agent '{id}' did not take up the task within {seconds} s.",
            "Check that its model answers, and that it may run commands.",
            id=agent.spec.id,
            seconds=TIMEOUT,
        )
    return answered_after
