"""Telling whether an agent at work is behind a command, and which task it is working on."""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import datetime

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.locate import workspace_around
from agent_todo_daemon.agents.registry import same_id
from agent_todo_daemon.core.clock import LONG_AGO, MINUTE, after
from agent_todo_daemon.core.selection import running_task, task_in_run
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.workspace.files import Files
from agent_todo_daemon.workspace.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

_JUST_NOW = 2 * MINUTE


class Caller:
    """Who gives a command. The default is a person or a script.

    `workspace` is where the agent works, if that is known. `task_id` is set for a program that
    the daemon started, and `session` for a turn in OpenClaw that has our plugin.
    """

    def __init__(
        self, is_agent: bool = False, workspace: str = "", task_id: str = "", session: str = ""
    ) -> None:
        self.is_agent = is_agent
        self.workspace = workspace
        self.task_id = task_id
        self.session = session

    @classmethod
    def of_process(cls, environment: Mapping[str, str] = os.environ) -> Caller:
        variable = environment.get
        if task_id := variable("AGENT_TODO_TASK", ""):
            return cls(True, variable("AGENT_TODO_WORKSPACE", ""), task_id)
        session = variable("AGENT_TODO_SESSION", "")
        if session or variable("OPENCLAW_SHELL") == "exec":
            return cls(True, workspace_around(), session=session)
        return cls()

    def task_at_hand(self, agent: Agent, now: datetime) -> Task | None:
        """Return the task that the caller works on. `agent` is the one that the command names."""
        if not self.is_agent:
            return None
        try:
            queue = Store(Files(self._home(agent)), agent.warn).read()
        except AgentTodoError:
            return None
        own = queue.lookup(self.task_id) if self.task_id else None
        # What a run left in the background still works for that run's task.
        if own and (own.status == Status.RUNNING or _was_last_in_a_run(own)):
            return own
        if (task := task_in_run(queue, now)) and (run := task.open_run):
            # A `run` command knows its task, so any other caller is somebody else.
            return task if run.session and self.session in ("", run.session) else own
        if (task := running_task(queue)) and task.is_started:
            return task
        # It may have ended its task first, and queue the next afterwards.
        last = max(queue.active(), key=lambda task: task.heard_at or LONG_AGO, default=None)
        if last and last.heard_at and not _was_last_in_a_run(last):
            return last if own or after(last.heard_at, _JUST_NOW) > now else None
        return own

    def _home(self, agent: Agent) -> str:
        """Return the caller's own workspace. An OpenClaw session's key names its agent."""
        match self.session.split(":"):
            case ["agent", name, _, *_] if not same_id(name, agent.spec.id):
                with suppress(AgentTodoError):
                    return agent.everyone().find(name).workspace
            case ["agent", _, _, *_]:
                return agent.workspace
        return self.workspace or agent.workspace


def _was_last_in_a_run(task: Task) -> bool:
    return any(run.attempt >= task.starts for run in task.runs[-1:])


PERSON = Caller()
