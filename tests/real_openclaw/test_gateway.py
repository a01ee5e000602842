import json

import pytest

from agent_todo_daemon.workspace.heartbeat import BEGIN
from tests.real_openclaw.gateway import NEW, NODE, OLD, Gateway
from tests.real_openclaw.model import Model
from tests.support.home import run, todo, wait_for

PATIENCE = 180


@pytest.fixture(params=[NEW, OLD])
def gateway(request, home, monkeypatch):
    with Model() as model:
        gateway = Gateway(request.param, home.path, model)
        for name, value in gateway.environment.items():
            monkeypatch.setenv(name, value)
        try:
            yield gateway
        finally:
            gateway.kill()


@pytest.fixture
def main(home):
    return home.workspace("main")


@pytest.fixture
def ops(home):
    return home.workspace("ops")


def wait_until_done(ws, *tasks):
    wait_for(lambda: all(ws.status_of(task) == "done" for task in tasks), PATIENCE)


def wait_until_the_turn_ends(gateway):
    wait_for(lambda: gateway.model.requests[-1][1:] == ("tool", "HEARTBEAT_OK"), PATIENCE)


def test_an_agent_is_woken_once_and_does_its_tasks(home, gateway, main, ops):
    gateway.start()
    daemon = home.daemon()
    gateway.model.may_answer.clear()
    first = ops.add("First")
    wait_for(lambda: gateway.model.wakes, PATIENCE)
    second = ops.add("Second")
    gateway.model.may_answer.set()
    wait_until_done(ops, first, second)
    wait_until_the_turn_ends(gateway)
    assert (len(gateway.model.wakes), daemon.log.count("woken for")) == (1, 1)
    assert [task["attempts"] for task in ops.stored] == [1, 1]
    assert not main.tasks_file.exists()

    report = todo("doctor", "--wake", "--agent", "ops", "--json").json
    assert (report["roster"], report["wake"][:8]) == ("as OpenClaw's ✅", "answered")
    assert [agent["way"] for agent in report["agents"]] == ["openclaw", "openclaw"]


def test_a_task_added_while_the_gateway_is_down_is_finished_after_it_returns(home, gateway, ops):
    home.settings("defaults: {max_wakes_per_hour: 1}")
    daemon = home.daemon()
    task = ops.add()
    wait_for(lambda: "the wake failed" in daemon.log, PATIENCE)
    assert "no gateway answers" in todo("doctor").out
    gateway.start()
    wait_until_done(ops, task)
    assert len(gateway.model.wakes) == 1


def test_a_wake_waits_behind_a_turn_is_lost_in_a_restart_and_is_repeated(home, gateway, ops):
    gateway.start()
    daemon = home.daemon()
    gateway.model.may_answer.clear()
    chat = {"agentId": "ops", "message": "A long question", "idempotencyKey": "chat"}
    gateway.run("gateway", "call", "agent", "--params", json.dumps(chat))
    wait_for(lambda: gateway.model.requests, PATIENCE)
    task = ops.add()
    wait_for(lambda: "woken for" in daemon.log, PATIENCE)
    daemon.stop()
    gateway.kill()
    gateway.model.may_answer.set()
    gateway.start()
    assert gateway.model.wakes == []
    home.daemon(first=["from agent_todo_daemon.core import wakes; wakes.REPEAT_AFTER = (1, 999)"])
    wait_until_done(ops, task)
    assert len(gateway.model.wakes) == 1


def test_idle_heartbeats_call_no_model_because_of_us(home, gateway, main):
    gateway.configure(heartbeat={"every": "2s"})
    daemon = home.daemon()
    gateway.start()
    beats = {}

    def three_heartbeats_have_passed():
        if last := gateway.json("gateway", "call", "last-heartbeat"):
            beats[last["ts"]] = last["status"]
        return len(beats) >= 3

    wait_for(three_heartbeats_have_passed, PATIENCE)
    assert (set(beats.values()), gateway.model.requests) == ({"skipped"}, [])
    daemon.stop()
    if gateway.version == OLD:  # The standing block is back, and that is what it costs.
        wait_for(lambda: gateway.model.requests, PATIENCE)
        return
    assert not main.heartbeat.exists()
    assert "updated" in main("setup-heartbeat", "--write").out
    assert "already configured" in main("setup-heartbeat", "--write").out
    jobs = gateway.json("cron", "list", "--all")["jobs"]
    (job,) = [job["id"] for job in jobs if job.get("declarationKey") == "heartbeat:main"]
    assert BEGIN in gateway.run("cron", "scratch", job)
    assert "heartbeat:ops" in [job.get("declarationKey") for job in jobs]


def test_the_skill_and_the_hook_are_listed_and_the_hook_is_off_until_enabled(gateway, main, ops):
    todo("install-skill", "--all")
    owner = ["--agent", "ops"] if gateway.version == NEW else []
    skills = gateway.json("skills", "list", *owner)["skills"]
    eligible = {skill["name"] for skill in skills if skill["eligible"]}
    assert eligible >= {"agent-todo", "agent-forum"}

    def hook():
        hooks = gateway.json("hooks", "list")["hooks"]
        return next(hook for hook in hooks if hook["name"] == "agent-todo-capture")

    assert (hook()["events"], hook()["disabled"]) == (["message:sent"], True)
    gateway.run("hooks", "enable", "agent-todo-capture")
    assert hook()["disabled"] is False
    gateway.start()
    loaded = "loaded 1 internal hook" if gateway.version == NEW else "hook: agent-todo-capture"
    wait_for(lambda: loaded in gateway.log, PATIENCE)

    # A real message:sent needs a chat service, so the handler is given the documented event.
    context = {
        "to": "42",
        "content": "- I'll fix it tomorrow.",
        "success": True,
        "channelId": "irc",
    }
    event = {
        "type": "message",
        "action": "sent",
        "sessionKey": "agent:ops:main",
        "context": context,
    }
    call = "import(process.argv[1]).then((hook) => hook.default(JSON.parse(process.argv[2])))"
    run(NODE, "-e", call, main.path / "hooks/agent-todo-capture/handler.js", json.dumps(event))
    assert [(task["title"], task["source"]) for task in ops.stored] == [
        ("I'll fix it tomorrow.", "chat:irc:42")
    ]
