"""The sections of the settings that each turn a feature on."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field

from agent_todo_daemon.settings import secrets, values
from agent_todo_daemon.settings.schema import EvenIfNull, Schema

# YAML reads `token: #abc` and `token: &abc` as no value, which must not pass for "no token".
_SECRET = EvenIfNull(secrets.one())

FORUM: Schema = {
    "url": secrets.one(values.url("http", "https")),
    "token": _SECRET,
    "poll": values.unjoined(values.duration),
}
WEB: Schema = {
    "listen": values.unjoined(values.text),
    "token": _SECRET,
    "allow_hosts": values.texts,
}
RELAY_FILES = ("credentials", "nkey", "tls_ca", "tls_cert", "tls_key")
RELAY: Schema = {
    "url": secrets.broker_urls,
    "host": values.unjoined(values.host_name),
    "user": secrets.one(),
    "password": _SECRET,
    "token": _SECRET,
    **dict.fromkeys(RELAY_FILES, EvenIfNull(values.text)),
}


@dataclass(frozen=True)
class ForumSettings:
    """The `forum` section.

    `poll` is the seconds between questions to a server that cannot announce a mention.
    """

    url: str = field(repr=False)
    token: str = field(default="", repr=False)
    poll: int = 5


@dataclass(frozen=True)
class WebSettings:
    """The `web` section."""

    listen: str
    token: str = field(default="", repr=False)
    allow_hosts: tuple[str, ...] = ()


def _machine_name() -> str:
    return re.sub("[^a-z0-9_-]", "-", os.uname().nodename.partition(".")[0].lower()[:63]) or "host"


@dataclass(frozen=True, repr=False)
class RelaySettings:
    """The `relay` section. Apart from `host`, these are passed to NATS's client."""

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
