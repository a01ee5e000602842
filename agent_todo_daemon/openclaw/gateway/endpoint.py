"""Where the gateway listens and what it wants to be shown, found as OpenClaw's program finds it."""

from __future__ import annotations

import base64
import hashlib
import ipaddress
import os
import re
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.openclaw import NEW
from agent_todo_daemon.openclaw.config import Config, dig
from agent_todo_daemon.openclaw.gateway.secrets import read_secret
from agent_todo_daemon.openclaw.location import Location, profile_suffix
from agent_todo_daemon.paths import MIB, read_user_file

_USUAL_PORT = 18789
_PORT = re.compile(r"(?:(?:\[[^\]]+\]|[^:]+):)?([0-9]{1,5})")
_CERTIFICATE = re.compile(rb"-----BEGIN CERTIFICATE-----(.*?)-----END", re.DOTALL)
_PRIVATE_NETWORKS = ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")


@dataclass(frozen=True)
class Endpoint:
    """The gateway's address and credentials.

    `fingerprint` is the SHA-256 of the one certificate to trust, if there is just one.
    """

    url: str = field(repr=False)
    token: str = field(default="", repr=False)
    password: str = field(default="", repr=False)
    fingerprint: str = ""

    @property
    def address(self) -> str:
        """The host and port alone, since the rest of a URL may hold a secret."""
        return urlsplit(self.url).netloc.rpartition("@")[2]

    def without_secrets(self, text: str) -> str:
        for secret in filter(None, (self.token, self.password, self.url)):
            text = text.replace(secret, "***")
        return text


def is_local(config: Config) -> bool:
    """Tell whether the gateway is meant to run on this machine."""
    is_remote = dig(config.document, "gateway", "mode") == "remote"
    return not is_remote and not _variable(config, "URL")


def find_endpoint(config: Config, location: Location, generation: str) -> Endpoint | None:
    """Return None where it takes OpenClaw's own program to connect, or to say what is wrong."""
    try:
        endpoint = _find(config, location, generation)
    except (AgentTodoError, ValueError):
        return None
    is_open = dig(config.document, "gateway", "auth", "mode") == "none" and is_local(config)
    return endpoint if endpoint and (endpoint.token or endpoint.password or is_open) else None


def _find(config: Config, location: Location, generation: str) -> Endpoint | None:
    gateway = dig(config.document, "gateway")
    is_remote = dig(gateway, "mode") == "remote"
    pin = config.text(dig(gateway, "remote", "tlsFingerprint")) if is_remote else ""
    pin = re.sub(r"^sha-?256|[^0-9a-f]", "", pin.lower())
    if url := _variable(config, "URL"):
        # The config's credentials are never sent to an address that the environment names.
        found = Endpoint(url, _variable(config, "TOKEN"), _variable(config, "PASSWORD"), pin)
    else:
        token = _credential("token", config, location, generation)
        password = _credential("password", config, location, generation)
        if is_remote:
            url = config.text(dig(gateway, "remote", "url"))
        elif dig(gateway, "tls", "enabled") is True:
            url = f"wss://127.0.0.1:{_port(config, generation)}"
            pin = _own_fingerprint(config, location)
        else:
            url = f"ws://127.0.0.1:{_port(config, generation)}"
        mode = dig(gateway, "auth", "mode")
        if not is_remote and not {"token": token, "password": password}.get(str(mode), True):
            return None
        found = Endpoint(url, token, password, pin)
    return found if _is_safe(found, config, generation) else None


def _variable(config: Config, name: str) -> str:
    return config.variables.get(f"OPENCLAW_GATEWAY_{name}", "").strip()


def _credential(kind: str, config: Config, location: Location, generation: str) -> str:
    gateway = dig(config.document, "gateway")
    own = read_secret(dig(gateway, "auth", kind), config, location)
    remote = read_secret(dig(gateway, "remote", kind), config, location)
    variable = _variable(config, kind.upper())
    if dig(gateway, "mode") == "remote":
        order = [remote, variable, own] if kind == "token" else [variable, remote, own]
    else:
        order = [own, variable, remote] if generation == NEW else [variable, own, remote]
    # One that is set but cannot be read does not give way to the next.
    return next((value for value in order if value != ""), None) or ""


def _port(config: Config, generation: str) -> int:
    named = _PORT.fullmatch(_variable(config, "PORT"))
    for port in (named and int(named[1]), dig(config.document, "gateway", "port")):
        if isinstance(port, int | float) and 0 < port < 65536:
            return int(port)
    profile = profile_suffix(config.variables.get("OPENCLAW_PROFILE", ""))[1:]
    if generation != NEW or not profile:
        return _USUAL_PORT
    digest = 0x811C9DC5  # Each profile has a port of its own, by the FNV-1a hash of its name.
    for byte in profile.encode():
        digest = (digest ^ byte) * 0x01000193 % 2**32
    return 20_000 + digest % 40_000


def _own_fingerprint(config: Config, location: Location) -> str:
    named = config.text(dig(config.document, "gateway", "tls", "certPath"))
    usual = os.path.join(location.state, "gateway", "tls", "gateway-cert.pem")
    found = _CERTIFICATE.search(read_user_file(location.expand(named or usual), MIB) or b"")
    return hashlib.sha256(base64.b64decode(found[1])).hexdigest() if found else ""


def _is_safe(endpoint: Endpoint, config: Config, generation: str) -> bool:
    """Credentials go unencrypted only where OpenClaw surely allows that too."""
    url = urlsplit(endpoint.url)
    if not url.hostname or url.port == 0 or "${" in endpoint.url:
        return False
    if url.scheme != "ws" or endpoint.fingerprint:
        return url.scheme == "wss"
    if url.hostname == "localhost":
        return True
    address = ipaddress.ip_address(url.hostname)
    if generation == NEW or config.variables.get("OPENCLAW_ALLOW_INSECURE_PRIVATE_WS") == "1":
        is_private = any(address in ipaddress.ip_network(net) for net in _PRIVATE_NETWORKS)
        return address.is_loopback or is_private
    return address.is_loopback
