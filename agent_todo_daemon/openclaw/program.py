"""The `openclaw` program, through which we reach the gateway. A run takes seconds."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.processes import Exit, Processes

TIME_LIMIT = 60


@dataclass(frozen=True)
class OpenClaw:
    """The `openclaw` program, and how to run it.

    `config` is given only where it is not the file that OpenClaw would find by itself.
    """

    command: str
    environment: Mapping[str, str] = field(repr=False)
    profile: str = ""
    config: str = ""
    processes: Processes = field(default_factory=Processes, compare=False)

    def workspaces(self) -> dict[str, str]:
        """Return OpenClaw's own roster."""
        listed = self.run("agents", "list")
        if not isinstance(listed, list):
            raise Refused("`openclaw agents list --json` did not print a list.")
        return {str(dig(entry, "id")): str(dig(entry, "workspace")) for entry in listed}

    def run(self, *arguments: str, text: bytes = b"") -> Any:
        """Run a command with --json, and return the value that it prints, if any."""
        value, ended = self.attempt(arguments, TIME_LIMIT, text)
        if ended.status != 0 or dig(value, "ok") is False:
            raise Refused(
                "`openclaw {command}` failed: {detail}",
                "`openclaw gateway status` tells whether the gateway runs.",
                command=" ".join(word for word in arguments[:3] if word.isalpha()),
                detail=complaint(value, ended)[:300],
            )
        return value

    def attempt(
        self, arguments: Sequence[str], limit: float, text: bytes = b"", as_json: bool = True
    ) -> tuple[Any, Exit]:
        """As `run`, but a failure is the caller's to judge."""
        environment = dict(self.environment)
        # The daemon inherits this mark if an agent's shell started it, but it is not that agent.
        environment.pop("OPENCLAW_SHELL", None)
        if self.config:
            environment["OPENCLAW_CONFIG_PATH"] = self.config
        if folder := os.path.dirname(self.command):  # A version manager keeps `node` beside it.
            environment["PATH"] = f"{environment.get('PATH', os.defpath)}{os.pathsep}{folder}"
        profile = ["--profile", self.profile] if self.profile else []
        # Never run in a workspace: OpenClaw loads the .env of its current folder.
        ended = self.processes.run(
            [self.command, *profile, *arguments, *(["--json"] if as_json else [])],
            limit,
            environment=environment,
            text=text,
        )
        return _json_in(ended.out), ended


def _json_in(output: str) -> Any:
    """Plugins may print lines of their own before and after the value."""
    lines = output.splitlines(keepends=True)
    for number, line in enumerate(lines[:200]):
        if line.startswith(("{", "[")):
            try:
                return json.JSONDecoder().raw_decode("".join(lines[number:]))[0]
            except (ValueError, RecursionError):
                continue
    return None


def complaint(value: Any, ended: Exit) -> str:
    """The newer generation explains in JSON, and the older one on standard error."""
    lines = [line for line in ended.err.splitlines() if line.strip()]
    explained = [line for line in lines if "failed" in line or "rror" in line]
    return str(dig(value, "error", "message") or [*explained, *lines, f"exit {ended.status}"][0])
