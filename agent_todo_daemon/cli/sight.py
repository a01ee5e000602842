"""Keeps a command that an agent gives in one chat away from the tasks of other chats."""

from __future__ import annotations

from agent_todo_daemon.actions.causes import Caller
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats.sight import Sight
from agent_todo_daemon.cli.call import Call
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import Refused

_ID_FLAGS = ("id", "parent_id", "for_task")


def sight_of(call: Call) -> Sight:
    return Sight.of(call.agent, Caller.of_process().session)


def keep_to_own_chat(call: Call, handler: str) -> None:
    """`list` and `log` leave such tasks out. Any other command that would reach one is refused."""
    flags = vars(call.args)
    names = [flags.get(name) or "" for name in _ID_FLAGS] + (flags.get("depends_on") or [])
    if any(names):
        sight_of(call).check(call.agent, names)
    elif handler == "status.status":
        registry = call.locator.registry()
        agents = [Agent(registry, spec, call.warn) for spec in call.locator.specs_in_view()]
        _refuse_if_any(
            [task for agent in agents for task in _hidden(agent) if not task.is_finished]
        )
    elif handler == "steering.unblock":
        _refuse_if_any([task for task in _hidden(call.agent) if task.is_out_of_attempts])


def _hidden(agent: Agent) -> list[Task]:
    return list(
        filter(Sight.of(agent, Caller.of_process().session).hides, agent.store.read().tasks)
    )


def _refuse_if_any(tasks: list[Task]) -> None:
    if tasks:
        raise Refused(
            "This command would cover tasks of other chats.",
            "`agent-todo list` shows those that you can see from here.",
        )
