"""A real daemon ends waits with no turn spent meanwhile."""

import os
import signal

import pytest

from tests.support.daemon import NO_SWEEPS
from tests.support.home import wait_for, write
from tests.support.limits import script, stored, turns, wait_for_status
from tests.support.runs import is_alive
from tests.support.webhook import Webhook


def serve(home, first_turn, more="", top=""):
    """The agent does `first_turn` once, and after that finishes each task with its brief."""
    body = f"if [ -e once ]; then cat >brief; echo TASK_DONE; else : >once; {first_turn}; fi"
    home.settings(f"{top}\ndefaults: {{run: [{script(home, 'agent', body)}], {more}}}")
    return home.daemon(first=[NO_SWEEPS])


def waiting_task(ws):
    task = ws.add("Long job")
    wait_for(lambda: stored(ws, task).get("wait", {}).get("since"))
    wait_for(lambda: stored(ws, task)["runs"][-1].get("outcome"))
    return task


@pytest.mark.parametrize(
    ("first_turn", "cause"),
    [
        ("echo 'TASK_WAIT --for-file ready'", "ready exists"),
        ("echo '**TASK_WAIT** --for-check `ready`'", "the check 'ready' passes"),
        ('todo wait "$AGENT_TODO_TASK" --for-file ready', "ready exists"),
    ],
)
def test_a_wait_costs_no_turn_and_survives_a_restart(home, first_turn, cause):
    (ws,) = home.agents("main")
    daemon = serve(home, first_turn, "checks: {ready: [sh, -c, 'test -e ready']}")
    task = waiting_task(ws)
    wait_for_status(ws, other := ws.add("Other work"), "done")
    daemon.kill()
    home.daemon(first=[NO_SWEEPS])
    write(ws.path / "ready", "")
    assert wait_for_status(ws, task, "done")["attempts"] == 1
    assert turns(ws) == [task, other, task]
    assert cause in (ws.path / "brief").read_text()


def test_a_wait_for_a_time_ends_by_a_timer(home):
    (ws,) = home.agents("main")
    serve(home, "echo 'Started the build.'; echo TASK_WAIT 1s")
    assert wait_for_status(ws, ws.add(), "done")["attempts"] == 1
    brief = (ws.path / "brief").read_text()
    assert all(text in brief for text in ("Started the build.", "the time came"))


def test_a_job_outlives_its_run_and_its_exit_ends_the_wait(home):
    (ws,) = home.agents("main")
    serve(home, '/bin/sleep 100 & echo $! >pid; echo "TASK_WAIT --for-pid $!"')
    task = waiting_task(ws)
    wait_for_status(ws, ws.add("Other work"), "done")
    assert is_alive(ws.path / "pid")
    os.kill(int((ws.path / "pid").read_text()), signal.SIGKILL)
    wait_for_status(ws, task, "done")
    assert "has exited" in (ws.path / "brief").read_text()


def test_past_max_wait_a_person_is_told(home):
    (ws,) = home.agents("main")
    with Webhook() as hook:
        serve(home, "echo TASK_WAIT --for-file never", "max_wait: 1s", f"alerts: ['{hook.url}']")
        task = ws.add()
        assert hook.wait_for(1) == ["main: a task is blocked"]
    assert "never exists" in hook.received[0]["message"]
    assert turns(ws) == [task]


def test_an_agent_that_always_waits_ends_with_a_person(home):
    (ws,) = home.agents("main")
    agent = script(home, "agent", "echo TASK_WAIT 1s")
    home.settings(f"defaults: {{run: [{agent}], max_wait: 3s}}")
    home.daemon(first=[NO_SWEEPS])
    assert "waited for 3s" in wait_for_status(ws, ws.add(), "blocked")["blocked_reason"]
    assert len(turns(ws)) <= 3
