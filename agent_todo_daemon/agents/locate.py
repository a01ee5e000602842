"""Which workspace a command means, and the caches that make finding out cheap."""

from __future__ import annotations

import os
from contextlib import suppress

from agent_todo_daemon.agents.agent import CACHE, Agent
from agent_todo_daemon.agents.registry import AgentSpec, Origin, Registry
from agent_todo_daemon.errors import AgentTodoError, Refused, WrongUsage
from agent_todo_daemon.openclaw import LOCATION_VARIABLES
from agent_todo_daemon.openclaw.launcher import workspace_of_skill
from agent_todo_daemon.paths import MIB, cache_folder, file_name_for, is_within, make_folder, real
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_LARGEST_CACHE = 16 * MIB


class Locator:
    """One command's view of the agents. The arguments are its flags, empty where not given."""

    def __init__(
        self,
        warn: Callable[[AgentTodoError], None],
        workspace: str = "",
        agent_id: str = "",
        config: str = "",
    ) -> None:
        if workspace and agent_id:
            raise WrongUsage("--workspace and --agent were both given.", "Use one of them.")
        self._warn = warn
        self._agent_id = agent_id
        self._config = config
        self.is_narrowed = bool(workspace or agent_id)
        self._named = _named_workspace(workspace)
        self._folders = [] if self._named else _folders_up_to_a_queue()
        self.nearest = self._named or _queue_at_end_of(self._folders)
        self._registry: Registry | None = None

    def origin(self) -> Origin:
        """The settings in force: the command's own, else those that its workspace last had."""
        return self._origin_at(self.nearest, _read(Files(self.nearest), CACHE))

    def registry(self) -> Registry:
        self._registry = self._registry or self._load(self.origin())
        return self._registry

    def agent(self) -> Agent:
        if self._agent_id:
            spec = self.registry().find(self._agent_id)
            return self.agent_at(spec.workspace, spec.id)
        return self.agent_at(self.workspace(self.registry), os.environ.get("AGENT_TODO_AGENT", ""))

    def specs_in_view(self) -> list[AgentSpec]:
        """Return one agent for each queue that a command about the fleet covers."""
        registry = self.registry()
        if self.is_narrowed:
            return [registry.spec_at(self.workspace(lambda: registry))]
        known = registry.workspaces()
        is_stray = self.nearest and self.nearest not in known
        return [*known.values(), *([registry.spec_at(self.nearest)] if is_stray else [])]

    def workspace(self, registry: Callable[[], Registry]) -> str:
        """`registry` is called only if the answer depends on it."""
        if self._agent_id:
            return registry().find(self._agent_id).workspace
        if self._named or self._folders == [self.nearest]:
            return self.nearest
        known = registry().workspaces()
        nearer = next((folder for folder in self._folders if folder in known), self.nearest)
        return nearer or registry().default_spec().workspace

    def agent_at(self, workspace: str, agent_id: str = "") -> Agent:
        """`agent_id` picks among agents that share the workspace."""
        data = _read(Files(workspace), CACHE)
        cached = Registry.decode(data)
        if cached and workspace not in cached.workspaces():
            cached, data = None, b""  # The folder was moved or copied.
        if cached and cached.answers(Origin.of_process(self._config, cached.origin)):
            registry = cached
        elif Origin.in_cache(data):
            registry = self._load(self._origin_at(workspace, data), last_good=cached)
        else:
            registry = self.registry()
        specs = registry.sharing(workspace)
        spec = next((spec for spec in specs if spec.id == agent_id), specs[0])
        return Agent(registry, spec, self._warn, everyone=self.registry, open_at=self.agent_at)

    def _origin_at(self, workspace: str, cache: bytes) -> Origin:
        # Settings name programs to run, so those that the agent itself could write are not taken.
        if (origin := Origin.in_cache(cache)) and not is_within(real(origin.settings), workspace):
            return Origin.of_process(self._config, origin)
        return Origin.of_process(self._config)

    def _load(self, origin: Origin, last_good: Registry | None = None) -> Registry:
        cached = Registry.decode(_read(Files(cache_folder()), _cache_name(origin)))
        if cached and cached.answers(origin):
            return cached
        from agent_todo_daemon.agents.discovery import load_config

        try:
            loaded = load_config(origin)
            if loaded.faults:
                raise loaded.faults[0]
        except AgentTodoError as error:
            last_good = last_good or cached
            if last_good is None or last_good.origin.settings != origin.settings:
                raise
            self._warn(last_good_stays(error))
            return last_good
        remember(loaded.registry)
        return loaded.registry


def remember(registry: Registry) -> None:
    """Cache all agents for this user's commands. They work without it, only more slowly."""
    with suppress(AgentTodoError):
        make_folder(cache_folder())
        Files(cache_folder()).update(_cache_name(registry.origin), registry.encode())


def workspace_around() -> str:
    """Return the nearest folder with a queue, from the current one up, or ""."""
    return _queue_at_end_of(_folders_up_to_a_queue())


def last_good_stays(error: AgentTodoError) -> AgentTodoError:
    return Refused(
        "{cause}",
        "{remedy} Until then the last good version stays in force.",
        cause=error.cause,
        remedy=error.remedy,
    )


def _named_workspace(flag: str) -> str:
    if named := flag or os.environ.get("AGENT_TODO_WORKSPACE"):
        return real(named)
    if database := os.environ.get("TODO_DB"):
        return os.path.dirname(real(database))
    return real(around_skill) if (around_skill := workspace_of_skill()) else ""


def _folders_up_to_a_queue() -> list[str]:
    """Return the current folder and those above it, as far as the first that has a queue."""
    try:
        folders = [os.getcwd()]
    except OSError:
        return []
    while folders[-1] != "/" and not _has_queue_folder(folders[-1]):
        folders.append(os.path.dirname(folders[-1]))
    return folders


def _queue_at_end_of(folders: list[str]) -> str:
    return next(filter(_has_queue_folder, folders[-1:]), "")


def _has_queue_folder(folder: str) -> bool:
    return os.path.isdir(os.path.join(folder, DATA_FOLDER))


def _cache_name(origin: Origin) -> str:
    key = [origin.settings, *(origin.variables.get(name) for name in LOCATION_VARIABLES)]
    return f"agents-{file_name_for(repr(key))}.json"


def _read(files: Files, name: str) -> bytes:
    with suppress(AgentTodoError):
        return (files.root and files.read(name, _LARGEST_CACHE)) or b""
    return b""
