"""Telling systemd how the daemon is doing, as sd_notify(3) describes."""

from __future__ import annotations

import math
import os
import socket
from contextlib import suppress


class Notifier:
    """Sends systemd its messages. Outside systemd it does nothing."""

    def __init__(self) -> None:
        # Taken out of the environment, so that no child process speaks in our name.
        self._address = os.environ.pop("NOTIFY_SOCKET", "")
        microseconds = os.environ.pop("WATCHDOG_USEC", "")
        is_ours = os.environ.pop("WATCHDOG_PID", "") in ("", str(os.getpid()))
        is_watched = is_ours and microseconds.isdecimal() and int(microseconds) > 0
        self.ping_interval = int(microseconds) / 1e6 / 3 if is_watched else math.inf

    def send(self, *assignments: str) -> None:
        if not self._address:
            return
        address = self._address
        if address.startswith("@"):
            address = f"\0{address[1:]}"
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as connection:
            connection.setblocking(False)
            connection.sendto("\n".join(assignments).encode(), address)
