"""One daemon for each settings file, and one for each workspace.

Both are locks on files, which go with the process however that ends.
"""

from __future__ import annotations

import os
from contextlib import ExitStack, suppress

from agent_todo_daemon.errors import Busy, Refused, StorageError
from agent_todo_daemon.paths import MIB, make_folder, state_file, state_folder
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

DAEMON_LOCK = f"{DATA_FOLDER}/daemon.lock"
_TIMEOUT = 0.5  # `running_daemon` takes the lock for a moment.


class HeldLock:
    """A lock that is held for long, with the holder's process id in its file."""

    def __init__(self, files: Files, name: str) -> None:
        self._files = files
        self._name = name
        self._stack = ExitStack()
        self._descriptor: int | None = None

    @property
    def is_held(self) -> bool:
        """A lock on a file that has been deleted keeps nobody out."""
        with suppress(OSError):
            return self._descriptor is not None and os.path.samestat(
                os.fstat(self._descriptor), os.stat(self._files.path(self._name))
            )
        return False

    def take(self, timeout: float = 0) -> None:
        """Raise `Busy` if another process has it."""
        if self.is_held:
            return
        self.release()
        self._descriptor = self._stack.enter_context(self._files.locked(self._name, timeout))
        with suppress(OSError):  # A full disk is no reason to stay down.
            if os.fstat(self._descriptor).st_nlink == 1:
                # Emptying the file first would free its block, which can take milliseconds.
                os.ftruncate(self._descriptor, os.write(self._descriptor, b"%d\n" % os.getpid()))

    def release(self) -> None:
        self._stack.close()
        self._descriptor = None

    def holder(self) -> str:
        text = (self._files.read(self._name, MIB) or b"").decode(errors="replace").strip()
        return text if text.isdecimal() else "unknown"


class DaemonLock(HeldLock):
    """The lock of the daemon for one settings file."""

    def __init__(self, settings: str) -> None:
        super().__init__(Files(state_folder()), state_file(settings, "pid"))
        self._settings = settings

    def take(self, timeout: float = _TIMEOUT) -> None:
        make_folder(state_folder())
        try:
            super().take(timeout)
        except Busy:
            raise Refused(
                "A daemon for {settings} is already running, with pid {pid}.",
                "Stop that one first, or give this one another --config.",
                settings=self._settings,
                pid=self.holder(),
            ) from None


def running_daemon(settings: str) -> str | None:
    """Return the process id of the daemon for these settings, if there is one."""
    files, name = Files(state_folder()), state_file(settings, "pid")
    try:
        if os.path.exists(files.path(name)):
            with files.locked(name, timeout=0.05):
                pass
    except Busy:
        return HeldLock(files, name).holder()
    except StorageError:
        pass
    return None
