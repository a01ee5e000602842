"""Starting runs on a runtime directly, and recording what it reports."""

import os
import uuid
from dataclasses import replace

import psutil

from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.paths import default_settings
from agent_todo_daemon.runtimes.base import Accepted, Activity, Ended, OutOfSight, RunRequest
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
from tests.support.home import wait_for


def loaded_config():
    return load_config(Origin(default_settings(), {}))


def is_alive(pid_file):
    try:
        return psutil.Process(int(pid_file.read_text())).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for_pid(pid_file, timeout=60):
    wait_for(lambda: pid_file.exists() and pid_file.read_text().endswith("\n"), timeout)


class Watched:
    """One run's events. `end` also checks their order."""

    def __init__(self, request, begin, timeout):
        self.request = request
        self.events = []
        self._timeout = timeout
        self.run = begin(request, self.events.append)

    def wait_until_accepted(self):
        assert wait_for(lambda: self.events, self._timeout)[0] == Accepted()
        return self

    @property
    def has_ended(self):
        return any(isinstance(event, Ended) for event in self.events)

    def end(self):
        wait_for(lambda: self.has_ended, self._timeout)
        *before, ended = (event for event in self.events if not isinstance(event, OutOfSight))
        assert isinstance(ended, Ended)
        assert before[:1] in ([], [Accepted()])
        assert all(isinstance(event, Activity) for event in before[1:])
        return ended


class Runs:
    """Stands where the daemon would. `restart` puts a new runtime in the place of the old one."""

    def __init__(self, home, workspace, make=None, timeout=60):
        self.connections = []
        self._make = make or self._openclaw
        self._folder = os.path.join(home, "runs")
        self._workspace = str(workspace)
        self._timeout = timeout
        self.runtime = self._make()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        getattr(self.runtime, "close", lambda: None)()

    def restart(self):
        self.__exit__()
        self.runtime = self._make()

    def request(self, message="Do the task.", session=None, agent="ops"):
        run_id = uuid.uuid4().hex[:12]
        session = session or f"agent:{agent}:agent-todo:{run_id}"
        return RunRequest(run_id, agent, self._workspace, "t1", message, session, self._folder)

    def start(self, *arguments, **options):
        return Watched(self.request(*arguments, **options), self.runtime.start, self._timeout)

    def reattach(self, request):
        return Watched(replace(request, message=""), self.runtime.reattach, self._timeout)

    def forget(self, *sessions):
        answers = []
        self.runtime.forget(sessions, answers.append)
        return wait_for(lambda: answers, self._timeout)[0]

    def _openclaw(self):
        return OpenClawRuntime(loaded_config(), lambda: self.connections.append(True))
