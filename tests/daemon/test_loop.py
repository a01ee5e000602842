"""The order of passes when many are due."""

import re
import signal

from tests.support.daemon import NO_SWEEPS
from tests.support.home import wait_for

# In the first pass after a reload, a task comes for the agent whose turn is furthest away.
ADD_DURING_RELOAD = """
import sys, time
from agent_todo_daemon import add_task
from agent_todo_daemon.daemon.loop import Daemon
reconcile, reload, todo = Daemon._reconcile, Daemon._reload, []
def reloading(self, was_asked):
    reload(self, was_asked)
    todo.append(list(self._reconcilers.by_workspace)[50])
def reconciling(self, workspace, reconciler):
    if todo:
        print("reloaded", file=sys.stderr)
        add_task("Urgent", workspace=todo.pop())
        while self._calls.empty():
            time.sleep(0.01)
    print("pass", reconciler.agent.spec.id, file=sys.stderr)
    reconcile(self, workspace, reconciler)
Daemon._reload, Daemon._reconcile = reloading, reconciling
"""


def test_a_new_task_does_not_wait_for_the_passes_that_a_reload_asks_for(home):
    names = [f"a{number}" for number in range(100)]
    spaces = home.agents(*names)
    assert home.daemon().stop() == 0  # A first pass writes files, which asks for a second.
    daemon = home.daemon(first=[NO_SWEEPS, ADD_DURING_RELOAD])
    daemon.process.send_signal(signal.SIGHUP)

    def passes():
        return re.findall(r"^pass (\w+)", daemon.log.partition("\nreloaded\n")[2], re.M)

    wait_for(lambda: set(passes()) == set(names))
    wait_for(lambda: "title: Urgent" in spaces[50].inbox)
    assert passes().index("a50") < 45
