"""Our identity as a device, by which the gateway grants its scopes."""

from __future__ import annotations

import base64
import hashlib
import os
import sys
import tempfile
from collections.abc import Sequence
from typing import Any

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from agent_todo_daemon.errors import storage_error
from agent_todo_daemon.openclaw.gateway.endpoint import Endpoint
from agent_todo_daemon.paths import MIB, make_folder, read_user_file, state_folder
from agent_todo_daemon.version import __version__

_KEY_SIZE = 32
_CLIENT = "cli"  # The gateway takes only the ids of OpenClaw's own clients.
_ROLE = "operator"


def device_key(name: str) -> Ed25519PrivateKey:
    """Return the key of that name, making it if it is missing or damaged."""
    path = os.path.join(state_folder(), name)
    seed = read_user_file(path, MIB)
    if seed is None or len(seed) != _KEY_SIZE:
        seed = os.urandom(_KEY_SIZE)
        make_folder(state_folder())
        try:
            descriptor, temporary = tempfile.mkstemp(dir=state_folder())  # Only we can read it.
            with open(descriptor, "wb") as file:
                file.write(seed)
            os.replace(temporary, path)
        except OSError as error:
            raise storage_error(path, error) from error
    return Ed25519PrivateKey.from_private_bytes(seed)


def introduction(
    key: Ed25519PrivateKey, endpoint: Endpoint, scopes: Sequence[str], nonce: str, moment: int
) -> dict[str, Any]:
    """Return the parameters of `connect`, in answer to the gateway's challenge."""
    public = key.public_key().public_bytes_raw()
    device = hashlib.sha256(public).hexdigest()
    claims = ["v3", device, _CLIENT, _CLIENT, _ROLE, ",".join(scopes), str(moment)]
    signature = key.sign("|".join([*claims, endpoint.token, nonce, sys.platform, ""]).encode())
    credentials = {"token": endpoint.token, "password": endpoint.password}
    return {
        "minProtocol": 3,
        "maxProtocol": 4,
        "role": _ROLE,
        "scopes": list(scopes),
        "caps": ["tool-events"],
        "auth": {kind: value for kind, value in credentials.items() if value},
        "client": {
            "id": _CLIENT,
            "mode": _CLIENT,
            "displayName": "agent-todo",
            "version": __version__,
            "platform": sys.platform,
        },
        "device": {
            "id": device,
            "publicKey": _encoded(public),
            "nonce": nonce,
            "signature": _encoded(signature),
            "signedAt": moment,
        },
    }


def _encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")
