"""One daemon for each settings file. The lock goes with the process, however that ends."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from agent_todo_daemon.errors import Busy, Refused, StorageError
from agent_todo_daemon.paths import MIB, make_folder, state_file, state_folder
from agent_todo_daemon.workspace.files import Files

_TIMEOUT = 0.5  # `running_daemon` takes the lock for a moment.


@contextmanager
def only_daemon(settings: str) -> Iterator[None]:
    make_folder(state_folder())
    with ExitStack() as stack:
        try:
            lock = stack.enter_context(_files().locked(state_file(settings, "pid"), _TIMEOUT))
        except Busy:
            raise Refused(
                "A daemon for {settings} is already running, with pid {pid}.",
                "Stop that one first, or give this one another --config.",
                settings=settings,
                pid=_recorded_pid(settings),
            ) from None
        with suppress(OSError):  # A full disk is no reason to stay down.
            os.ftruncate(lock, 0)
            os.write(lock, b"%d\n" % os.getpid())
        yield


def running_daemon(settings: str) -> str | None:
    """Return the process id of the daemon for these settings, if there is one."""
    name = state_file(settings, "pid")
    try:
        if os.path.exists(_files().path(name)):
            with _files().locked(name, timeout=0.05):
                pass
    except Busy:
        return _recorded_pid(settings)
    except StorageError:
        pass
    return None


def _files() -> Files:
    return Files(state_folder())


def _recorded_pid(settings: str) -> str:
    return (_files().read(state_file(settings, "pid"), MIB) or b"").decode().strip() or "unknown"
