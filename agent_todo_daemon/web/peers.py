"""Whether the other end of a loopback connection belongs to the user who runs this process."""

from __future__ import annotations

import os
import shutil
import socket
import struct
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address

Endpoint = tuple[str, int]
# Given the client's end and the server's. It says yes only on proof, and may raise OSError.
OwnerCheck = Callable[[Endpoint, Endpoint], bool]

# The structures and numbers of sock_diag(7).
_REQUEST = struct.Struct("=IHHII BBxxI 4s16s16sI8s")
_ANSWER = struct.Struct("=4xH10x 4x 4s44x 12xII")
_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST = 4, 20, 1
_ALL_STATES, _NO_COOKIE = 0xFFFFFFFF, b"\xff" * 8

_TIMEOUT_SECONDS = 10


def working_owner_check(host: str) -> OwnerCheck | None:
    """Return the cheapest check that recognises a connection of our own to `host`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for check in (ask_the_kernel, ask_lsof):
        with (
            suppress(OSError),
            socket.create_server((host, 0), family=family) as listener,
            socket.create_connection(listener.getsockname()[:2], _TIMEOUT_SECONDS) as client,
        ):
            if check(client.getsockname()[:2], client.getpeername()[:2]):
                return check
    return None


def ask_the_kernel(client: Endpoint, server: Endpoint) -> bool:
    """Linux looks the one socket up by its addresses, however many others there are."""
    if sys.platform != "linux":
        return False
    source, destination = _address(client[0]), _address(server[0])
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    ports = struct.pack("!HH", client[1], server[1])
    request = _REQUEST.pack(
        *(_REQUEST.size, _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST, 0, 0),
        *(family, socket.IPPROTO_TCP, _ALL_STATES),
        *(ports, source.packed, destination.packed, 0, _NO_COOKIE),
    )
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        kernel.settimeout(_TIMEOUT_SECONDS)
        kernel.send(request)
        answer = kernel.recv(8192)
    kind, found_ports, uid, inode = _ANSWER.unpack_from(answer.ljust(_ANSWER.size, b"\0"))
    # With no such connection, the kernel offers a listener on the client's port. A socket that
    # has been closed has no inode, and reads as root's whoever made it.
    is_open = kind == _SOCK_DIAG_BY_FAMILY and found_ports == ports and inode != 0
    return bool(is_open and uid == os.geteuid())


def ask_lsof(client: Endpoint, server: Endpoint) -> bool:
    """Look among the open sockets of this user's processes. macOS has no public table of owners."""
    if not (lsof := shutil.which("lsof", path="/usr/sbin:/usr/bin:/usr/local/sbin")):
        return False
    command = [lsof, "-nPw", "-a", f"-u{os.geteuid()}", f"-iTCP:{client[1]}", "-Fn"]
    try:
        listing = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_TIMEOUT_SECONDS
        )
    except subprocess.TimeoutExpired:
        return False
    return f"n{_as_in_lsof(client)}->{_as_in_lsof(server)}".encode() in listing.stdout.splitlines()


def _address(host: str) -> IPv4Address | IPv6Address:
    address = ip_address(host)
    return getattr(address, "ipv4_mapped", None) or address


def _as_in_lsof(end: Endpoint) -> str:
    address = _address(end[0])
    return f"{address}:{end[1]}" if address.version == 4 else f"[{address}]:{end[1]}"
