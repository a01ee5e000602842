"""Installing the skills and the capture hook into a workspace, and spotting old copies."""

from __future__ import annotations

import json
import os
import shlex
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from importlib.resources import files as package_files
from importlib.resources.abc import Traversable

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.openclaw.launcher import LAUNCHER_VARIABLE, SKILLS_FOLDER
from agent_todo_daemon.openclaw.roster import hook_workspace
from agent_todo_daemon.paths import MIB, default_settings, make_folder, own_program, real
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

SKILL = f"{SKILLS_FOLDER}/agent-todo"
FORUM_SKILL = f"{SKILLS_FOLDER}/agent-forum"
# Only in a workspace is a hook off until it is enabled. `hooks enable` sees the default agent's.
HOOK = "hooks/agent-todo-capture"

_BACKUPS = f"{DATA_FOLDER}/backups"


@dataclass(frozen=True)
class Installed:
    path: str
    is_changed: bool
    backup: str = ""


def install(agent: Agent, loaded: LoadedConfig) -> list[Installed]:
    folders = {SKILL: "skill", FORUM_SKILL: "forum-skill"}
    has_hook = agent.spec.openclaw and agent.spec.id == agent.registry.default_id
    if has_hook:
        folders[HOOK] = "capture-hook"
    with agent.store.locked():
        installed = [
            _install(agent.files, place, _rendered(agent, name), _BACKUPS)
            for place, name in folders.items()
        ]
    other = hook_workspace(loaded.config or Config(), loaded.location, loaded.generation)
    if has_hook and os.path.isabs(other) and real(other) != agent.workspace:
        make_folder(other)
        # That folder may be no agent's, and must not come to look like a queue's.
        backups = f"{DATA_FOLDER}-backups"
        installed.append(_install(Files(other), HOOK, _rendered(agent, folders[HOOK]), backups))
    return installed


def check_copy(root: str) -> list[AgentTodoError]:
    """Warn of a copy of agent-todo 1.2.1 in a workspace, or in OpenClaw's shared folder."""
    path = os.path.join(root, SKILL)
    script = b""
    with suppress(AgentTodoError):  # The skill's folder may be a link.
        script = Files(path).read("script.sh", MIB) or b""
    if not script or LAUNCHER_VARIABLE.encode() in script:
        return []
    return [
        Refused(
            "{path} is an old copy of agent-todo, which takes no lock and can lose tasks.",
            "`agent-todo install-skill --all` replaces those in workspaces. Move any other away.",
            path=path,
        )
    ]


def _install(files: Files, place: str, contents: dict[str, bytes], backups: str) -> Installed:
    is_link = os.path.islink(files.path(place))  # OpenClaw skips a linked skill.
    with suppress(AgentTodoError):
        if not is_link and all(files.holds(f"{place}/{n}", data) for n, data in contents.items()):
            return Installed(files.path(place), is_changed=False)
    # Made whole beside the queue first, so that a full disk leaves the old copy working.
    backup = f"{backups}/{os.path.basename(place)}-{datetime.now():%Y%m%dT%H%M%S.%f}"
    for name, data in contents.items():
        files.replace(f"{backup}.new/{name}", data, is_program=name.endswith(".sh"))
    if replaces := os.path.lexists(files.path(place)):
        files.move(place, backup)
    files.move(f"{backup}.new", place)
    return Installed(files.path(place), True, files.path(backup) if replaces else "")


def _rendered(agent: Agent, name: str) -> dict[str, bytes]:
    program, settings = agent.registry.program, agent.registry.origin.settings
    with_settings = program if settings == default_settings() else [*program, "--config", settings]
    forum = own_program("agent-forum", "agent_todo_daemon.cli.forum")
    blanks = {
        "@FORUM_PROGRAM@": shlex.join(forum),
        "@FORUM_COMMAND@": shlex.join([*forum, "--workspace", agent.workspace]),
        "@PROGRAM@": shlex.join(program),
        "@COMMAND@": agent.command,
        "@ARGUMENTS@": json.dumps(with_settings),
    }
    contents = {}
    for path, text in _texts(package_files("agent_todo_daemon.openclaw") / name).items():
        if blank := next((blank for blank in blanks if blank in text), None):
            text = text.replace(blank, blanks[blank])
        contents[path] = os.fsencode(text)
    return contents


def _texts(folder: Traversable) -> dict[str, str]:
    texts: dict[str, str] = {}
    for entry in folder.iterdir():
        if entry.is_dir():
            texts |= {f"{entry.name}/{path}": text for path, text in _texts(entry).items()}
        else:
            texts[entry.name] = entry.read_text(encoding="utf-8")
    return texts
