"""Where a server listens, and who may use it. This module needs no extra."""

from __future__ import annotations

import ipaddress
import re
from dataclasses import dataclass, field

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.paths import MIB
from agent_todo_daemon.settings.sections import WebSettings

_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::([0-9]{1,5}))?")
_LARGEST_PORT = 65535


@dataclass(frozen=True)
class Address:
    """A host and a port to listen on. Port 0 asks for any free port."""

    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Address:
        host, port = split_authority(text)
        if not host or port is None or port > _LARGEST_PORT:
            raise Refused(
                "'{text}' is not an address to listen on.",
                "Write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080.",
                text=text,
            )
        return cls(host, port)

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


@dataclass(frozen=True)
class Access:
    """Where a server listens, and who may use it.

    An address that other machines can reach is refused unless there is a token.

    `hosts` are the names, besides loopback's, by which the server is reached. `token_name` is the
    variable or the setting that the token comes from.
    """

    listen: Address
    token: str = field(default="", repr=False)
    hosts: tuple[str, ...] = ()
    body_limit: int = MIB
    token_name: str = "token"

    def __post_init__(self) -> None:
        if not self.token and not is_loopback(self.listen.host):
            raise Refused(
                "Other machines can reach {address}, and no token is set.",
                "Put a secret into {name}, or listen on 127.0.0.1.",
                address=self.listen,
                name=self.token_name,
            )
        if not re.fullmatch("[!-~]*", self.token):
            raise Refused(
                "The token has a space or a character that is not printable ASCII.",
                "Make one with: openssl rand -hex 24",
            )
        for host in self.hosts:
            if not split_authority(host)[0]:
                raise Refused(
                    "'{text}' is not a host name.", "Write it as forum.example.org.", text=host
                )

    def allows_host(self, header: str) -> bool:
        host, _ = split_authority(header)
        if not self.hosts and not is_loopback(self.listen.host):
            # The server's names are unknown. A site that points its own name here lacks the token.
            return bool(host)
        named = (split_authority(name)[0] for name in self.hosts)
        return is_loopback(host) or host in (self.listen.host, *named)


def board_access(settings: WebSettings) -> Access:
    listen = Address.parse(settings.listen)
    return Access(listen, settings.token, settings.allow_hosts, token_name="web.token")


def split_authority(text: str) -> tuple[str, int | None]:
    """Read HOST or HOST:PORT. The host is empty if the text is neither."""
    if not (found := _AUTHORITY.fullmatch(text.lower())):
        return "", None
    return found[1] or found[2], int(found[3]) if found[3] else None


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
