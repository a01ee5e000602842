"""The runtime for a program from the settings: the brief goes in, and the reply comes out."""

from __future__ import annotations

import fcntl
import json
import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from agent_todo_daemon.errors import AgentTodoError, Busy, Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import MIB, make_folder
from agent_todo_daemon.pids import process_identity
from agent_todo_daemon.processes import end_of, find_program, not_run, stop_session
from agent_todo_daemon.runtimes.base import (
    Accepted,
    Activity,
    Ended,
    Ending,
    Report,
    RunRequest,
    ending_after_crash,
)
from agent_todo_daemon.workspace.encoding import to_bytes
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

# In the workspace, so that no other daemon, and no loss of our state, gives a command a twin.
TURN_LOCK = f"{DATA_FOLDER}/turn.lock"
TIME_TO_END = 4.0
_LOOK_EVERY = 0.25
_LARGEST_OUTPUT = 1024 * MIB
_ERROR_KEPT = 1_000
_RECORD, _OUT, _ERR = "command.json", "command.out", "command.err"
_TERMINAL_CODE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")  # Some programs colour even a file.


class CommandRuntime:
    """Runs one program with no shell, in the workspace.

    Its output goes to files, so a command that outlives the daemon can be found again.
    """

    def __init__(self, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        self._arguments = arguments
        self._environment = environment

    def start(self, request: RunRequest, report: Report) -> CommandRun:
        run = CommandRun(request, report)
        run.begin(lambda: run.execute([self.program(), *self._arguments[1:]], self._environment))
        return run

    def reattach(self, request: RunRequest, report: Report) -> CommandRun:
        run = CommandRun(request, report)
        run.begin(run.find_again)
        return run

    def check(self) -> None:
        self.program()

    def program(self) -> str:
        """A relative entry of the PATH would lie in the workspace, and is never used."""
        name = self._arguments[0] if self._arguments else ""
        if name and (program := find_program(name)):
            return program
        raise Refused(
            "The command {program} was not found, or is not executable.",
            "Give its full path under `run` or `wake` in the settings.",
            program=name,
        )


class CommandRun:
    """One run of the program, watched on a thread of its own."""

    def __init__(self, request: RunRequest, report: Report) -> None:
        self._request = request
        self._report = report
        self._files = Files(request.folder)
        self._workspace = Files(request.workspace)
        self._is_stop_asked = False
        self._is_too_long = self._was_stopped = False
        self._news = threading.Event()

    def stop(self) -> None:
        self._is_stop_asked = True
        self._news.set()

    def begin(self, work: Callable[[], Ended]) -> None:
        def watch() -> None:
            try:
                ended = work()
            except AgentTodoError as error:
                ended = Ended(Ending.UNAVAILABLE, error=str(error), did_work=False)
            except Exception as error:  # The daemon would otherwise wait for this run for ever.
                ended = ending_after_crash(error)
            self._report(ended)

        try:
            threading.Thread(target=watch, daemon=True).start()
        except RuntimeError as error:
            self._report(Ended(Ending.UNAVAILABLE, error=str(error), did_work=False))

    def execute(self, arguments: list[str], environment: Mapping[str, str]) -> Ended:
        make_folder(self._files.root)
        try:
            with self._workspace.locked(TURN_LOCK, timeout=0) as lock:
                process = self._spawn(arguments, environment, lock)
                self._save(pid=process.pid, process=process_identity(process.pid))
                self._report(Accepted())
                self._wait_for(process)
                fcntl.flock(lock, fcntl.LOCK_UN)  # What it left in the background has a copy.
        except Busy:
            raise Refused("An earlier command is still running.") from None
        self._save(status=process.returncode, stopped=self._was_stopped)
        return self._ending(process.returncode)

    def find_again(self) -> Ended:
        record = self._load()
        if record.get("run") == self._request.run_id:
            self._report(Accepted())
            self._was_stopped = bool(record.get("stopped"))
            if pid := record.get("pid"):
                self._watch(pid, lambda: process_identity(pid) == (record.get("process") or None))
                self._workspace.remove(TURN_LOCK)
            elif "status" not in record:
                self._watch(0, self._is_turn_taken)
            return self._ending(record.get("status"))
        if self._is_turn_taken():  # Our state has been lost, and the command has not.
            self._watch(0, self._is_turn_taken)
            return Ended(Ending.LOST)
        raise Refused("The command had not been started.")

    def _spawn(
        self, arguments: list[str], environment: Mapping[str, str], lock: int
    ) -> subprocess.Popen[bytes]:
        variables = {
            "AGENT_TODO_AGENT": self._request.agent_id,
            "AGENT_TODO_TASK": self._request.task_id,
            "AGENT_TODO_WORKSPACE": self._request.workspace,
        }
        for name in (_OUT, _ERR):  # New files, since the last command's children may have these.
            with self._files.replacing(name, b"", durable=False):
                pass
        self._files.update(_RECORD, json.dumps({"run": self._request.run_id}).encode())
        try:
            with (
                tempfile.TemporaryFile(dir=self._files.root) as given,
                open(self._files.path(_OUT), "ab") as out,
                open(self._files.path(_ERR), "ab") as err,
            ):
                given.write(to_bytes(self._request.message))
                given.seek(0)
                return subprocess.Popen(
                    arguments,
                    stdin=given,
                    stdout=out,
                    stderr=err,
                    cwd=self._request.workspace,
                    env={**environment, **variables},
                    pass_fds=[lock],
                    start_new_session=True,
                )
        except (OSError, ValueError) as error:
            raise not_run(arguments[0], error) from None

    def _wait_for(self, process: subprocess.Popen[bytes]) -> None:
        def wait() -> None:
            process.wait()
            self._news.set()

        with suppress(RuntimeError):  # With no thread to spare, the end is seen a little later.
            threading.Thread(target=wait, daemon=True).start()
        self._watch(process.pid, lambda: process.poll() is None)
        process.wait()

    def _watch(self, pid: int, is_running: Callable[[], bool]) -> None:
        """Return when it has ended. New output is its sign of life."""
        seen = 0
        while is_running():
            if (size := self._output_size()) != seen:
                seen, self._is_too_long = size, size > _LARGEST_OUTPUT
                self._report(Activity())
            if self._is_stop_asked or self._is_too_long:
                self._was_stopped = True
                if pid:
                    stop_session(pid, set(self._request.spared()) - {pid}, TIME_TO_END)
                return
            self._news.wait(_LOOK_EVERY)
            self._news.clear()

    def _ending(self, status: int | None) -> Ended:
        """Only the process that started it can know its status."""
        reply, complaint = self._text_of(_OUT), self._text_of(_ERR).strip()[-_ERROR_KEPT:]
        if self._is_too_long:
            return Ended(Ending.FAILED, error=str(Phrase("The command printed more than 1 GiB.")))
        if self._was_stopped:
            return Ended(Ending.STOPPED, reply)
        if not status:
            return Ended(Ending.REPLIED if status == 0 or reply.strip() else Ending.LOST, reply)
        headline = Phrase("The command exited with status {status}.", status=status)
        if status < 0:
            headline = Phrase("The command was ended by signal {number}.", number=-status)
        return Ended(Ending.FAILED, error=f"{headline} {complaint or reply[-_ERROR_KEPT:]}".strip())

    def _is_turn_taken(self) -> bool:
        try:
            with self._workspace.locked(TURN_LOCK, timeout=0):
                return False
        except Busy:
            return True

    def _output_size(self) -> int:
        with suppress(OSError):
            return sum(os.path.getsize(self._files.path(name)) for name in (_OUT, _ERR))
        return 0

    def _text_of(self, name: str) -> str:
        with suppress(OSError), open(self._files.path(name), "rb") as file:
            return _TERMINAL_CODE.sub("", end_of(file))
        return ""

    def _save(self, **facts: object) -> None:
        with suppress(AgentTodoError):  # It runs all the same, and is only harder to find again.
            self._files.update(_RECORD, json.dumps({"run": self._request.run_id} | facts).encode())

    def _load(self) -> dict[str, Any]:
        with suppress(AgentTodoError, TypeError, ValueError):
            return dict(json.loads(self._files.read(_RECORD, MIB) or b"{}"))
        return {}
