"""What the board's pages know of the daemon that serves them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from urllib.parse import quote

from starlette.requests import Request

from agent_todo_daemon.actions.overview import AgentOverview, overview_of
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec, Registry
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.errors import AgentTodoError, NotFound
from agent_todo_daemon.openclaw import plain_id
from agent_todo_daemon.paths import file_name_for
from agent_todo_daemon.web.metrics import Metrics

_LOCK_TIMEOUT = 5.0


class Site:
    """What the board's pages know of the daemon.

    `version` grows whenever a page may have changed. An agent's slug names it in addresses.
    """

    def __init__(self, loop_answers: Callable[[], bool]) -> None:
        self.loop_answers = loop_answers
        self.metrics = Metrics()
        self.version = 0
        self.is_stopping = False

    def follow(self, registry: Registry, states: Mapping[str, AgentState]) -> None:
        specs: dict[str, AgentSpec] = {}
        for workspace, spec in registry.workspaces().items():
            slug = plain_id(spec.id)
            specs[slug if slug and slug not in specs else file_name_for(workspace)] = spec
        self.registry, self.specs, self._states = registry, specs, states
        self._slugs = {spec.workspace: slug for slug, spec in specs.items()}
        self.metrics.keep_only(states)
        self.version += 1

    def agent(self, slug: str, warn: Callable[[AgentTodoError], None] = lambda _: None) -> Agent:
        """Warnings may be dropped, since the daemon's next pass meets and reports their causes."""
        if not (spec := self.specs.get(slug)):
            raise NotFound("Agent '{name}' was not found.", name=slug)
        return Agent(self.registry, spec, warn, _LOCK_TIMEOUT)

    def overview(self, agent: Agent) -> AgentOverview:
        return overview_of(agent, self._states.get(agent.workspace))

    def address(self, agent: Agent, task_id: str = "") -> str:
        """Return the path of an agent's page, or of one of its tasks'."""
        page = f"/agents/{self._slugs.get(agent.workspace, '')}"
        return f"{page}/tasks/{quote(task_id, safe='')}" if task_id else page


def site_of(request: Request) -> Site:
    site: Site = request.app.state.site
    return site
