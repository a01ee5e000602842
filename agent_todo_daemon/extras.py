"""The command that installs a missing extra.

This project is on no package index, so its bare name would fetch nothing, or a stranger's code.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata, util
from urllib.parse import unquote, urlsplit

from agent_todo_daemon.errors import Refused

_DISTRIBUTION = "agent-todo-daemon"
# The file that each tool leaves in the environments that it manages.
_TOOLS = {"pipx_metadata.json": ["pipx"], "uv-receipt.toml": ["uv", "tool"]}
_EXTRA_REQUIREMENT = re.compile(r"""(?P<requirement>[^;]+);.*extra == ['"](?P<extra>[^'"]+)""")


@contextmanager
def needing_extra(extra: str) -> Iterator[None]:
    """Wrap the imports that work only with this extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] == __package__:
            raise
        try:
            command = install_command(extra, metadata.distribution(_DISTRIBUTION), sys.prefix)
        except metadata.PackageNotFoundError:  # Run from a clone that was never installed.
            clone = os.path.dirname(os.path.dirname(__file__))
            command = [sys.executable, "-m", "pip", "install", f"{clone}[{extra}]"]
        raise Refused(
            "This needs the '{extra}' extra, and its module {module} is not installed.",
            "Install it with: {command}",
            extra=extra,
            module=error.name,
            command=shlex.join(command),
        ) from None


def install_command(extra: str, installed: metadata.Distribution, prefix: str) -> list[str]:
    extras: dict[str, list[str]] = {}
    for found in filter(None, map(_EXTRA_REQUIREMENT.match, installed.requires or [])):
        extras.setdefault(found["extra"], []).append(found["requirement"].strip())
    # A tool rebuilds its environment from what it was asked for, so it must be the one to ask.
    for marker, tool in _TOOLS.items():
        if os.path.exists(os.path.join(prefix, marker)):
            kept = [name for name, needs in extras.items() if all(map(_is_installed, needs))]
            if source := _source(installed, ",".join(sorted({extra, *kept}))):
                return [*tool, "install", "--force", *source]
    if util.find_spec("pip"):
        return [sys.executable, "-m", "pip", "install", *extras[extra]]
    return ["uv", "pip", "install", "--python", sys.executable, *extras[extra]]


def _source(installed: metadata.Distribution, extras: str) -> list[str]:
    """Return the arguments that install from the same place again, if it is still there."""
    origin = json.loads(installed.read_text("direct_url.json") or "{}")
    if not (url := origin.get("url")):
        return []
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs.get('requested_revision') or vcs['commit_id']}"
    elif url.startswith("file:"):
        path = os.path.join(unquote(urlsplit(url).path), origin.get("subdirectory", ""))
        editable = ["--editable"] if origin.get("dir_info", {}).get("editable") else []
        path = path.rstrip("/")
        return [*editable, f"{path}[{extras}]"] if os.path.exists(path) else []
    folder = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return [f"{_DISTRIBUTION}[{extras}] @ {url}{folder}"]


def _is_installed(requirement: str) -> bool:
    return any(metadata.distributions(name=re.split(r"[^\w.-]", requirement)[0]))
