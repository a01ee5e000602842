"""A throw-away HOME, and the ways in which a test acts in it."""

import contextlib
import io
import json
import os
import resource
import secrets
import shutil
import socket
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from agent_todo_daemon.cli.main import main
from tests.support.forks import START_DAEMON, run_python

ROOT = Path(__file__).parents[2]
CASES = ROOT / "tests" / "cases"
SCRIPTS = Path(sys.executable).parent
TOOLS = {name: shutil.which(name) for name in ("sh", "bash", "cat", "dirname", "env")}


def cases(name):
    return json.loads((CASES / name).read_text(encoding="utf-8"))["cases"]


def wait_for(condition, timeout=20):
    give_up = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.01)
    return result


def free_port():
    """It is below those that the system hands out, so no connection takes it during a restart."""
    while True:
        with socket.socket() as probe, contextlib.suppress(OSError):
            probe.bind(("127.0.0.1", 20_000 + secrets.randbelow(12_000)))
            return probe.getsockname()[1]


def write(path, content):
    """Save in one step, so that a daemon never sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name}.saving")
    temporary.write_bytes(content if isinstance(content, bytes) else content.encode())
    temporary.replace(path)
    return path


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return self.out.splitlines()

    @property
    def json(self):
        return json.loads(self.out)


def todo(*arguments, status=0):
    return in_this_process(main, arguments, status)


def in_this_process(program, arguments, status):
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            exit_status = program([str(argument) for argument in arguments])
        except SystemExit as exit:
            exit_status = exit.code
    assert exit_status == status, out.getvalue() + err.getvalue()
    return Result(exit_status, out.getvalue(), err.getvalue())


def run(program, *arguments, status=0, **options):
    """Run a real process. Our own programs are found by name."""
    options.setdefault("timeout", 120)
    if program == "agent-todo-daemon":
        return run_forked(START_DAEMON, *arguments, status=status, **options)
    path = SCRIPTS / program if str(program).startswith("agent-todo") else program
    command = [path, *map(str, arguments)]
    return _checked(
        subprocess.run(command, capture_output=True, encoding="utf-8", **options), status
    )


def with_file_size_limit(size):
    """Return options for `run`. Under the limit, Python would cache bytecode that is cut short."""
    return {
        "preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        "env": os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    }


def run_forked(source, *arguments, status=0, **options):
    """Run Python source in a real process that has the daemon imported."""
    return _checked(run_python(source, *arguments, **options), status)


def _checked(done, status):
    assert done.returncode == status, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return Result(done.returncode, done.stdout, done.stderr)


def run_as_printed(brief, verb):
    """Run one of a brief's commands the hard way: from another folder, with no PATH."""
    (line,) = [
        line
        for line in brief.partition("\n\n")[2].splitlines()
        if f" {verb} " in line and line.lstrip("'").startswith("/")
    ]
    return run("/bin/sh", "-c", line, cwd="/", env={"PATH": "/nowhere", "HOME": os.environ["HOME"]})


class Workspace:
    def __init__(self, path):
        self.path = path
        self.data = path / ".agent-todo"
        self.tasks_file = self.data / "tasks.json"
        self.heartbeat = path / "HEARTBEAT.md"

    def __call__(self, *arguments, status=0):
        return todo("--workspace", self.path, *arguments, status=status)

    def add(self, title="A task", *flags):
        return self("add", title, *flags, "--json").json["id"]

    def show(self, task_id):
        return self("show", task_id, "--json").json

    def status_of(self, task_id):
        return self.show(task_id)["status"]

    def next_title(self):
        task = self("run-pending", "--json").json
        return task and task["title"]

    @property
    def stored(self):
        return json.loads(self.tasks_file.read_bytes())["tasks"] if self.tasks_file.exists() else []

    @property
    def inbox(self):
        path = self.data / "inbox.md"
        return path.read_text(encoding="utf-8") if path.exists() else ""

    def store(self, *tasks):
        """Write the queue as a program that takes no lock would."""
        write(self.tasks_file, json.dumps({"version": 2, "tasks": tasks}, indent=2))

    def amend(self, task_id, **fields):
        self.store(*(task | fields if task["id"] == task_id else task for task in self.stored))

    def snapshot(self):
        files = (path for path in self.path.rglob("*") if path.is_file())
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}


class Home:
    def __init__(self, path):
        self.path = path
        self.bin = path / "bin"
        self.bin.mkdir(parents=True)
        for name, real in TOOLS.items():
            (self.bin / name).symlink_to(real)
        self.settings_file = path / ".config" / "agent-todo" / "config.yaml"
        self.openclaw_file = path / ".openclaw" / "openclaw.json"
        self._daemons = []

    def workspace(self, name, create=True):
        if create:
            (self.path / name).mkdir(parents=True, exist_ok=True)
        return Workspace(self.path / name)

    def settings(self, text):
        return write(self.settings_file, text)

    def openclaw(self, text):
        return write(self.openclaw_file, text)

    def agents(self, *ids):
        """Give OpenClaw these agents, and return their workspaces."""
        roster = [{"id": agent_id, "workspace": f"~/{agent_id}"} for agent_id in ids]
        self.openclaw(json.dumps({"agents": {"list": roster}}))
        return [self.workspace(agent_id) for agent_id in ids]

    def program(self, name, python_source):
        """Put a stand-in for another program on the PATH."""
        script = write(self.bin / f"{name}.py", python_source)
        launcher = write(self.bin / name, f'#!/bin/sh\nexec "{sys.executable}" "{script}" "$@"\n')
        launcher.chmod(0o755)
        return launcher

    def daemon(self, *arguments, ready="INFO ready", is_forked=True, **options):
        from tests.support.daemon import Daemon

        log = self.path / f"daemon-{len(self._daemons)}.log"
        self._daemons.append(Daemon(log, arguments, is_forked=is_forked, **options))
        return self._daemons[-1].wait_until(ready)

    def stop_daemons(self):
        for daemon in self._daemons:
            daemon.kill_with_children()
        for daemon in self._daemons:
            assert "Traceback" not in daemon.log
            assert "Unexpected" not in daemon.log
            assert " ERROR " not in daemon.log
