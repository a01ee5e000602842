"""Alerts from a real daemon to a server on loopback."""

import json
import re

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


def test_an_alert_that_is_refused_holds_up_no_later_one(home, hook):
    (ws,) = home.agents("main")
    hook.refuses = lambda body: "Poison" in body["message"]
    ws("block", ws.add("Poison"))
    ws("block", ws.add("Second"))
    home.daemon(first=[NO_SWEEPS, QUICK_RETRIES])
    wait_for(lambda: hook.failures >= 2)
    ws("block", ws.add("Third"))
    hook.wait_for(2)
    hook.refuses = lambda body: False
    hook.wait_for(3)
    assert [a["message"].split('"')[1] for a in hook.received] == ["Second", "Third", "Poison"]


def test_a_slow_receiver_gets_an_alert_once_and_holds_up_no_other(home, hook):
    (ws,) = home.agents("main")
    with Webhook() as slow:
        slow.may_answer.clear()
        home.settings(f"alerts: ['{slow.url}?cto=1', '{hook.url}']")
        ws("block", ws.add())
        shorter = "import agent_todo_daemon.daemon.integrations.alerts as a; a.READ_TIMEOUT = 2"
        daemon = home.daemon(first=[NO_SWEEPS, QUICK_RETRIES, shorter])
        daemon.wait_for_log("sent an alert", times=2)
    assert (len(slow.received), len(hook.received)) == (1, 1)


def test_an_alert_fits_discord_and_pings_nobody(home, hook):
    (ws,) = home.agents("main")
    home.settings(f"alerts: ['discord://{'1' * 24}/{'t' * 64}']")
    to_loopback = (
        "from apprise.plugins.discord import NotifyDiscord as D; "
        f"D.notify_url = 'http://127.0.0.1:{hook.server_port}'"
    )
    ws("block", ws.add("@everyone @here <@&12>"), "--reason", "@everyone " + "😀" * 3000)
    home.daemon(first=[to_loopback]).wait_for_log("sent an alert")
    (text,) = [post["content"] for post in hook.received]
    assert len(text.encode("utf-16-le")) // 2 <= 2000
    assert not re.search("@everyone|@here|<@", json.dumps(hook.received))
    assert text.endswith("frees it.")


def test_an_alert_fits_a_service_with_short_messages(home, hook):
    (ws,) = home.agents("main")
    as_sms = "from apprise.plugins.custom_json import NotifyJSON as J; J.body_maxlen = 160"
    ws("block", ws.add("T" * 200), "--reason", "r" * 900)
    home.daemon(first=[as_sms]).wait_for_log("sent an alert")
    (alert,) = hook.received
    assert len(alert["title"] + alert["message"]) <= 160
    assert alert["message"].endswith("frees it.")
