"""Where OpenClaw keeps its state and its config."""

from __future__ import annotations

import io
import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.paths import MIB, read_user_file

_STATE = "OPENCLAW_STATE_DIR"
_CONFIG = "OPENCLAW_CONFIG_PATH"


@dataclass(frozen=True)
class Location:
    """The places of OpenClaw's files.

    `variables` is the environment as OpenClaw sees it, after any `--profile`.

    `env_files` hold more variables, and the first to set one counts. `newer_env_files` is the same
    list for OpenClaw 2026.8 and later.
    """

    home: str
    state: str
    config: str
    variables: Mapping[str, str]
    env_files: tuple[str, ...] = ()
    newer_env_files: tuple[str, ...] = ()

    def expand(self, path: str) -> str:
        return _expand(path, self.home)


def locate(
    environment: Mapping[str, str],
    profile: str = "",
    config: str = "",
    exists: Callable[[str], bool] = os.path.exists,
    generation: str = NEW,
    before_reading: Callable[[str], None] = lambda _: None,
) -> Location:
    """Look where OpenClaw would. `config` names the file outright."""
    variables = {name: value for name, value in environment.items() if value.strip()}
    user_home = variables.get("HOME") or os.path.expanduser("~")
    home = _expand(variables.get("OPENCLAW_HOME", "~"), user_home)
    if profile:
        variables["OPENCLAW_PROFILE"] = profile
        variables.setdefault(_STATE, profile_folder(home, profile))
    state = _state_folder(variables, home, exists)
    files = [os.path.join(state, ".env")]
    newer_files = list(files)
    if _STATE not in variables or state == os.path.join(home, ".openclaw"):
        newer_files.append(os.path.join(home, ".config", "openclaw", "gateway.env"))
    # These files may move the state folder and the config, unless `--profile` has fixed both.
    for path in () if profile else newer_files if generation == NEW else files:
        before_reading(path)
        with suppress(AgentTodoError):  # Reading the config reports it.
            found = read_env_file(path)
            variables = {name: found[name] for name in found.keys() & {_STATE, _CONFIG}} | variables
    state = _state_folder(variables, home, exists)
    if named := config or variables.get(_CONFIG):
        config = _expand(named, home)
    else:
        config = _first_that(exists, state, "openclaw.json", "clawdbot.json")
    files.append(os.path.join(state, ".env"))
    newer_files.append(
        os.path.join(state if _STATE in variables else os.path.dirname(config), ".env")
    )
    return Location(home, state, config, variables, _once(files), _once(newer_files))


def read_env_file(path: str) -> dict[str, str]:
    data = read_user_file(path, 2 * MIB)
    if not data:
        return {}
    from dotenv.parser import parse_stream  # `dotenv_values` logs each line that it skips.

    text = data.decode("utf-8-sig", errors="replace").replace("\0", "")
    lines = parse_stream(io.StringIO(text))
    return {line.key: line.value for line in lines if line.key and line.value}


def profile_folder(home: str, profile: str) -> str:
    return os.path.join(home, f".openclaw{profile_suffix(profile)}")


def profile_suffix(profile: str) -> str:
    profile = profile.strip()
    return "" if profile.lower() in ("", "default") else f"-{profile}"


def _state_folder(variables: Mapping[str, str], home: str, exists: Callable[[str], bool]) -> str:
    if _STATE in variables:
        return _expand(variables[_STATE], home)
    # Installations from before the project was renamed still use its old name.
    return _first_that(exists, home, ".openclaw", ".clawdbot")


def _once(paths: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(paths))


def _expand(path: str, home: str) -> str:
    path = path.strip()
    return os.path.normpath(home + path[1:] if path == "~" or path.startswith("~/") else path)


def _first_that(exists: Callable[[str], bool], folder: str, *names: str) -> str:
    paths = [os.path.join(folder, name) for name in names]
    return next(filter(exists, paths), paths[0])
