"""Telling whether a process id still names the same process.

This is apart from `processes`, which is too slow to import for every command.
"""

from __future__ import annotations

import sys

_BOOT_ID = "/proc/sys/kernel/random/boot_id"


def process_identity(pid: int) -> str:
    """Return what tells a live process from any other that gets its id, or "" if it has exited."""
    if sys.platform != "linux":
        import psutil

        try:
            process = psutil.Process(pid)
            return "" if process.status() == psutil.STATUS_ZOMBIE else str(process.create_time())
        except (psutil.Error, OverflowError):
            return ""
    # psutil's time of creation moves with the clock here, and the kernel's count of ticks does not.
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat, open(_BOOT_ID, "rb") as boot:
            state, *fields = stat.read().rpartition(b")")[2].split()
            return "" if state in b"ZX" else f"{boot.read().strip().decode()} {int(fields[18])}"
    except (OSError, ValueError):
        return ""
