"""Where OpenClaw keeps its state and its config."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """`variables` is the environment as OpenClaw sees it, after any `--profile`."""

    home: str
    state: str
    config: str
    variables: Mapping[str, str]

    def expand(self, path: str) -> str:
        return _expand(path, self.home)


def locate(
    environment: Mapping[str, str],
    profile: str = "",
    config: str = "",
    exists: Callable[[str], bool] = os.path.exists,
) -> Location:
    """Look where OpenClaw would. `config` names the file outright."""
    variables = {name: value for name, value in environment.items() if value.strip()}
    user_home = variables.get("HOME") or os.path.expanduser("~")
    home = _expand(variables.get("OPENCLAW_HOME", "~"), user_home)
    if profile:
        variables["OPENCLAW_PROFILE"] = profile
        variables.setdefault("OPENCLAW_STATE_DIR", profile_folder(home, profile))
    # Installations from before the project was renamed still use its old name.
    if "OPENCLAW_STATE_DIR" in variables:
        state = _expand(variables["OPENCLAW_STATE_DIR"], home)
    else:
        state = _first_that(exists, home, ".openclaw", ".clawdbot")
    if named := config or variables.get("OPENCLAW_CONFIG_PATH"):
        config = _expand(named, home)
    else:
        config = _first_that(exists, state, "openclaw.json", "clawdbot.json")
    return Location(home, state, config, variables)


def profile_folder(home: str, profile: str) -> str:
    return os.path.join(home, f".openclaw{profile_suffix(profile)}")


def profile_suffix(profile: str) -> str:
    profile = profile.strip()
    return "" if profile.lower() in ("", "default") else f"-{profile}"


def _expand(path: str, home: str) -> str:
    path = path.strip()
    return os.path.normpath(home + path[1:] if path == "~" or path.startswith("~/") else path)


def _first_that(exists: Callable[[str], bool], folder: str, *names: str) -> str:
    paths = [os.path.join(folder, name) for name in names]
    return next(filter(exists, paths), paths[0])
