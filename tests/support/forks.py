"""Real processes that start without importing the daemon anew, which is most of a short one's cost.

Each is a fork of `fork_server.py`, with the caller's environment, folder and umask.
"""

import atexit
import functools
import json
import os
import selectors
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

START_DAEMON = "from agent_todo_daemon.cli.daemon import main; raise SystemExit(main())"


def _interpreter_settings(env):
    """Return the variables that Python reads only as it starts."""
    return {name: env[name] for name in env if name.startswith(("PYTHON", "LANG", "LC_"))}


_SERVERS_SETTINGS = _interpreter_settings(os.environ)
_asking = threading.Lock()


def start_python(source, arguments, stdout, stderr, env=None, **options):
    """Start `python -c source`. It gets a new interpreter if a fork would differ from one."""
    env = dict(os.environ if env is None else env)
    arguments = [str(argument) for argument in arguments]
    if options or "sys.modules" in source or _interpreter_settings(env) != _SERVERS_SETTINGS:
        command = [sys.executable, "-c", source, *arguments]
        return subprocess.Popen(command, stdout=stdout, stderr=stderr, env=env, **options)
    return _Fork(source, arguments, stdout, stderr, env)


def run_python(source, *arguments, timeout=120, **options):
    """As `subprocess.run`, with the output captured as text."""
    pipes = [os.pipe(), os.pipe()]
    with ThreadPoolExecutor() as pool:
        texts = [pool.submit(_read_all, reader) for reader, _ in pipes]
        with open(pipes[0][1], "wb") as out, open(pipes[1][1], "wb") as err:
            process = start_python(source, arguments, out, err, **options)
        try:
            status = process.wait(timeout)
        finally:
            process.kill()
        return subprocess.CompletedProcess(arguments, status, *(t.result(timeout) for t in texts))


def _read_all(descriptor):
    with open(descriptor, encoding="utf-8") as file:
        return file.read()


@functools.cache
def _server():
    """Return its socket and its process. It ends when the socket is closed."""
    ours, theirs = socket.socketpair()
    with theirs:
        server = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("fork_server.py")],
            stdin=theirs,
            # Python notes whether these can seek. What holds for a pipe holds for any output.
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd="/",
            env=_SERVERS_SETTINGS | {"HOME": "/nowhere"},
        )
    atexit.register(lambda: (ours.close(), server.wait()))
    return ours, server


class _Fork:
    """The part of `subprocess.Popen` that tests use."""

    def __init__(self, source, arguments, stdout, stderr, env):
        self.args, self.returncode = arguments, None
        self._link, theirs = socket.socketpair()
        with _asking, theirs:
            os.umask(umask := os.umask(0o077))
            requests, self._server = _server()
            socket.send_fds(requests, [b"."], [theirs.fileno(), stdout.fileno(), stderr.fileno()])
        request = {"source": source, "arguments": arguments, "folder": os.getcwd(), "umask": umask}
        request["env"] = {name: os.fspath(value) for name, value in env.items()}
        self._link.sendall(json.dumps(request).encode() + b"\n")
        self._answers = self._link.makefile("rb", buffering=0)
        self.pid = self._answer()

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def wait(self, timeout=None):
        if self.returncode is None:
            with selectors.DefaultSelector() as selector:
                selector.register(self._link, selectors.EVENT_READ)
                if not selector.select(timeout):
                    raise subprocess.TimeoutExpired(self.args, timeout)
            with self._link, self._answers:
                self.returncode = self._answer()
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def _answer(self):
        with suppress(ConnectionResetError, ValueError):
            return int(self._answers.readline())
        raise AssertionError(f"the fork server failed: {self._server.communicate(timeout=20)[1]}")
