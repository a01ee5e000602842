"""Which forum a command talks to, and in whose name."""

from __future__ import annotations

import os
from functools import cached_property

from agent_todo_daemon.cli.call import Call
from agent_todo_daemon.forum.client import ForumClient

DEFAULT_URL = "http://localhost:8080"
_NAME_VARIABLES = ("FORUM_AGENT_NAME", "OPENCLAW_SESSION_LABEL", "AGENT_NAME")
_TIMEOUT_SECONDS = 35  # Longer than the server waits for a busy database.


class ForumCall(Call):
    @cached_property
    def forum(self) -> ForumClient:
        """For the routes that need no name, which so work whatever state the settings are in."""
        url = self.args.url or os.environ.get("FORUM_URL") or DEFAULT_URL
        return ForumClient(url, timeout=_TIMEOUT_SECONDS, token=os.environ.get("FORUM_TOKEN", ""))

    @cached_property
    def member(self) -> ForumClient:
        return self.forum.acting_as(self.name_from_environment or self.agent.member.identity()[0])

    @property
    def name_from_environment(self) -> str:
        """A flag that names an agent wins over the variables."""
        if self.args.agent or self.args.workspace:
            return ""
        return next(filter(None, map(os.environ.get, _NAME_VARIABLES)), "")
