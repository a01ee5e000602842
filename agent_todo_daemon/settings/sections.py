"""The sections of the settings that each turn a feature on."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from agent_todo_daemon.settings import values
from agent_todo_daemon.settings.schema import Schema

FORUM: Schema = {"url": values.url("http", "https"), "token": values.text, "poll": values.duration}
WEB: Schema = {"listen": values.text, "token": values.text, "allow_hosts": values.texts}
RELAY_FILES = ("credentials", "nkey", "tls_ca", "tls_cert", "tls_key")
RELAY: Schema = {
    "url": values.broker_urls,
    "host": values.host_name,
    **dict.fromkeys(("user", "password", "token", *RELAY_FILES), values.text),
}


@dataclass(frozen=True)
class ForumSettings:
    """`poll` is the seconds between questions to a server that cannot announce a mention."""

    url: str = field(repr=False)
    token: str = field(default="", repr=False)
    poll: int = 5


@dataclass(frozen=True)
class WebSettings:
    listen: str
    token: str = field(default="", repr=False)
    allow_hosts: tuple[str, ...] = ()


def _machine_name() -> str:
    return re.sub("[^a-z0-9_-]", "-", os.uname().nodename.partition(".")[0].lower()[:63]) or "host"


@dataclass(frozen=True, repr=False)
class RelaySettings:
    """Apart from `host`, these are passed to NATS's client."""

    url: tuple[str, ...]
    host: str = field(default_factory=_machine_name)
    user: str = ""
    password: str = ""
    token: str = ""
    credentials: str = ""
    nkey: str = ""
    tls_ca: str = ""
    tls_cert: str = ""
    tls_key: str = ""
