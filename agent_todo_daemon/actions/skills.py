"""Putting the skills into a workspace and taking them out, and spotting what is outdated."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files as package_files
from importlib.resources.abc import Traversable

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.openclaw.config import Config
from agent_todo_daemon.openclaw.launcher import LAUNCHER_VARIABLE, SKILLS_FOLDER
from agent_todo_daemon.openclaw.roster import hook_workspace
from agent_todo_daemon.paths import MIB, own_program, real, time_stamp
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

SKILL = f"{SKILLS_FOLDER}/agent-todo"
FORUM_SKILL = f"{SKILLS_FOLDER}/agent-forum"

_FOLDERS = {SKILL: "skill", FORUM_SKILL: "forum-skill"}
_OLD_HOOK = "hooks/agent-todo-capture"  # What captured promises before the plugin did.
_BACKUPS = f"{DATA_FOLDER}/backups"


@dataclass(frozen=True)
class Installed:
    """What installing one skill did. `backup` is where the copy that it replaced went."""

    path: str
    is_changed: bool
    backup: str = ""


def install(agent: Agent) -> list[Installed]:
    with agent.store.locked():
        return [_install(agent.files, place, _rendered(agent, n)) for place, n in _FOLDERS.items()]


def is_current(agent: Agent) -> bool:
    return all(_holds(agent.files, place, _rendered(agent, n)) for place, n in _FOLDERS.items())


def installed_in(workspace: str) -> list[str]:
    """Return the folders of our skills. Those of the tools that we replace are not among them."""
    marks = {SKILL: LAUNCHER_VARIABLE.encode(), FORUM_SKILL: b"agent-todo install-skill"}
    paths = {os.path.join(workspace, place): mark for place, mark in marks.items()}
    return [path for path, mark in paths.items() if mark in _script_in(path)]


def old_hooks(loaded: LoadedConfig, workspaces: Iterable[str]) -> list[str]:
    """Return the copies of the capture hook, here and wherever else OpenClaw loads hooks from."""
    other = hook_workspace(loaded.config or Config(), loaded.location, loaded.generation)
    roots = [
        real(root) for root in (*workspaces, other, loaded.location.state) if os.path.isabs(root)
    ]
    paths = dict.fromkeys(os.path.join(root, _OLD_HOOK) for root in roots)
    return list(filter(os.path.lexists, paths))


def set_aside(path: str) -> str:
    """Move a skill or a hook to where OpenClaw does not look, and return where that is."""
    root = os.path.dirname(os.path.dirname(path))
    # That folder may be no agent's, and must not come to look like a queue's.
    has_queue = os.path.isdir(os.path.join(root, DATA_FOLDER))
    backup = _backup_name(path, _BACKUPS if has_queue else f"{DATA_FOLDER}-backups")
    Files(root).move(os.path.relpath(path, root), backup)
    return os.path.join(root, backup)


def check_copy(root: str) -> list[AgentTodoError]:
    """Warn of a copy of agent-todo 1.2.1 in a workspace, or in OpenClaw's shared folder."""
    path = os.path.join(root, SKILL)
    script = _script_in(path)
    if not script or LAUNCHER_VARIABLE.encode() in script:
        return []
    return [
        Refused(
            "{path} is an old copy of agent-todo, which takes no lock and can lose tasks.",
            "`agent-todo install-skill --all` replaces those in workspaces. Move any other away.",
            path=path,
        )
    ]


def _script_in(skill: str) -> bytes:
    with suppress(AgentTodoError):  # The skill's folder may be a link.
        return Files(skill).read("script.sh", MIB) or b""
    return b""


def _backup_name(place: str, folder: str = _BACKUPS) -> str:
    return f"{folder}/{os.path.basename(place)}-{time_stamp()}"


def _holds(files: Files, place: str, contents: dict[str, bytes]) -> bool:
    is_link = os.path.islink(files.path(place))  # OpenClaw skips a linked skill.
    with suppress(AgentTodoError):
        return not is_link and all(files.holds(f"{place}/{n}", d) for n, d in contents.items())
    return False


def _install(files: Files, place: str, contents: dict[str, bytes]) -> Installed:
    if _holds(files, place, contents):
        return Installed(files.path(place), is_changed=False)
    # Made whole beside the queue first, so that a full disk leaves the old copy working.
    backup = _backup_name(place)
    for name, data in contents.items():
        files.replace(f"{backup}.new/{name}", data, is_program=name.endswith(".sh"))
    if replaces := os.path.lexists(files.path(place)):
        files.move(place, backup)
    files.move(f"{backup}.new", place)
    return Installed(files.path(place), True, files.path(backup) if replaces else "")


def _rendered(agent: Agent, name: str) -> dict[str, bytes]:
    forum = own_program("agent-forum", "agent_todo_daemon.cli.forum")
    blanks = {
        "@FORUM_PROGRAM@": shlex.join(forum),
        "@FORUM_COMMAND@": shlex.join([*forum, "--workspace", agent.workspace]),
        "@PROGRAM@": shlex.join(agent.registry.program),
        "@COMMAND@": agent.command,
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
