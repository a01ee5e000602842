"""The daemon as a real process."""

import ctypes
import fcntl
import os
import signal
import subprocess
from contextlib import ExitStack, contextmanager, suppress

import psutil

from tests.support.forks import START_DAEMON, start_python
from tests.support.home import SCRIPTS, wait_for

# Source text to run before the daemon starts. These change its surroundings, not its logic.
QUICK_SWEEPS = "from agent_todo_daemon.daemon import loop; loop.SWEEP_SECONDS = 0.1"
NO_SWEEPS = "from agent_todo_daemon.daemon import loop; loop.SWEEP_SECONDS = 3600"
NO_EVENTS = """
from agent_todo_daemon.daemon.loop import Daemon
del Daemon._file_changed  # This fails if it has been renamed.
Daemon._file_changed = lambda *_: None"""
QUICK_RETRIES = "from agent_todo_daemon.daemon import faults; faults.SHORTEST_RETRY = 0.05"


def without_roots_rights():
    """Let file modes bind the child even when the tests run as root."""
    if os.geteuid() == 0:
        drop_from_bounding_set, dac_override = 24, 1
        assert ctypes.CDLL(None).prctl(drop_from_bounding_set, dac_override, 0, 0, 0) == 0


class Daemon:
    """Unless it is forked or has source to run first, it is the installed program."""

    def __init__(self, log_path, arguments, first=(), env=None, is_forked=False, **options):
        source, env = "\n".join([*first, START_DAEMON]), os.environ | (env or {})
        self._log_path = log_path
        with log_path.open("wb") as log:
            options |= {"stdout": log, "stderr": log, "env": env}
            if is_forked or first:
                self.process = start_python(source, arguments, **options)
            else:
                program = SCRIPTS / "agent-todo-daemon"
                self.process = subprocess.Popen([program, *arguments], **options)

    @property
    def log(self):
        return self._log_path.read_text(encoding="utf-8")

    def wait_until(self, ready):
        wait_for(lambda: ready in self.log or self.process.poll() is not None, timeout=60)
        assert self.process.poll() is None, self.log
        return self

    def passes(self, witness):
        """Wait until the loop has been round, by giving it a task for an agent with no wakes."""
        task = witness.add()
        wait_for(lambda: task in witness.inbox)
        witness("cancel", task)

    def wait_for_log(self, text, times=1):
        wait_for(lambda: self.log.count(text) >= times)

    @contextmanager
    def suspended(self, *workspaces):
        """Stop it at a moment when it holds none of these workspaces' locks."""
        process = psutil.Process(self.process.pid)
        with ExitStack() as stack:
            for ws in workspaces:
                fcntl.flock(stack.enter_context((ws.data / "lock").open()), fcntl.LOCK_EX)
            process.suspend()
            wait_for(lambda: process.status() == psutil.STATUS_STOPPED)
        yield
        process.resume()

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(timeout=30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def kill_with_children(self):
        """A wake has a session of its own, and would outlive the test."""
        is_running = self.process.poll() is None
        children = psutil.Process(self.process.pid).children(recursive=True) if is_running else []
        self.kill()
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
