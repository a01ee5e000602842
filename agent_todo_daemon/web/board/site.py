"""What the board's pages know of the daemon that serves them."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from agent_todo_daemon.actions.overview import AgentOverview, overview_of
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec, Registry
from agent_todo_daemon.core.wakes import WakeLog
from agent_todo_daemon.errors import NotFound
from agent_todo_daemon.openclaw import plain_id
from agent_todo_daemon.paths import file_name_for
from agent_todo_daemon.web.metrics import Metrics

_PATIENCE = 5.0


class Site:
    """`version` grows whenever a page may have changed. An agent's slug names it in addresses."""

    def __init__(self, loop_answers: Callable[[], bool]) -> None:
        self.loop_answers = loop_answers
        self.metrics = Metrics()
        self.version = 0
        self.is_stopping = False

    def follow(self, registry: Registry, wakes: Mapping[str, WakeLog]) -> None:
        specs: dict[str, AgentSpec] = {}
        for workspace, spec in registry.workspaces().items():
            slug = plain_id(spec.id)
            specs[slug if slug and slug not in specs else file_name_for(workspace)] = spec
        self.registry, self._specs, self._wakes = registry, specs, wakes
        self.metrics.keep_only(wakes)
        self.version += 1

    def agent(self, slug: str) -> Agent:
        if not (spec := self._specs.get(slug)):
            raise NotFound("Agent '{name}' was not found.", name=slug)
        # The daemon's next pass meets whatever this would warn of, and reports it.
        return Agent(self.registry, spec, lambda _: None, _PATIENCE)

    def state(self, slug: str) -> AgentOverview:
        agent = self.agent(slug)
        return overview_of(agent, self._wakes.get(agent.workspace) or WakeLog())

    def states(self) -> dict[str, AgentOverview]:
        return {slug: self.state(slug) for slug in self._specs}
