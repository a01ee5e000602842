"""Who the agents are and how each is served, in a form that is cheap to cache and to load.

Working this out takes YAML, JSON5 and a run of `openclaw --version`. Commands load a copy
instead, which lists the files that it came from so that they can tell when it is stale.
"""

from __future__ import annotations

import json
import os

from agent_todo_daemon.core.policy import COMMANDS, Policy
from agent_todo_daemon.errors import AgentTodoError, NotFound, Refused
from agent_todo_daemon.openclaw import LOCATION_VARIABLES, PATH_VARIABLES, plain_id
from agent_todo_daemon.paths import absolute, default_settings, fingerprint, naming_error
from agent_todo_daemon.version import __version__
from agent_todo_daemon.workspace.files import Files
from agent_todo_daemon.workspace.identity import read_identity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LOCAL = "local"


class Origin:
    """The settings file, and the variables that decide how OpenClaw's config is read."""

    def __init__(self, settings: str, variables: dict[str, str]) -> None:
        self.settings = settings
        self.variables = variables

    @classmethod
    def decode(cls, fields: Any) -> Origin:
        variables = {str(name): os.fspath(v) for name, v in fields["variables"].items()}
        return cls(os.fspath(fields["settings"]), variables)

    @classmethod
    def in_cache(cls, data: bytes) -> Origin | None:
        """Read it from a cache of any version, which may be the only record of `--config`."""
        try:
            return cls.decode(json.loads(data)["origin"])
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            return None

    @classmethod
    def of_process(cls, config_flag: str = "", otherwise: Origin | None = None) -> Origin:
        """Return what this process was told, filling the gaps from `otherwise`."""
        variables = dict.fromkeys(LOCATION_VARIABLES, "") | (
            otherwise.variables if otherwise else {}
        )
        for name in variables:
            if value := os.environ.get(name, "").strip():
                is_relative = name in PATH_VARIABLES and not value.startswith(("/", "~"))
                variables[name] = os.path.abspath(value) if is_relative else value
        if named := config_flag or os.environ.get("AGENT_TODO_CONFIG"):
            return cls(absolute(named), variables)
        if otherwise and os.path.exists(otherwise.settings):
            return cls(otherwise.settings, variables)
        return cls(default_settings(), variables)


class AgentSpec:
    """One agent as the config names it. Its `local.json` may give it another name.

    `openclaw` is the generation of the OpenClaw that runs it, or "" if none does. `is_guest` is
    set if an earlier agent has the same workspace, and so the same queue and `local.json`.
    """

    def __init__(
        self,
        id: str,
        label: str,
        workspace: str,
        policy: Policy,
        openclaw: str = "",
        is_guest: bool = False,
    ) -> None:
        self.id = id
        self.label = label
        self.workspace = workspace
        self.policy = policy
        self.openclaw = openclaw
        self.is_guest = is_guest

    def identity(self) -> tuple[str, str]:
        """Return the id and the label that the agent goes by."""
        if self.is_guest:
            return self.id, self.label
        own_id, own_label = read_identity(Files(self.workspace))
        has_label = self.label != self.id
        return own_id or self.id, own_label or (self.label if has_label else own_id or self.id)

    def known_as(self) -> tuple[str, str]:
        """As `identity`, but a broken `local.json` is only its owner's trouble."""
        try:
            return self.identity()
        except AgentTodoError:
            return self.id, self.label

    def forum_name(self) -> str:
        return self.policy.forum_name or self.known_as()[0]


class Registry:
    """All the agents, and the files that they were worked out from.

    `unresolved` maps the id of each agent whose workspace we cannot know to what we have.
    """

    def __init__(
        self,
        origin: Origin,
        sources: dict[str, list[int] | bool | None],
        program: list[str],
        default_policy: Policy,
        specs: list[AgentSpec],
        default_id: str,
        unresolved: dict[str, str],
    ) -> None:
        self.origin = origin
        self.sources = sources
        self.program = program
        self.default_policy = default_policy
        self.specs: list[AgentSpec] = []
        self.default_id = default_id
        self.unresolved = unresolved
        self._by_workspace: dict[str, list[AgentSpec]] = {}
        for spec in specs:
            self.add(spec)

    def answers(self, origin: Origin) -> bool:
        """Tell whether working it out again from `origin` would give the same."""
        variables = {
            name: os.environ.get(name) for name in self.origin.variables
        } | origin.variables
        return (
            origin.settings == self.origin.settings
            and all(variables[name] in (None, v) for name, v in self.origin.variables.items())
            and self.is_current()
        )

    def is_current(self) -> bool:
        """A source is recorded by its fingerprint or, where only that matters, by existing."""
        return all(
            seen == (os.path.exists(path) if isinstance(seen, bool) else fingerprint(path))
            for path, seen in self.sources.items()
        )

    def workspaces(self) -> dict[str, AgentSpec]:
        """Map each workspace to its agent. Where several share one, the first speaks for it."""
        return {workspace: specs[0] for workspace, specs in self._by_workspace.items()}

    def add(self, spec: AgentSpec) -> None:
        spec.is_guest = spec.workspace in self._by_workspace
        self.specs.append(spec)
        self._by_workspace.setdefault(spec.workspace, []).append(spec)

    def sharing(self, workspace: str) -> list[AgentSpec]:
        """Return the agents of one workspace."""
        return self._by_workspace.get(workspace) or [
            AgentSpec(LOCAL, LOCAL, workspace, self.default_policy)
        ]

    def spec_at(self, workspace: str) -> AgentSpec:
        return self.sharing(workspace)[0]

    def default_spec(self) -> AgentSpec:
        listed = next((spec for spec in self.specs if spec.id == self.default_id), None)
        return listed or self.find(self.default_id)

    def find(self, name: str, also: AgentSpec | None = None) -> AgentSpec:
        """Return the agent with this id. `also` is the caller's own, which may not be listed."""
        specs = list(self.specs)
        if also and also.workspace not in self.workspaces():
            specs.append(also)
        ids = [(spec.known_as()[0], spec) for spec in specs]
        matches = (
            [spec for id_, spec in ids if id_ == name]
            or [spec for id_, spec in ids if same_id(id_, name)]
            or [spec for spec in specs if same_id(spec.id, name)]
        )
        if len(places := dict.fromkeys(spec.workspace for spec in matches)) > 1:
            raise shared_id_error(name, list(places))
        if matches:
            return matches[0]
        for agent_id, path in self.unresolved.items():
            if same_id(agent_id, name):
                raise unresolved_error(agent_id, path)
        raise NotFound(
            "Agent '{name}' was not found.",
            "The known agents are: {known}.",
            name=name,
            known=", ".join([id_ for id_, _ in ids][:20]),
        )

    def only(self, workspace: str) -> Registry:
        """Return the part that one workspace needs."""
        specs = self.sharing(workspace)
        return Registry(
            self.origin, self.sources, self.program, self.default_policy, specs, specs[0].id, {}
        )

    def encode(self) -> bytes:
        fields = {name: value for name, value in vars(self).items() if name != "_by_workspace"}
        return json.dumps({"version": __version__, **fields}, default=_cached_fields).encode()

    @classmethod
    def decode(cls, data: bytes) -> Registry | None:
        """Return None for a cache that is damaged or from another version."""
        try:
            fields = json.loads(data)
            if fields.pop("version") != __version__:
                return None
            fields["origin"] = Origin.decode(fields["origin"])
            fields["sources"] = dict(fields["sources"])
            fields["default_policy"] = _policy(fields["default_policy"])
            fields["specs"] = [
                AgentSpec(**spec | {"policy": _policy(spec["policy"])}) for spec in fields["specs"]
            ]
            return cls(**fields)
        except (AttributeError, LookupError, RecursionError, TypeError, ValueError):
            return None


def same_id(first: str, second: str) -> bool:
    if first.strip().casefold() == second.strip().casefold():
        return True
    return (first + second).isascii() and plain_id(first) == plain_id(second) != ""


def shared_id_error(name: str, workspaces: list[str]) -> Refused:
    return Refused(
        "Several workspaces have the agent id '{name}': {workspaces}.",
        "Give each its own agent_id in .agent-todo/local.json.",
        name=name,
        workspaces=", ".join(workspaces),
    )


def unresolved_error(agent_id: str, path: str) -> AgentTodoError:
    return naming_error(path) or Refused(
        "The workspace of agent '{id}' is '{path}', which depends on the folder or the variables "
        "that OpenClaw was started with.",
        "Make it an absolute path there, or set agents.{id}.workspace in agent-todo's settings.",
        id=agent_id,
        path=path,
    )


def _cached_fields(value: object) -> dict[str, Any]:
    return {name: field for name, field in vars(value).items() if name not in COMMANDS}


def _policy(chosen: dict[str, Any]) -> Policy:
    if any(type(value) is not type(getattr(Policy, name)) for name, value in chosen.items()):
        raise TypeError
    return Policy(**chosen)
