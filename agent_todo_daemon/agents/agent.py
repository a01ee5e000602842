"""One agent's queue, opened for use."""

from __future__ import annotations

import shlex
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from agent_todo_daemon.agents.registry import AgentSpec, Registry
from agent_todo_daemon.core.brief import render_brief
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.core.upkeep import settle
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.paths import make_folder
from agent_todo_daemon.workspace.encoding import to_bytes
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files
from agent_todo_daemon.workspace.store import TIMEOUT, Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from agent_todo_daemon.agents.locate import Locator

CACHE = f"{DATA_FOLDER}/cache.json"


class Agent:
    """`warn` hears of failures that leave a change in force. `patience` is for the lock.

    `locator` finds the other agents, which a directory from a workspace's cache does not list.
    """

    def __init__(
        self,
        registry: Registry,
        spec: AgentSpec,
        warn: Callable[[AgentTodoError], None],
        timeout: float = TIMEOUT,
        locator: Locator | None = None,
    ) -> None:
        self.registry = registry
        self.spec = spec
        self.workspace = spec.workspace
        self.policy = spec.policy
        self.files = Files(spec.workspace)
        self.store = Store(self.files, warn)
        self.warn = warn
        self.redrew_inbox = False
        self.timeout = timeout
        self._locator = locator

    @property
    def command(self) -> str:
        """The shell text that runs `agent-todo` on this queue from anywhere."""
        return shlex.join([*self.registry.program, "--workspace", self.workspace])

    def peer(self, agent_id: str) -> Agent:
        """Open another agent's queue. It is always named by an id, never by a path."""
        spec = self._everyone().find(agent_id, also=self.spec)
        if self._locator:
            return self._locator.agent_at(spec.workspace)
        return Agent(self.registry, spec, self.warn, self.timeout)

    def address(self) -> str:
        """Return the id by which others can reach this queue, or "" if there is none."""
        agent_id = self.spec.known_as()[0]
        with suppress(Refused):
            if self._everyone().find(agent_id).workspace == self.workspace:
                return agent_id
        return ""

    def _everyone(self) -> Registry:
        return self._locator.registry() if self._locator else self.registry

    def now(self) -> datetime:
        return self.policy.local(datetime.now(UTC))

    def create_workspace(self) -> None:
        make_folder(self.workspace)

    def brief(self, queue: Queue, language: str = "") -> str:
        language = language or self.policy.language
        return render_brief(queue, running_task(queue), self.command, self.policy, language)

    @contextmanager
    def edit(self, now: datetime) -> Iterator[Queue]:
        """Change the queue under its lock, then bring the inbox and the cache up to date."""
        with self.store.locked(self.timeout):
            with self.store.edit(self._redraw_inbox) as queue:
                settle(queue, self.policy, now)
                yield queue
                if queue.changed:
                    settle(queue, self.policy, now)
            with self.store.tolerating_failure():
                self.files.update(CACHE, self.registry.only(self.spec).encode())

    def _redraw_inbox(self, queue: Queue) -> None:
        with self.store.tolerating_failure():
            self.redrew_inbox |= self.files.update(self.policy.inbox, to_bytes(self.brief(queue)))
