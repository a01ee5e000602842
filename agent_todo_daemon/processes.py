"""Running other programs: with no shell, a time limit, and a way to stop them all."""

from __future__ import annotations

import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.paths import MIB

_MOST_OUTPUT = 16 * MIB


@dataclass(frozen=True)
class Exit:
    status: int
    out: str
    err: str


class Processes:
    """`run` may be called from several threads."""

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
                return Exit(process.returncode, _end_of(out), _end_of(err))
        except (OSError, ValueError) as error:
            detail = error.strerror if isinstance(error, OSError) else error
            raise Refused(
                "{program} could not be run: {detail}.",
                "Check that it is installed, and on the daemon's PATH.",
                program=arguments[0],
                detail=detail,
            ) from None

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


def _signal_group(process: subprocess.Popen[bytes], number: signal.Signals) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)


def _end_of(file: IO[bytes]) -> str:
    file.seek(max(0, os.fstat(file.fileno()).st_size - _MOST_OUTPUT))
    return file.read(_MOST_OUTPUT).decode(errors="replace")
