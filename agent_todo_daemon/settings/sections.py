"""The sections of the settings that each turn a feature on."""

from __future__ import annotations

from dataclasses import dataclass, field

from agent_todo_daemon.settings import values
from agent_todo_daemon.settings.schema import Schema

FORUM: Schema = {"url": values.url("http", "https"), "token": values.text, "poll": values.duration}


@dataclass(frozen=True)
class ForumSettings:
    """`poll` is the seconds between questions to a server that cannot announce a mention."""

    url: str = field(repr=False)
    token: str = field(default="", repr=False)
    poll: int = 5
