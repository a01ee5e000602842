"""Token budgets, and the reports of what was spent: `usage`, `log` and `digest`."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.daemon import NO_SWEEPS, QUICK_SWEEPS
from tests.support.gateway import StandInGateway
from tests.support.home import run, todo, wait_for
from tests.support.limits import statuses, wait_for_status
from tests.support.script import Exec, Say
from tests.support.webhook import Webhook

# Where it is about noon, so that no test sees the day change.
ZONE = f"Etc/GMT{datetime.now(UTC).hour - 12:+d}"
A_DAY_LATER = """
from datetime import timedelta
from agent_todo_daemon.agents.agent import Agent
now = Agent.now
Agent.now = lambda agent: now(agent) + timedelta(days=1)
"""


@pytest.fixture
def gateway(home):
    with StandInGateway(home) as gateway:
        yield gateway


@pytest.fixture
def hook():
    with Webhook() as hook:
        yield hook


def settings(home, hook, more):
    home.settings(f"timezone: {ZONE}\nalerts: ['{hook.url}']\n{more}")


def once():
    run("agent-todo-daemon", "--once", timeout=60)


def test_the_days_budget_stops_one_agent_with_one_alert_whatever_is_reset(home, gateway, hook):
    ws, ops = gateway.agents("main", "ops")
    gateway.script(Say("TASK_DONE", tokens=60))
    settings(home, hook, "agents: {main: {max_tokens_per_day: 100}}")
    ws.add(), ws.add(), ws.add()
    daemon = home.daemon(first=[NO_SWEEPS])
    assert hook.wait_for(1) == ["main: today's token budget is spent"]
    tomorrow = datetime.now(UTC) + timedelta(hours=12 - datetime.now(UTC).hour, days=1)
    for text in "120 tokens", f"resumes at {tomorrow:%Y-%m-%d}T00:00":
        assert text in hook.received[0]["message"]
    wait_for_status(ops, ops.add(), "done")
    assert statuses(ws) == ["done", "done", "pending"]
    assert daemon.stop() == 0

    shutil.rmtree(ws.data)
    again = ws.add()
    ws("resume"), once()
    assert len(gateway.turns) == 3
    assert sum("budget" in title for title in hook.titles) == 1
    home.daemon(first=[NO_SWEEPS, A_DAY_LATER])
    wait_for_status(ws, again, "done")


def test_raising_the_days_budget_resumes_work_at_once(home, gateway, hook):
    (ws,) = gateway.agents("main")
    settings(home, hook, "defaults: {max_tokens_per_day: 10}")
    _, second = ws.add(), ws.add()
    home.daemon(first=[NO_SWEEPS])
    hook.wait_for(1)
    settings(home, hook, "defaults: {max_tokens_per_day: 1k}")
    wait_for_status(ws, second, "done")


def test_a_tasks_budget_blocks_that_task_until_it_is_raised(home, gateway, hook):
    (ws,) = gateway.agents("main")
    gateway.script(*[Say("TASK_FAILED", tokens=60)] * 2, "TASK_DONE")
    limits = "defaults: {{max_tokens_per_task: {}, retry_after: 0, max_attempts: 9}}".format
    settings(home, hook, limits(100))
    daemon = home.daemon(first=[NO_SWEEPS])
    task = ws.add()
    assert hook.wait_for(1) == ["main: a task is blocked"]
    assert all(text in hook.received[0]["message"] for text in ("120 tokens", "resumes once"))
    wait_for_status(ws, ws.add("Other work"), "done")
    assert daemon.stop() == 0

    ws.amend(task, runs=[])
    ws("unblock", task), once()
    assert (ws.status_of(task), len(gateway.turns)) == ("blocked", 3)
    settings(home, hook, limits(200))
    ws("unblock", task), once()
    assert ws.status_of(task) == "done"


@pytest.mark.parametrize(
    ("limit", "status"), [("max_tokens_per_task", "blocked"), ("max_tokens_per_day", "pending")]
)
def test_a_run_that_calls_tools_for_ever_is_stopped_at_its_budget(
    home, gateway, hook, limit, status
):
    (ws,) = gateway.agents("main")
    gateway.script(Exec("true", tokens=30))
    settings(home, hook, f"defaults: {{{limit}: 100}}")
    home.daemon(first=[NO_SWEEPS])
    task = ws.add()
    hook.wait_for(1)
    assert limit in hook.received[0]["message"]
    assert wait_for_status(ws, task, status).get("attempts", 0) == 0
    assert len(gateway.turns) == 1


def test_usage_log_and_digest_tell_what_happened_and_what_it_cost(home, gateway, hook):
    ws, ops = gateway.agents("main", "ops")
    gateway.script(Say("Written.\nTASK_DONE", tokens=70), Say("Which key?\nTASK_ASK", tokens=5))
    settings(home, hook, "digest: '* * * * * *'")
    daemon = home.daemon(first=[QUICK_SWEEPS])
    wait_for(lambda: list(home.path.glob(".local/state/agent-todo/*digest*")))
    wait_for_status(ws, ws.add("Write the notes"), "done")
    wait_for_status(ops, ops.add("Deploy"), "blocked")

    def digests():
        return [alert["message"] for alert in hook.received if "what happened" in alert["title"]]

    wait_for(lambda: "ops blocked: Deploy" in "".join(digests()))
    assert daemon.stop() == 0
    assert "".join(digests()).count("main done: Write the notes") == 1
    assert sum(int(text.split("Tokens: ")[1].split(".")[0]) for text in digests()) == 75
    once()
    sent = len(digests())
    once()
    assert len(digests()) == sent

    usage = todo("usage", "--json").json["agents"]
    assert [(u["agent_id"], u["runs"], u["tokens"]) for u in usage] == [
        ("main", 1, 70),
        ("ops", 1, 5),
    ]
    log = todo("log").out
    assert all(text in log for text in ("Write the notes: Written.", "Which key?", "tokens 70"))
