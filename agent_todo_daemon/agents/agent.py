"""One agent and its queue, opened for use."""

from __future__ import annotations

import shlex
from contextlib import suppress
from datetime import UTC, datetime

from agent_todo_daemon.agents.registry import AgentSpec, Registry, same_id
from agent_todo_daemon.core.brief import render_brief
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.paths import make_folder
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files
from agent_todo_daemon.workspace.store import TIMEOUT, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

CACHE = f"{DATA_FOLDER}/cache.json"


class Agent:
    """An agent's spec together with its workspace's files.

    `warn` hears of failures that leave a change in force. `timeout` is for the queue's lock.
    `everyone` gives all the agents, which a registry from a workspace's cache does not list, and
    `open_at` opens another workspace with the settings that it is served with. `policy` is the
    queue's, which is the first agent's where several share it.
    """

    def __init__(
        self,
        registry: Registry,
        spec: AgentSpec,
        warn: Callable[[AgentTodoError], None],
        timeout: float = TIMEOUT,
        everyone: Callable[[], Registry] | None = None,
        open_at: Callable[[str, str], Agent] | None = None,
    ) -> None:
        self.registry = registry
        self.spec = spec
        self.workspace = spec.workspace
        self.policy = registry.spec_at(spec.workspace).policy if spec.is_guest else spec.policy
        self.files = Files(spec.workspace)
        self.store = Store(self.files, warn)
        self.warn = warn
        self.timeout = timeout
        self.everyone = everyone or (lambda: registry)
        self._open_at = open_at

    @property
    def command(self) -> str:
        """The shell text that runs `agent-todo` on this queue from anywhere."""
        return shlex.join([*self.registry.program, "--workspace", self.workspace])

    def peer(self, agent_id: str) -> Agent:
        """Open another agent's queue. It is always one that the settings or OpenClaw name."""
        return self.open(self.everyone().find(agent_id, also=self.spec))

    def open(self, spec: AgentSpec) -> Agent:
        if self._open_at:
            return self._open_at(spec.workspace, spec.id)
        return Agent(self.registry, spec, self.warn, self.timeout)

    def owner_of(self, task: Task) -> AgentSpec:
        """Return the agent that is to do a task of this queue."""
        first, *guests = self.registry.sharing(self.workspace)
        return next((spec for spec in guests if same_id(spec.id, task.owner_agent_id)), first)

    def address(self) -> str:
        """Return the id by which others can reach this queue, or "" if there is none."""
        agent_id = self.spec.known_as()[0]
        with suppress(Refused):
            if self.everyone().find(agent_id).workspace == self.workspace:
                return agent_id
        return ""

    def now(self) -> datetime:
        return self.policy.local(datetime.now(UTC))

    def create_workspace(self) -> None:
        make_folder(self.workspace)

    def brief(self, queue: Queue, task: Task | None, language: str = "") -> str:
        policy = self.owner_of(task).policy if task else self.policy
        return render_brief(queue, task, self.command, policy, language or self.policy.language)
