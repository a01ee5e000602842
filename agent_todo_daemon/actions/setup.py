"""The steps of `agent-todo setup` and of its undoing. Only what is still to be done is a step."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from agent_todo_daemon.actions import skills
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.openclaw import LOCATION_VARIABLES, plugin_setup
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.paths import default_settings
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT, HeartbeatFile

# The gateway may have been started with others, and `chat-event` must see what the daemon sees.
_FOLDER_VARIABLES = ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME")
_OUR_VARIABLES = ("AGENT_TODO_CONFIG", "AGENT_TODO_SESSION", "AGENT_TODO_WORKSPACE", "TODO_DB")


@dataclass(frozen=True)
class Step:
    """One thing that `setup` does.

    `part` is "skills", "hook", "plugin", "heartbeat" or "service".
    """

    part: str
    description: Phrase
    do: Callable[[], object]


def plugin_files(loaded: LoadedConfig) -> dict[str, bytes]:
    registry = loaded.registry
    origin = registry.origin
    named = ["--config", origin.settings] if origin.settings != default_settings() else []
    variables = (
        dict.fromkeys(_OUR_VARIABLES, "")
        | {name: os.environ.get(name, "") for name in _FOLDER_VARIABLES}
        | {name: origin.variables.get(name, "") for name in LOCATION_VARIABLES}
    )
    return plugin_setup.plugin_files(
        {
            "command": [*registry.program, *named, "chat-event"],
            "variables": variables,
            "chats": Chats(origin.settings).folder,
        }
    )


def steps_to_set_up(loaded: LoadedConfig, agents: list[Agent]) -> Iterator[Step]:
    for agent in agents:
        if not skills.is_current(agent):
            what = Phrase("install the skills in {path}", path=agent.workspace)
            yield Step("skills", what, partial(skills.install, agent))
    yield from _hook_steps(loaded, agents)
    if not takes_plugin(loaded):
        return
    config, location, contents = loaded.config or Config(), loaded.location, plugin_files(loaded)
    if not plugin_setup.has_files(location, contents):
        what = Phrase("put the plugin into {path}", path=plugin_setup.plugin_folder(location))
        yield Step("plugin", what, partial(plugin_setup.write_files, location, contents))
    if not plugin_setup.is_configured(config, loaded.generation):
        what = Phrase(
            "switch the plugin on with `openclaw config set`, which lets it read the chats; "
            "OpenClaw then saves {path} without its comments, and keeps a backup beside it",
            path=location.config,
        )
        do = partial(plugin_setup.configure, loaded.openclaw, config, loaded.generation)
        yield Step("plugin", what, do)


def steps_to_undo(loaded: LoadedConfig, agents: list[Agent]) -> Iterator[Step]:
    config, folder = loaded.config or Config(), plugin_setup.plugin_folder(loaded.location)

    def remove_plugin() -> None:
        """One step, since the files must stay for as long as the config names them."""
        plugin_setup.unconfigure(loaded.openclaw, config)
        if os.path.lexists(folder):
            plugin_setup.remove_files(loaded.location)

    if plugin_setup.is_mentioned(config):
        what = Phrase(
            "take the plugin out of {path}, and remove {folder}",
            path=loaded.location.config,
            folder=folder,
        )
        yield Step("plugin", what, remove_plugin)
    elif os.path.lexists(folder):
        yield Step("plugin", Phrase("remove {path}", path=folder), remove_plugin)
    yield from _hook_steps(loaded, agents)
    for agent in agents:
        for path in skills.installed_in(agent.workspace):
            yield Step("skills", _setting_aside(path), partial(skills.set_aside, path))


def step_to_remove_blocks(agents: list[Agent]) -> Step:
    """A daemon that stops leaves its block in HEARTBEAT.md, so this is a step in any case."""

    def remove() -> None:
        for agent in agents:
            if (file := HeartbeatFile(agent.files)).blocks:
                file.write(file.without_block())

    return Step("heartbeat", Phrase("take our block out of each {name}", name=HEARTBEAT), remove)


def takes_plugin(loaded: LoadedConfig) -> bool:
    return loaded.has_openclaw and any(spec.openclaw for spec in loaded.registry.specs)


def _hook_steps(loaded: LoadedConfig, agents: list[Agent]) -> Iterator[Step]:
    for path in skills.old_hooks(loaded, [agent.workspace for agent in agents]):
        yield Step("hook", _setting_aside(path), partial(skills.set_aside, path))


def _setting_aside(path: str) -> Phrase:
    return Phrase("move {path} to the backups", path=path)
