"""Running other programs: with no shell, a time limit, and a way to stop them all."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.paths import MIB
from agent_todo_daemon.pids import process_identity

_MOST_OUTPUT = 16 * MIB


@dataclass(frozen=True)
class Exit:
    """How a program ended, and the end of what it printed."""

    status: int
    out: str
    err: str


class Processes:
    """Runs programs, and knows which are running. `run` may be called from several threads."""

    def __init__(self) -> None:
        self._running: set[subprocess.Popen[bytes]] = set()

    def run(
        self,
        arguments: Sequence[str],
        limit: float,
        *,
        environment: Mapping[str, str] | None = None,
        folder: str = "/",
        text: bytes = b"",
        inherit: Sequence[int] = (),
        on_start: Callable[[], None] = lambda: None,
    ) -> Exit:
        """Give the program `text` on standard input, and wait for it to end."""
        try:
            # Files and not pipes, which a program's own children could hold open for ever.
            with (
                tempfile.TemporaryFile() as given,
                tempfile.TemporaryFile() as out,
                tempfile.TemporaryFile() as err,
            ):
                given.write(text)
                given.seek(0)
                process = subprocess.Popen(
                    arguments,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    cwd=folder,
                    env=environment,
                    pass_fds=inherit,
                    start_new_session=True,
                )
                self._wait(process, arguments[0], limit, on_start)
                return Exit(process.returncode, end_of(out), end_of(err))
        except (OSError, ValueError) as error:
            raise not_run(arguments[0], error) from None

    def signal_all(self, number: signal.Signals) -> None:
        for process in self._running.copy():
            _signal_group(process, number)

    def _wait(
        self,
        process: subprocess.Popen[bytes],
        name: str,
        limit: float,
        on_start: Callable[[], None],
    ) -> None:
        ran_out = threading.Event()

        def give_up() -> None:
            ran_out.set()
            _signal_group(process, signal.SIGKILL)

        # `wait` with a timeout would poll, for hours in the case of an agent's turn.
        timer = threading.Timer(limit, give_up)
        timer.daemon = True
        self._running.add(process)
        try:
            timer.start()
            on_start()
            process.wait()
        finally:
            timer.cancel()
            _signal_group(process, signal.SIGTERM)
            self._running.discard(process)
        if ran_out.is_set():
            raise Refused(
                "{program} was stopped at its time limit of {limit} s.", program=name, limit=limit
            )


def find_program(command: str, before_looking: Callable[[str], None] = lambda _: None) -> str:
    """Return the program's path, or "". Unlike `shutil.which`, name each place that is tried."""
    for folder in os.get_exec_path():
        path = os.path.join(folder, command)
        if os.path.isabs(path):
            before_looking(path)
            if os.path.isfile(path) and os.access(path, os.X_OK):
                return path
    return ""


def not_run(program: str, error: OSError | ValueError) -> Refused:
    return Refused(
        "{program} could not be run: {detail}.",
        "Check that it is installed, and on the daemon's PATH.",
        program=program,
        detail=error.strerror if isinstance(error, OSError) else error,
    )


def stop_session(leader: int, spared: Collection[int], grace: float) -> None:
    """End a process that leads a session and all that it started, except those that are spared."""
    import psutil

    def family(pid: int) -> set[psutil.Process]:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            return {process, *process.children(recursive=True)}
        return set()

    def depth(process: psutil.Process) -> int:
        with suppress(psutil.Error):
            return len(process.parents())
        return 0

    def doomed() -> set[psutil.Process]:
        found = family(leader)
        for pid in psutil.pids():  # Those whose parent has gone are found by their session.
            with suppress(OSError):
                found |= family(pid) if os.getsid(pid) == leader else set()
        return found.difference(*map(family, spared))

    left: set[psutil.Process] = set()
    for number in (signal.SIGTERM, signal.SIGKILL):
        left |= doomed()
        # Parents first: a shell that saw its child end would go on to its next command.
        for process in sorted(left, key=depth):
            with suppress(psutil.Error):
                process.send_signal(number)
        give_up = time.monotonic() + grace
        # Not `wait_procs`, which would take the exit status from whoever started the leader.
        while (left := {p for p in left if process_identity(p.pid)}) and time.monotonic() < give_up:
            time.sleep(0.02)


def _signal_group(process: subprocess.Popen[bytes], number: signal.Signals) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)


def end_of(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - _MOST_OUTPUT))
    return file.read(_MOST_OUTPUT).decode(errors="replace")
