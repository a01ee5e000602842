"""Our own note that the gateway accepted a run, since a session can be reset and forget it."""

from __future__ import annotations

import os
from contextlib import suppress

from agent_todo_daemon.runtimes.base import RunRequest
from agent_todo_daemon.runtimes.openclaw.sessions import plain_name


def keep_receipt(request: RunRequest, accepted_at: int) -> None:
    with suppress(OSError):
        os.makedirs(request.folder, mode=0o700, exist_ok=True)
        with open(_path(request), "w", encoding="ascii") as file:
            file.write(str(accepted_at))


def read_receipt(request: RunRequest) -> int | None:
    """Return when the run was accepted, in ms by the gateway's clock."""
    with suppress(OSError, ValueError), open(_path(request), encoding="ascii") as file:
        return int(file.read(20))
    return None


def remove_receipt(request: RunRequest) -> None:
    with suppress(OSError):
        os.unlink(_path(request))


def _path(request: RunRequest) -> str:
    return os.path.join(request.folder, f"{plain_name(request.run_id)}.accepted")
