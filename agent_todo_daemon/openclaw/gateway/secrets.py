"""Reading a credential that OpenClaw's config gives as text, or as a reference to a secret."""

from __future__ import annotations

import json
import os
import re
from typing import Any

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.location import Location
from agent_todo_daemon.paths import MIB, read_user_file

_SHORTHAND = re.compile(r"\$([A-Z][A-Z0-9_]*)")
_UNFILLED = re.compile(r"\$\{[A-Z_][A-Z0-9_]*\}")


def read_secret(value: object, config: Config, location: Location) -> str | None:
    """Return "" if none is set, and None if one is set that only OpenClaw itself can read."""
    if not isinstance(value, dict):
        text = config.text(value)
        if short := _SHORTHAND.fullmatch(text):
            return config.variables.get(short[1], "").strip() or None
        return None if _UNFILLED.search(text) else text
    source, name = value.get("source"), str(value.get("id"))
    secrets = dig(config.document, "secrets")
    alias = value.get("provider") or dig(secrets, "defaults", str(source)) or "default"
    provider = dig(secrets, "providers", str(alias))
    if dig(provider, "source") != source:
        provider = None
    found = None
    if source == "env":
        allowed = dig(provider, "allowlist")
        if not isinstance(allowed, list) or name in allowed:
            found = config.variables.get(name)
    elif source == "file" and provider:
        path = location.expand(config.text(provider.get("path")))
        found = _from_file(path, name, provider.get("mode") == "singleValue")
    return (found.strip() or None) if isinstance(found, str) else None


def _from_file(path: str, pointer: str, is_single_value: bool) -> Any:
    try:
        # OpenClaw refuses a link, and a file that others can read. Its program will say so.
        if os.lstat(path).st_mode & 0o077 or not os.path.isfile(path):
            return None
        text = (read_user_file(path, MIB) or b"").decode("utf-8-sig")
        if is_single_value:
            return text
        found = json.loads(text)
        for part in pointer.split("/")[1:]:
            key = part.replace("~1", "/").replace("~0", "~")
            found = found[int(key)] if isinstance(found, list) else dig(found, key)
    except (OSError, ValueError, IndexError, RecursionError, AgentTodoError):
        return None
    return found
