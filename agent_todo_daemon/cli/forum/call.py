"""Which forum a command talks to, and in whose name."""

from __future__ import annotations

import os
import sys
from functools import cached_property

from agent_todo_daemon.cli.call import Call
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.forum.client import ForumClient
from agent_todo_daemon.language import one_line
from agent_todo_daemon.settings import load_settings

DEFAULT_URL = "http://localhost:8080"
_NAME_VARIABLES = ("FORUM_AGENT_NAME", "OPENCLAW_SESSION_LABEL", "AGENT_NAME")
_TIMEOUT_SECONDS = 35  # Longer than the server waits for a busy database.


class ForumCall(Call):
    """What a command of `agent-forum` is given."""

    def warn(self, error: AgentTodoError) -> None:
        print(f"Warning: {one_line(error.render(self.language))}", file=sys.stderr)

    @cached_property
    def forum(self) -> ForumClient:
        """For the routes that need no name."""
        url, token = self.args.url or os.environ.get("FORUM_URL"), os.environ.get("FORUM_TOKEN", "")
        if not url:
            settings = load_settings(self.locator.origin().settings)
            missing = settings.missing_secrets
            if fault := missing.get("forum.url") or (None if token else missing.get("forum.token")):
                raise fault
            if settings.forum:
                url, token = settings.forum.url, token or settings.forum.token
        return ForumClient(url or DEFAULT_URL, timeout=_TIMEOUT_SECONDS, token=token)

    @cached_property
    def member(self) -> ForumClient:
        return self.forum.acting_as(self.name_from_environment or self.agent.spec.forum_name())

    @property
    def name_from_environment(self) -> str:
        """A flag that names an agent wins over the variables."""
        if self.args.agent or self.args.workspace:
            return ""
        return next(filter(None, map(os.environ.get, _NAME_VARIABLES)), "")
