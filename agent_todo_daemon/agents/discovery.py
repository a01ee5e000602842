"""Working out the agents from our settings and OpenClaw's config."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace

from agent_todo_daemon.agents.registry import LOCAL, AgentSpec, Origin, Registry, same_id
from agent_todo_daemon.errors import AgentTodoError, BadFile, Refused
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.config import Config, dig, read_config
from agent_todo_daemon.openclaw.generation import generation_of
from agent_todo_daemon.openclaw.location import Location, locate
from agent_todo_daemon.openclaw.program import OpenClaw
from agent_todo_daemon.openclaw.roster import RosterAgent, read_roster, shared_workspace
from agent_todo_daemon.paths import (
    default_settings,
    fingerprint,
    local_workspace,
    naming_error,
    own_program,
    real,
)
from agent_todo_daemon.processes import find_program
from agent_todo_daemon.settings import Settings, load_settings, values
from agent_todo_daemon.workspace.files import TASKS


@dataclass(frozen=True)
class LoadedConfig:
    """Our settings and OpenClaw's config as they were read, and the agents that they name.

    `faults` are the files that could not be read. `config` is None if it never could be.
    """

    registry: Registry
    settings: Settings
    location: Location
    config: Config | None
    config_files: list[str]
    openclaw: OpenClaw
    has_openclaw: bool
    generation: str
    faults: list[AgentTodoError]

    def runtime_for(self, spec: AgentSpec) -> str:
        """Return "openclaw", "run", "off", or "command" for a `wake` command."""
        if spec.policy.run_command and spec.policy.wake != "off":
            return "run"
        if spec.policy.wake != "auto":
            return spec.policy.wake
        return "openclaw" if spec.openclaw and self.has_openclaw else "off"

    def has_runs(self, spec: AgentSpec) -> bool:
        """Tell whether the daemon starts this agent's turns itself, and watches them."""
        return self.runtime_for(spec) in ("openclaw", "run")

    def unknown_names(self) -> list[AgentTodoError]:
        """Name the agents and the time zone that do not exist, which is most often a typo."""
        known = [spec.id for spec in self.registry.specs] + list(self.registry.unresolved)
        unknown: list[AgentTodoError] = [
            BadFile(
                "{path}, agents.{name}: there is no such agent.",
                "Give it a workspace, or use one of these ids: {known}.",
                path=self.registry.origin.settings,
                name=name,
                known=", ".join(known[:20]),
            )
            for name in self.settings.agents
            if self.config and name not in known and not _entry_for(name, known)
        ]
        try:
            _openclaws_zone(self.settings, self.config or Config())
        except Refused as error:
            unknown.append(
                BadFile(
                    "{path}, agents.defaults.userTimezone: {cause}",
                    "{remedy} Until then, the system's zone is used.",
                    path=self.location.config,
                    cause=error.cause,
                    remedy=error.remedy,
                )
            )
        return unknown


def load_config(
    origin: Origin,
    spare_settings: Settings | None = None,
    spare_config: Config | None = None,
    needs_secrets: bool = False,
) -> LoadedConfig:
    """A spare stands in for a file that cannot be read. Bad settings with no spare raise.

    With `needs_secrets`, a `${NAME}` that cannot be filled in makes the settings bad.
    """
    sources = _Sources()
    faults: list[AgentTodoError] = []
    sources.reading(origin.settings)
    try:
        settings = load_settings(
            origin.settings,
            must_exist=origin.settings != default_settings(),
            may_be_empty=spare_settings in (None, Settings()),
            before_reading=sources.reading,
        )
        if needs_secrets:
            settings.require_secrets()
    except AgentTodoError as error:
        if spare_settings is None:
            raise
        settings = spare_settings
        faults.append(error)
    environment = dict(os.environ) | {name: v for name, v in origin.variables.items() if v}
    named = settings.openclaw_config or environment.get("OPENCLAW_CONFIG", "")
    openclaw_program = find_program(settings.openclaw_command)
    likely = generation_of(openclaw_program, Config()) if openclaw_program else NEW
    location = locate(
        environment, settings.openclaw_profile, named, sources.exists, likely, sources.reading
    )
    config: Config | None
    try:
        config = read_config(location, sources.reading)
    except AgentTodoError as error:
        config = spare_config
        faults.append(error)
    config_files = [path for path, seen in sources.seen.items() if not isinstance(seen, bool)]

    openclaw_program = find_program(settings.openclaw_command, sources.reading)
    generation = generation_of(openclaw_program, config or Config())
    config = config and config.as_read_by(generation)
    program = own_program()
    sources.exists(program[0])
    zoned = _with_openclaws_zone(settings, config or Config())
    registry = Registry(origin, sources.seen, program, zoned.policy_for(None), [], "", {})
    _enrol(registry, zoned, _roster(config, location, generation, sources), generation)
    _enrol_unlisted(registry, zoned, config, location, sources)
    if config:
        used = {name: environment.get(name, "") for name in sorted(config.variables_used)}
        registry.origin = Origin(origin.settings, origin.variables | used)
    openclaw = OpenClaw(
        openclaw_program or settings.openclaw_command,
        environment,
        settings.openclaw_profile,
        location.config if named else "",
    )
    return LoadedConfig(
        registry,
        settings,
        location,
        config,
        config_files,
        openclaw,
        bool(openclaw_program),
        generation,
        faults,
    )


class _Sources:
    """The files that a config depends on. Each is noted before it is read, so no change is lost."""

    def __init__(self) -> None:
        self.seen: dict[str, list[int] | bool | None] = {}

    def reading(self, path: str) -> None:
        if isinstance(self.seen.get(path, False), bool):
            self.seen[path] = fingerprint(path)

    def exists(self, path: str) -> bool:
        return bool(self.seen.setdefault(path, os.path.exists(path)))


def _with_openclaws_zone(settings: Settings, config: Config) -> Settings:
    """Agents name times in OpenClaw's `userTimezone`, so it comes before the system's zone."""
    with suppress(Refused):
        if zone := _openclaws_zone(settings, config):
            return replace(settings, defaults=settings.defaults | {"timezone": zone})
    return settings


def _openclaws_zone(settings: Settings, config: Config) -> str:
    """Return "" if OpenClaw names none, or if the settings do."""
    typed = config.text(dig(config.document, "agents", "defaults", "userTimezone"))
    return values.timezone(typed) if typed and "timezone" not in settings.defaults else ""


def _roster(
    config: Config | None, location: Location, generation: str, sources: _Sources
) -> list[RosterAgent]:
    """Return OpenClaw's agents, or none where there is no sign of it."""
    if config is None:
        return []
    roster = read_roster(config, location, generation)
    return roster if config.exists or sources.exists(roster[0].workspace) else []


def _enrol(
    registry: Registry, settings: Settings, roster: list[RosterAgent], generation: str
) -> None:
    """Add OpenClaw's agents, then those that only our settings name."""
    others = dict(settings.workspaces)
    for agent in roster:
        entry = agent.id if agent.id in settings.agents else _entry_for(agent.id, settings.agents)
        workspace = others.pop(entry or "", "")
        policy = settings.policy_for(entry)
        if workspace or _is_knowable(agent.workspace):
            place = real(workspace or agent.workspace)
            registry.add(AgentSpec(agent.id, agent.label, place, policy, generation))
        else:
            registry.unresolved[agent.id] = agent.workspace
        if agent.is_default:
            registry.default_id = agent.id
    for name, workspace in others.items():
        registry.add(AgentSpec(name, name, real(workspace), settings.policy_for(name)))
        registry.default_id = registry.default_id or name


def _enrol_unlisted(
    registry: Registry,
    settings: Settings,
    config: Config | None,
    location: Location,
    sources: _Sources,
) -> None:
    """Add `local` where there is no agent, and keep serving queues that no agent has now."""
    places = []
    if config and not registry.default_id:
        registry.default_id = LOCAL
        places.append(local_workspace())
    else:
        # agent-todo 1.2.1 used agents.defaults.workspace even when no agent did.
        for place in (local_workspace(), shared_workspace(config or Config(), location)):
            is_new = _is_knowable(place) and real(place) not in registry.workspaces()
            if is_new and sources.exists(os.path.join(place, TASKS)):
                places.append(real(place))
    policy = settings.policy_for(_entry_for(LOCAL, settings.agents))
    for place in places:
        registry.add(AgentSpec(LOCAL, LOCAL, place, policy))


def _is_knowable(path: str) -> bool:
    return os.path.isabs(path) and "${" not in path and not naming_error(path)


def _entry_for(agent_id: str, names: Iterable[str]) -> str | None:
    return next((name for name in names if same_id(name, agent_id)), None)
