import pytest

from tests.support.daemon import NO_SWEEPS, QUICK_RETRIES
from tests.support.home import run, todo, wait_for, write
from tests.support.webhook import Webhook


@pytest.fixture
def hook(home):
    with Webhook() as hook:
        home.settings(f"alerts: ['{hook.url}']")
        yield hook


def once():
    return run("agent-todo-daemon", "--once").err


def test_each_trouble_is_told_once_even_across_restarts(home, hook):
    ws, _ = home.agents("main", "ops")
    blocked, spent = ws.add("Deploy"), ws.add("Flaky", "--max-attempts", "1")
    ws("block", blocked, "--reason", "no key")
    ws("start", spent)
    ws("fail", spent, "--reason", "it broke")
    ws("plan", "Late", "--steps", "a; b", "--deadline", "2020-01-01")
    once(), once()
    assert hook.titles == [
        "main: a task is blocked",
        "main: a task is out of attempts",
        "main: a task is overdue",
    ]
    assert all(text in hook.received[0]["message"] for text in (blocked[:8], "Deploy", "no key"))
    ws("unblock", blocked)
    ws("block", blocked, "--reason", "no key")
    once()
    assert len(hook.received) == 4


def test_timers_bring_the_overdue_and_the_silent(home, hook):
    ws, late = home.agents("main", "late")
    daemon = home.daemon(first=[NO_SWEEPS])
    late.add("T", "--deadline", "2s")
    tasks = [ws.add("T", "--lease", "1s") for _ in range(2)]
    assert sorted(hook.wait_for(2)) == ["late: a task is overdue", "main is silent"]
    daemon.wait_for_log(f"not started {tasks[0][:8]}", times=2)
    assert len(hook.received) == 2
    ws("done", tasks[0])
    assert hook.wait_for(3)[2] == "main is silent"


def test_a_damaged_queue_is_told_once_for_each_time(home, hook):
    (ws,) = home.agents("main")
    for count in (1, 2):
        write(ws.tasks_file, "{")
        for _ in range(2):
            run("agent-todo-daemon", "--once", status=1)
        assert hook.titles == ["main: the queue is damaged"] * count
        ws.store()
        once()
    home.daemon(first=[NO_SWEEPS])
    write(ws.tasks_file, "")
    hook.wait_for(3)


def test_a_failed_send_is_tried_again_there_only_and_no_secret_is_logged(home, hook):
    (ws,) = home.agents("main")
    with Webhook() as failing:
        failing.is_failing = True
        home.settings(f"alerts: ['{failing.url}', '{hook.url}', 'nonsense://s3cret']")
        ws("block", ws.add())
        daemon = home.daemon(first=[NO_SWEEPS, QUICK_RETRIES])
        wait_for(lambda: failing.failures >= 3)
        failing.is_failing = False
        failing.wait_for(1)
        daemon.wait_for_log("sent an alert", times=2)
    assert len(hook.received) == 1
    assert daemon.log.count("did not reach entry 1") == 1
    said = [daemon.log, todo("config", "check", status=1).err, todo("doctor", status=1).out]
    assert all("entry 3" in text for text in said)
    said += [path.read_text() for path in home.path.rglob("*.json")]
    assert not any(secret in text for text in said for secret in ("s3cret", "t0ken"))


def test_an_earlier_block_and_a_hand_offs_record_owe_nothing(home, hook):
    ws, ops = home.agents("main", "ops")
    settings = home.settings_file.read_text()
    home.settings("")
    ws("block", ws.add())
    home.settings(settings)
    ops("block", ws("dispatch", "T", "--to-agent", "ops", "--json").json["id"])
    once()
    assert hook.titles == ["ops: a task is blocked"]
