"""`doctor --wake`: proving that an agent wakes, and that we and OpenClaw mean the same agents."""

from __future__ import annotations

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import suppress

from agent_todo_daemon.actions import adding, commands, queries, steering
from agent_todo_daemon.actions.hindrance import limit_reached
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.selection import running_task, takes_work
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase, as_sentence
from agent_todo_daemon.paths import own_program, real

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


def run_wake_test(loaded: LoadedConfig, agent: Agent, daemon_runs: bool) -> float:
    """Return the seconds until the agent answered a harmless task, which is never left open."""
    _refuse_unless_free(loaded, agent)
    language, began = agent.policy.language, time.time()
    task = adding.add(
        agent,
        Phrase("A check that you can be woken").render(language),
        next_action=Phrase("Do nothing but mark this task done.").render(language),
        task_type="check",
        priority="urgent",
        max_attempts="1",
    )
    try:
        commands.claim(agent)
        with agent.store.locked():  # Or a pass would sweep the file away half written.
            agent.store.ask_for_retry()
        if not daemon_runs:
            _serve_once(agent, task)
        return _wait_for_answer(loaded, agent, task, began)
    finally:
        with suppress(Refused):
            steering.cancel(agent, task.id, Phrase("the check is over").render(language))


def _serve_once(agent: Agent, task: Task) -> None:
    """In a process of its own, which sees a long wake command to its end after we have gone."""
    origin = agent.registry.origin
    arguments = own_program("agent-todo-daemon", "agent_todo_daemon.cli.daemon")
    arguments += ["--config", origin.settings] if os.path.exists(origin.settings) else []
    subprocess.Popen(
        [*arguments, "--once", "--only", task.id, agent.workspace],
        env=os.environ | {name: value for name, value in origin.variables.items() if value},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _refuse_unless_free(loaded: LoadedConfig, agent: Agent) -> None:
    if loaded.runtime_for(agent.spec) == "off" or not agent.spec.policy.enabled:
        raise Refused(
            "Agent '{id}' has no way to be woken.",
            "Install OpenClaw, or set `run` or `wake` for it in the settings.",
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
    state = AgentState(loaded.registry.origin.settings, agent.workspace)
    if limit := limit_reached(agent, agent.spec, state):
        raise Refused("{limit}", limit=limit)


def _wait_for_answer(loaded: LoadedConfig, agent: Agent, task: Task, began: float) -> float:
    answered_after = None
    while (waited := time.time() - began) < TIMEOUT:
        task = agent.store.read().find(task.id)
        state = AgentState(loaded.registry.origin.settings, agent.workspace)
        if task.runs and task.status == Status.BLOCKED:
            raise Refused("{failure}", failure=as_sentence(task.blocked_reason))
        # A run starts its task before the model has said anything.
        if task.is_finished or (task.heard_at and not task.runs):
            answered_after = answered_after or waited
            if not task.is_started:
                break
        elif state.failed_at >= began:
            raise Refused("{failure}", failure=as_sentence(state.wakes.failure))
        time.sleep(0.1)
    if answered_after is None:
        raise Refused(
            "Agent '{id}' did not take up the task within {seconds} s.",
            "Check that its model answers, and that it may run commands.",
            id=agent.spec.id,
            seconds=TIMEOUT,
        )
    return answered_after
