"""Sending one wake, through OpenClaw's gateway or the user's own command. These calls block."""

from __future__ import annotations

import fcntl
import os
from collections.abc import Callable
from dataclasses import replace

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.state import AgentState, digest
from agent_todo_daemon.core.wakes import Wake, wake_message
from agent_todo_daemon.errors import Busy, Refused
from agent_todo_daemon.language import shortened
from agent_todo_daemon.openclaw.generation import find_program
from agent_todo_daemon.paths import make_folder
from agent_todo_daemon.processes import Processes
from agent_todo_daemon.workspace.encoding import to_bytes

LONGEST_TURN = 24 * 3600


def ring(
    loaded: LoadedConfig,
    agent: Agent,
    wake: Wake,
    brief: str,
    state: AgentState,
    processes: Processes,
    on_sent: Callable[[], None] = lambda: None,
) -> None:
    """`on_sent` is called as soon as the wake may cost a turn."""
    if loaded.runtime_for(agent.spec) == "command":
        _run_command(agent, wake, brief, state, processes, on_sent)
        return
    # A call that failed may still have arrived, so trying it again must use the same key.
    key = digest(f"{agent.workspace} {wake.task.id} {wake.since} {state.wakes.last}")
    message = wake_message(wake, agent.command, agent.policy.language)
    replace(loaded.openclaw, processes=processes).wake(agent.spec.id, message, f"agent-todo-{key}")
    on_sent()


def wake_program(agent: Agent) -> str:
    """Return the program of the wake command. A relative PATH entry would lie in the workspace."""
    name = agent.policy.wake_command[0]
    if program := find_program(name, lambda _: None):
        return program
    raise Refused(
        "The wake command {program} was not found, or is not executable.",
        "Give its full path under `wake` in the settings.",
        program=name,
    )


def _run_command(
    agent: Agent,
    wake: Wake,
    brief: str,
    state: AgentState,
    processes: Processes,
    on_sent: Callable[[], None],
) -> None:
    variables = {
        "AGENT_TODO_AGENT": agent.spec.id,
        "AGENT_TODO_TASK": wake.task.id,
        "AGENT_TODO_INBOX": agent.files.path(agent.policy.inbox),
        "AGENT_TODO_WORKSPACE": agent.workspace,
        # So that it finds agent-todo under cron, or from a checkout.
        "PATH": os.pathsep.join([*os.get_exec_path(), os.path.dirname(agent.registry.program[0])]),
    }
    arguments = [wake_program(agent), *agent.policy.wake_command[1:]]
    make_folder(state.files.root)
    try:
        # The command inherits the lock, so one that outlives a killed daemon gets no twin.
        with state.files.locked(state.turn_lock, timeout=0) as lock:
            ended = processes.run(
                arguments,
                LONGEST_TURN,
                environment=os.environ | variables,
                folder=agent.workspace,
                text=to_bytes(brief),
                inherit=[lock],
                on_start=on_sent,
            )
            fcntl.flock(lock, fcntl.LOCK_UN)  # What it left running in the background has a copy.
    except Busy:
        raise Refused("An earlier wake command is still running.") from None
    if ended.status != 0:
        raise Refused(
            "The wake command exited with status {status}.",
            "{said}",
            status=ended.status,
            said=shortened("".join((ended.err or ended.out).strip().splitlines()[-1:])),
        )
