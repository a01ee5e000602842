"""Running the named checks that work must pass. They come only from the settings themselves."""

from __future__ import annotations

import os
from contextlib import suppress

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.details import known_check
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import MIB, read_user_file

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from agent_todo_daemon.processes import Processes

_OUTPUT_KEPT = 2_000


def may_have_checks(agent: Agent) -> bool:
    """The cache is the agent's to write, so the settings are asked. Parsing them is slow."""
    with suppress(AgentTodoError):
        text = read_user_file(agent.registry.origin.settings, MIB) or b""
        return b"check" in text.lower().replace(b"\0", b"")  # Also in UTF-16.
    return True


def failure_by_the_settings(agent: Agent, task: Task) -> str:
    """As `first_failure`, for a command, whose own policy is a cache's and has no commands."""
    from agent_todo_daemon.agents.discovery import load_config
    from agent_todo_daemon.processes import Processes

    try:
        registry = load_config(agent.registry.origin).registry
    except AgentTodoError:
        if agent.owner_of(task).policy.checks_for(task.checks):
            raise
        return ""  # The last good settings stay in force, and they asked for none.
    owner = Agent(registry, registry.spec_at(agent.workspace), agent.warn).owner_of(task)
    names = owner.policy.checks_for(task.checks)
    return first_failure(names, task.id, agent.workspace, owner.policy, Processes())


def first_failure(
    names: Sequence[str], task_id: str, workspace: str, policy: Policy, processes: Processes
) -> str:
    """Run the checks in turn. Return "" if all pass, or else what the agent should be told."""
    from agent_todo_daemon.processes import find_program

    for name in names:
        try:
            program, *arguments = policy.check_commands[known_check(name, policy)]
            # A relative entry of the PATH would lie in the workspace.
            found = find_program(program)
            if not found:
                raise Refused("{program} was not found.", program=program)
            ended = processes.run(
                [found, *arguments],
                policy.check_timeout,
                environment=os.environ | {"AGENT_TODO_TASK": task_id},
                folder=workspace,
            )
        except Refused as error:
            output = error.render(policy.language)
        else:
            if ended.status == 0:
                continue
            ends = [text.strip()[-_OUTPUT_KEPT:] for text in (ended.out, ended.err)]
            output = "\n".join(filter(None, [*ends, f"(exit {ended.status})"]))
        headline = Phrase("The check '{name}' failed:", name=name).render(policy.language)
        return f"{headline}\n{output}"
    return ""
