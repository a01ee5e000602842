"""Telling the two generations of OpenClaw apart. The newer one began with 2026.8."""

from __future__ import annotations

import re
from functools import lru_cache

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.openclaw import NEW, OLD
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.paths import fingerprint
from agent_todo_daemon.processes import Processes

Version = tuple[int, ...]

_FIRST_NEW = (2026, 8)
_TIME_LIMIT = 10


def generation_of(program: str, config: Config) -> str:
    """Ask the program. Without an answer, go by what the config shows."""
    has_entries = isinstance(dig(config.document, "agents", "entries"), dict)
    if has_entries and not _version_by(program):
        return NEW
    return NEW if version_of(program, config) >= _FIRST_NEW else OLD


def version_of(program: str, config: Config) -> Version:
    """Return the year, month and patch, or () if nothing shows them."""
    last_writer = str(dig(config.document, "meta", "lastTouchedVersion"))
    return _version_by(program) or _version_in(last_writer)


def generation_named(version: str) -> str | None:
    if not (numbers := _version_in(version)):
        return None
    return NEW if numbers >= _FIRST_NEW else OLD


def _version_in(text: str) -> Version:
    match = re.search(r"\b(\d{4})\.(\d{1,2})\b(?:\.(\d{1,4}))?", text)
    return tuple(map(int, match.groups("0"))) if match else ()


def _version_by(program: str) -> Version:
    return _ask(program, str(fingerprint(program))) if program else ()


@lru_cache(maxsize=4)
def _ask(program: str, _fingerprint: str) -> Version:
    try:
        return _version_in(Processes().run([program, "--version"], _TIME_LIMIT).out)
    except Refused:
        return ()
