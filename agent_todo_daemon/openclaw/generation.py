"""Telling the two generations of OpenClaw apart. The newer one began with 2026.8."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import lru_cache

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.openclaw import NEW, OLD
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.paths import fingerprint
from agent_todo_daemon.processes import Processes

_FIRST_NEW = (2026, 8)
_TIME_LIMIT = 10


def find_program(command: str, before_looking: Callable[[str], None]) -> str:
    """Return the program's path, or "". Unlike `shutil.which`, name each place that is tried."""
    for folder in os.get_exec_path():
        path = os.path.join(folder, command)
        if os.path.isabs(path):
            before_looking(path)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return ""


def generation_of(program: str, config: Config) -> str:
    """Ask the program. Without an answer, go by what the config shows."""
    if program and (answer := _ask(program, str(fingerprint(program)))):
        return answer
    if isinstance(dig(config.document, "agents", "entries"), dict):
        return NEW
    return generation_named(str(dig(config.document, "meta", "lastTouchedVersion"))) or OLD


def generation_named(version: str) -> str | None:
    match = re.search(r"\b(\d{4})\.(\d{1,2})\b", version)
    if not match:
        return None
    return NEW if (int(match[1]), int(match[2])) >= _FIRST_NEW else OLD


@lru_cache(maxsize=4)
def _ask(program: str, _fingerprint: str) -> str | None:
    try:
        return generation_named(Processes().run([program, "--version"], _TIME_LIMIT).out)
    except Refused:
        return None
