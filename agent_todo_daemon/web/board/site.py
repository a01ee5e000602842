"""What the board's pages know of the daemon that serves them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from agent_todo_daemon.core.wakes import WakeLog
from agent_todo_daemon.errors import NotFound
from agent_todo_daemon.openclaw import plain_id
from agent_todo_daemon.paths import file_name_for
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.directory import Directory, Member
from agent_todo_daemon.queue.overview import AgentState, state_of
from agent_todo_daemon.web.metrics import Metrics

_PATIENCE = 5.0


class Site:
    """`version` grows whenever a page may have changed. An agent's slug names it in addresses."""

    def __init__(self, loop_answers: Callable[[], bool]) -> None:
        self.loop_answers = loop_answers
        self.metrics = Metrics()
        self.version = 0
        self.is_stopping = False

    def follow(self, directory: Directory, wakes: Mapping[str, WakeLog]) -> None:
        members: dict[str, Member] = {}
        for workspace, member in directory.workspaces().items():
            slug = plain_id(member.id)
            members[slug if slug and slug not in members else file_name_for(workspace)] = member
        self.directory, self._members, self._wakes = directory, members, wakes
        self.metrics.keep_only(wakes)
        self.version += 1

    def agent(self, slug: str) -> Agent:
        if not (member := self._members.get(slug)):
            raise NotFound("Agent '{name}' was not found.", name=slug)
        # The daemon's next pass meets whatever this would warn of, and reports it.
        return Agent(self.directory, member, lambda _: None, _PATIENCE)

    def state(self, slug: str) -> AgentState:
        agent = self.agent(slug)
        return state_of(agent, self._wakes.get(agent.workspace) or WakeLog())

    def states(self) -> dict[str, AgentState]:
        return {slug: self.state(slug) for slug in self._members}
