import json
import sys

import pytest

from tests.support.home import wait_for, write
from tests.support.limits import TODO
from tests.support.runs import is_alive

REPORT = "[sh, -c, 'echo no report yet; test -f report.pdf']"


@pytest.fixture
def ws(home):
    home.settings(f"defaults: {{checks: {{report: {REPORT}}}}}")
    return home.agents("main", "ops")[0]


def test_done_counts_only_once_the_check_passes_in_the_workspace(home, ws):
    task = ws.add("Write it", "--check", "Report")
    assert "checks pass: report" in ws("start").out
    write(home.path / "report.pdf", "")
    assert "no report yet" in ws("done", task, "--note", "Written", status=1).err
    assert (ws.status_of(task), ws.show(task)["attempts"]) == ("running", 2)
    write(ws.path / "report.pdf", "")
    assert ws("done", task, "--note", "Written", "--json").json["result"] == "Written"


def test_failing_the_check_again_and_again_spends_the_attempts(ws):
    ws("start", task := ws.add("Write it", "--check", "report"))
    errors = [ws("done", task, status=1).err for _ in range(3)]
    assert ["is blocked" in error for error in errors] == [False, False, True]
    ws("unblock", "--all")
    assert "no report yet" in ws("start").out


def test_the_briefs_commands_still_work_after_a_failed_check(ws):
    ws("start", task := ws.add("Write it", "--check", "report"))
    ws("done", task, status=1)
    assert ws("block", task, "--attempt", "1", "--json").json["status"] == "blocked"


@pytest.mark.parametrize("before", ["show", "block"])
def test_a_task_that_is_not_running_must_pass_too(ws, before):
    ws(before, task := ws.add("Write it", "--check", "report"))
    status = ws.status_of(task)
    ws("done", task, status=1)
    assert (ws.status_of(task), ws.show(task)["attempts"]) == (status, 0)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_always_check_comes_from_the_settings_whatever_the_workspace_says(home, ws, encoding):
    text = f"agents: {{main: {{checks: {{report: {REPORT}}}, always_check: [report]}}}}"
    home.settings(text.encode(encoding))
    task = ws.add()
    cache = ws.data / "cache.json"
    assert "test -f" not in cache.read_text()
    write(cache, json.dumps(json.loads(cache.read_text())).replace('["report"]', "[]"))
    assert "no report yet" in ws("done", task, status=1).err
    ops = home.workspace("ops")
    ops("done", ops.add())


def test_a_check_is_only_ever_a_name_from_the_settings(ws):
    assert "This agent has: report" in ws("add", "x", "--check", "true", status=1).err
    ws.amend(task := ws.add(), done_when={"checks": ["sh"]})
    assert "no check named 'sh'" in ws("done", task, status=1).err


@pytest.mark.parametrize("settings", ["", "defaults: {lease: [}"])
def test_losing_the_settings_passes_no_check(home, ws, settings):
    task = ws.add("Write it", "--check", "report")
    home.settings(settings)
    ws("done", task, status=1)
    assert ws.stored[0]["status"] == "pending"


def test_a_check_travels_with_a_hand_off_and_a_series_but_not_to_steps(home, ws, clock):
    ops = home.workspace("ops")
    sent = ws("dispatch", "T", "--to-agent", "ops", "--check", "report", "--json").json["id"]
    write(ws.path / "report.pdf", "")
    ops("done", sent, status=1)
    plan = ws("plan", "P", "--steps", "a", "--repeat", "daily", "--check", "report", "--json").json
    ws("done", plan["id"])
    (ws.path / "report.pdf").unlink()
    following, step = ws.stored[-2:]
    ws("done", step["id"]), ws("done", following["id"], status=1)


def test_the_agent_gets_the_end_of_a_long_output(home, ws):
    noisy = home.program(
        "noisy", "import os; os.write(1, b'\\xff' * 10**6 + b'the point'); exit(3)"
    )
    home.settings(f"defaults: {{checks: {{noisy: [{noisy}]}}}}")
    error = ws("done", ws.add("T", "--check", "noisy"), status=1).err
    assert all(text in error for text in ("the point", "exit 3"))
    assert len(error) < 5000


def test_a_check_that_hangs_or_is_missing_fails(home, ws):
    hang = f"[sh, -c, 'echo $$ >pid; exec {sys.executable} -c \"import signal; signal.pause()\"']"
    home.settings(f"defaults: {{check_timeout: 1s, checks: {{hang: {hang}, gone: [no-such]}}}}")
    assert "time limit" in ws("done", ws.add("T", "--check", "hang"), status=1).err
    wait_for(lambda: not is_alive(ws.path / "pid"))
    assert "no-such was not found" in ws("done", ws.add("T", "--check", "gone"), status=1).err


def test_the_queue_is_not_locked_while_a_check_runs(home, ws):
    home.settings(f"defaults: {{check_timeout: 20s, checks: {{adds: [{TODO}, add, Meanwhile]}}}}")
    ws("done", ws.add("T", "--check", "adds"))
    assert ws.next_title() == "Meanwhile"
