import os
import subprocess

import pytest

from tests.support.home import write
from tests.support.limits import stored


@pytest.fixture
def task(ws, clock):
    ws("start", task := ws.add("Long job"))
    return task


def test_a_wait_spends_no_attempt_and_lets_other_work_run(ws, task, clock):
    ws.add("Other")
    assert "next: " in ws("wait", task, "--until", "10m", "--note", "Look at job 7").out
    assert (ws.show(task)["attempts"], ws.next_title()) == (0, "Other")
    assert "put aside until 2027-01-04T08:10" in ws("why", task).out
    assert "not ready" in ws("start", task, status=1).err
    clock.advance(minutes=10)
    brief = ws("start", task).out
    assert all(text in brief for text in ("Look at job 7", "the time came"))
    assert "attempt:" not in brief


def test_a_file_counts_from_the_callers_folder(home, ws, task):
    ws("wait", task, "--for-file", "out/report.pdf", "--until", "1h")
    assert ws.next_title() is None
    path = write(home.path / "out/report.pdf", "")
    assert f"{path} exists" in ws("start").out


def test_the_time_ends_a_wait_for_something_else_and_the_brief_says_so(ws, task, clock):
    ws("wait", task, "--for-file", "never", "--until", "1h")
    clock.advance(hours=1)
    assert "nothing else that it waited for" in ws("start").out


@pytest.mark.parametrize("ending", [["done", "--note"], ["cancel", "--reason"]])
def test_another_tasks_end_brings_its_result(ws, task, ending):
    other = ws.add("Other", "--hold")
    ws("wait", task, "--for-task", other[:6])
    assert ws.next_title() is None
    assert f"unblock {other[:8]}" in ws("why", task).out
    ws(ending[0], other, ending[1], "What came of it")
    assert "What came of it" in ws("start").out


def test_waiting_for_a_hand_off_takes_the_place_of_its_follow_up(home):
    a, b = home.agents("a", "b")
    a("start", task := a.add())
    review = a("dispatch", "Review", "--to-agent", "b", "--json").json["id"]
    a("wait", task, "--for-task", review)
    b("done", review, "--note", "Approved")
    assert "Approved" in a("start").out
    assert len(a.stored) == 2


def test_a_process_that_exits_ends_the_wait_even_before_it_is_reaped(ws, task):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as job:
        ws("wait", task, "--for-pid", job.pid)
        assert ws.next_title() is None
        job.stdin.close()
        os.waitid(os.P_PID, job.pid, os.WEXITED | os.WNOWAIT)
        assert f"process {job.pid} has exited" in ws("start").out


def test_a_reused_pid_does_not_keep_a_task_waiting(ws, task):
    ws("wait", task, "--for-pid", os.getpid())
    assert ws.next_title() is None
    ws.amend(task, wait=stored(ws, task)["wait"] | {"process": "an earlier one"})
    assert "has exited" in ws("start").out


def test_past_max_wait_a_person_decides_and_unblock_begins_anew(ws, task, clock):
    for _ in range(2):
        ws("wait", task, "--for-file", "never")
        clock.advance(days=6, hours=23)
        assert "put aside" in ws("why", task).out
        clock.advance(hours=1)
        assert "waited for 7d in all" in ws("why", task).out
        ws("unblock", task), ws("start", task)


@pytest.mark.parametrize(
    "flags",
    [
        ["--until", "1s"],
        ["--until", "2020-01-01"],
        ["--for-file", "/"],
        ["--for-pid", "999999999"],
        ["--for-file", "never", "--until", "1s"],
    ],
)
def test_waiting_again_and_again_backs_off_and_ends_with_a_person(ws, task, clock, flags):
    for _ in range(30):
        ws("wait", task, *flags)
        gap = 1
        while not ws("start", "--json").json and ws.status_of(task) != "blocked":
            clock.advance(seconds=(gap := gap * 8))
        if ws.status_of(task) == "blocked":
            break
    assert "waited for 7d in all" in ws.show(task)["blocked_reason"]


def test_a_few_jobs_in_a_row_are_not_slowed(home, ws, task):
    for number in range(6):
        ws("wait", task, "--for-file", f"part-{number}")
        write(home.path / f"part-{number}", "")
        ws("start", task)


def test_a_first_wait_for_a_distant_time_uses_up_nothing_of_max_wait(ws, task, clock):
    ws("wait", task, "--until", "30d")
    clock.advance(days=30)
    ws("start", task), ws("wait", task, "--for-file", "never")
    clock.advance(days=6)
    assert "put aside" in ws("why", task).out
    clock.advance(days=1)
    assert "is blocked" in ws("why", task).out


def test_a_person_can_end_a_wait(ws, task):
    ws("wait", task, "--until", "1d"), ws("unblock", task, "--note", "It is there")
    assert all(text in ws("start").out for text in ("a person ended the wait", "It is there"))


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ([], 2, "nothing to wait for"),
        (["--until", "soonish"], 1, "soonish"),
        (["--for-pid", "0"], 1, "not a process id"),
        (["--for-pid", "$!"], 1, "not a process id"),
        (["--for-task", "ffff"], 1, "not found"),
        (["--for-check", "tests"], 1, "no check named"),
        (["--until", "1h", "--attempt", "7"], 1, "is over"),
    ],
)
def test_a_bad_wait_leaves_the_task_running(ws, task, flags, status, message):
    assert message in ws("wait", task, *flags, status=status).err
    assert (ws.status_of(task), ws.show(task)["attempts"]) == ("running", 1)


def test_a_wait_that_could_never_end_is_refused(ws, task):
    dependent, waiter = ws.add("Next", "--depends-on", task), ws.add()
    ws("wait", waiter, "--for-task", task)
    for other in task, dependent, waiter:
        assert "cycle" in ws("wait", task, "--for-task", other, status=1).err
