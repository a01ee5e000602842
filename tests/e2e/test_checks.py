"""A run's `TASK_DONE` counts only once the checks pass."""

from tests.support.daemon import NO_SWEEPS
from tests.support.home import wait_for, write
from tests.support.limits import script, stored, turns, wait_for_status
from tests.support.webhook import Webhook

REPORT = "checks: {report: [sh, -c, 'echo no report yet; test -f report.pdf']}"
SLOW = "checks: {slow: [sh, -c, 'echo $$ >>checks; while [ ! -e go ]; do /bin/sleep 0.02; done']}"


def serve(home, body, more, top=""):
    home.settings(f"{top}\ndefaults: {{run: [{script(home, 'agent', body)}], {more}}}")
    return home.daemon(first=[NO_SWEEPS])


def test_the_agent_reads_why_the_check_failed_and_mends_the_work(home):
    (ws,) = home.agents("main")
    body = 'case "$(cat)" in *"no report yet"*) : >report.pdf; echo Mended;; esac; echo TASK_DONE'
    serve(home, body, REPORT)
    done = wait_for_status(ws, ws.add("Write it", "--check", "report"), "done")
    assert (done["result"], done["attempts"]) == ("Mended", 2)


def test_work_that_never_passes_goes_to_a_person(home):
    (ws,) = home.agents("main")
    with Webhook() as hook:
        serve(
            home, "echo TASK_DONE", f"{REPORT}, always_check: [report]", f"alerts: ['{hook.url}']"
        )
        task = ws.add()
        assert hook.wait_for(1) == ["main: a task is out of attempts"]
    assert "no report yet" in hook.received[0]["message"]
    assert turns(ws) == [task] * 3


def test_a_verdict_after_a_refused_done_is_checked_too(home):
    (ws,) = home.agents("main")
    serve(home, 'todo done "$AGENT_TODO_TASK"; echo TASK_DONE', REPORT)
    wait_for_status(ws, task := ws.add("Write it", "--check", "report"), "blocked")
    assert turns(ws) == [task] * 2


def test_a_slow_check_holds_no_lock_and_a_restart_neither_skips_it_nor_redoes_the_work(home):
    (ws,) = home.agents("main")
    daemon = serve(home, "echo Written; echo TASK_DONE", SLOW)
    task = ws.add("Write it", "--check", "slow")
    checks = ws.path / "checks"
    wait_for(checks.exists)
    ws.add("Meanwhile", "--hold")
    assert daemon.stop() == 0
    home.daemon(first=[NO_SWEEPS])
    wait_for(lambda: len(checks.read_text().split()) == 2)
    assert stored(ws, task)["status"] == "running"
    write(ws.path / "go", "")
    assert wait_for_status(ws, task, "done")["result"] == "Written"
    assert turns(ws) == [task]


def test_a_task_that_is_cancelled_during_its_check_stays_cancelled(home):
    (ws,) = home.agents("main")
    serve(home, "echo TASK_DONE", SLOW)
    task = ws.add("Write it", "--check", "slow")
    wait_for((ws.path / "checks").exists)
    ws("cancel", task)
    following = ws.add("Next")
    wait_for_status(ws, following, "done")
    write(ws.path / "go", "")
    assert ws.status_of(task) == "cancelled"
