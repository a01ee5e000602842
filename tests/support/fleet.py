"""Agents with a scripted model behind them, for a real daemon to give runs to.

    (ops,) = fleet.agents("ops", defaults={"lease": "2s"})     # Keywords are settings.
    fleet.script("Did it.", "TASK_DONE")                        # See script.py.
    fleet.daemon()

`heard` has the message of each run that reached the model.
"""

import json

import psutil

from tests.runtimes.scripted_command import ScriptedCommand
from tests.support.daemon import NO_SWEEPS
from tests.support.gateway import StandInGateway
from tests.support.home import SCRIPTS, wait_for
from tests.support.script import Exec

PATIENCE = 60


def todo_step(arguments):
    """Have the model run `agent-todo` in its workspace."""
    return Exec(f'HOME="$PWD/.." {SCRIPTS}/agent-todo {arguments} >/dev/null')


def stored(ws, task_id):
    """Read the file, since a command would also end leases in the daemon's place."""
    return next(task for task in ws.stored if task["id"] == task_id)


def outcomes(ws, task_id):
    return [run.get("outcome") for run in stored(ws, task_id).get("runs", [])]


def notes(task, event):
    return [entry.get("note") for entry in task["history"] if entry["event"] == event]


def reaches(ws, task_id, status):
    """Wait until the task has this status and no open run, and return it."""
    try:
        wait_for(
            lambda: stored(ws, task_id)["status"] == status and all(outcomes(ws, task_id)), PATIENCE
        )
    except AssertionError:
        raise AssertionError(f"never {status}: {stored(ws, task_id)}") from None
    return stored(ws, task_id)


def is_in_run(ws, task_id):
    return outcomes(ws, task_id)[-1:] == [None] and bool(stored(ws, task_id).get("started_at"))


def held_in(stall, ws, task_id):
    """Wait until the model is in the stall, and the daemon has recorded the run's start."""
    assert stall.reached.wait(PATIENCE)
    wait_for(lambda: is_in_run(ws, task_id), PATIENCE)


class _Fleet:
    defaults = {}  # noqa: RUF012

    def __init__(self, home, model):
        self.heard = []
        self._home, self._model = home, model
        self.script = model.script
        answer_to = self.script.answer_to

        def listen(messages, *more):
            if messages[-1][0] == "user":
                self.heard.append(messages[-1][1])
            return answer_to(messages, *more)

        self.script.answer_to = listen

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self._home.stop_daemons()
        finally:
            self._model.__exit__()

    @property
    def titles(self):
        """The titles of the tasks whose briefs were heard, in order."""
        briefs = (text for text in self.heard if text.startswith("EXECUTE_NOW"))
        return [text.partition("\ntitle: ")[2].partition("\n")[0] for text in briefs]

    def agents(self, *ids, **settings):
        workspaces = self._make_agents(ids)
        self.settings(**settings)
        return workspaces

    def settings(self, defaults=None, **more):
        self._home.settings(json.dumps({"defaults": self.defaults | (defaults or {})} | more))

    def daemon(self, *first):
        return self._home.daemon(first=[NO_SWEEPS, *first])


class GatewayFleet(_Fleet):
    def __init__(self, home, version):
        self.gateway = StandInGateway(home, version)
        super().__init__(home, self.gateway)

    def _make_agents(self, ids):
        return self.gateway.agents(*ids)

    def wait_until_idle(self):
        sessions = self.gateway.sessions
        wait_for(lambda: all(each.info["status"] != "running" for each in sessions.values()))


class CommandFleet(_Fleet):
    def __init__(self, home):
        agent = ScriptedCommand(home)
        self.defaults = {"run": [str(agent.program)]}
        super().__init__(home, agent)

    def _make_agents(self, ids):
        return self._home.agents(*ids)

    def wait_until_idle(self):
        script = f"{self._model.program}.py"
        wait_for(
            lambda: all(
                script not in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"])
            )
        )
