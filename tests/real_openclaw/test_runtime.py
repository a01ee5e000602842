"""The OpenClaw runtime against real gateways. test_gateway.py has what an owner sees."""

import copy
import json
from dataclasses import replace

import psutil
import pytest

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.runtimes.base import Activity, Ended, Ending
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
from tests.real_openclaw.gateway import NEW, PATIENCE
from tests.support.home import wait_for
from tests.support.runs import Runs, Watched, is_alive, loaded_config, wait_for_pid
from tests.support.script import Exec, Refuse, Say, Stall

MAIN = "agent:ops:main"
BOTH_WAYS = pytest.mark.parametrize("runs", ["socket", "program"], indirect=True)


@pytest.fixture
def gateway(running_gateway):
    return running_gateway


@pytest.fixture
def model(gateway):
    return gateway.model


@pytest.fixture
def runs(request, gateway, monkeypatch):
    for name, value in gateway.environment.items():
        monkeypatch.setenv(name, value)
    with runs_by(getattr(request, "param", "socket"), gateway) as runs:
        yield runs


def runs_by(way, gateway):
    loaded = loaded_config()
    if way == "program":  # The token is hidden from us, and not from OpenClaw's program.
        document = copy.deepcopy(loaded.config.document)
        document["gateway"]["auth"]["token"] = {"source": "exec", "provider": "vault", "id": "a"}
        loaded = replace(loaded, config=replace(loaded.config, document=document))

    def make():
        return OpenClawRuntime(loaded, lambda: None)

    return Runs(gateway.home, gateway.home / "ops", make, PATIENCE)


def sleeper(pid_file):
    return Exec(f"echo $$ > {pid_file}; exec sleep 600")


def reach(stall):
    wait_for(stall.reached.is_set, PATIENCE)


def call(runs, method, **params):
    return runs.runtime.gateway.call(method, params).result()


def test_the_tokens_of_a_turn_that_goes_on_and_on_are_reported_meanwhile(runs, model):
    stall = Stall()
    model.script(*(Exec(f"echo {n}", tokens=100) for n in range(5)), stall)
    watched = runs.start()
    wait_for(lambda: Activity(used_tool=True, tokens=500) in watched.events, PATIENCE)
    stall.release()
    assert watched.end().tokens == 510


@pytest.mark.parametrize("words", ["", "NO_REPLY"])
def test_a_model_that_works_and_says_nothing_has_replied(runs, model, words):
    model.script(Exec("echo hi"), words)
    ended = runs.start().end()
    assert (ended.ending, ended.did_work) == (Ending.REPLIED, True)
    assert "NO_REPLY" not in ended.reply  # The newer generation puts in words of its own.


@BOTH_WAYS
def test_an_unknown_agent_gets_no_turn(runs, model):
    watched = runs.start(agent="nobody")
    ended = watched.end()
    assert (ended.ending, ended.did_work, len(watched.events)) == (Ending.UNAVAILABLE, False, 1)
    assert ("refused `agent`" in ended.error, "nobody" in ended.error) == (True, True)
    assert model.requests == []


@pytest.mark.parametrize(
    ("runs", "session"),
    [
        ("socket", MAIN),
        ("program", None),
    ],
    indirect=["runs"],
)
def test_stopping_kills_the_command_and_keeps_the_session(runs, model, session, tmp_path):
    model.script(sleeper(tmp_path / "pid"), Stall("Deployed."))
    watched = runs.start("Deploy.", session).wait_until_accepted()
    wait_for_pid(tmp_path / "pid", PATIENCE)
    watched.run.stop()
    ended = watched.end()
    assert (ended.ending, ended.did_work) == (Ending.STOPPED, True)
    wait_for(lambda: not is_alive(tmp_path / "pid"))
    assert "sleep 600" in json.dumps(call(runs, "sessions.get", key=watched.request.session))


def test_stopping_kills_a_command_that_has_gone_to_the_background(runs, model, tmp_path):
    stall = Stall()
    model.script(sleeper(tmp_path / "pid"), stall)
    watched = runs.start()
    reach(stall)
    assert is_alive(tmp_path / "pid")
    watched.run.stop()
    assert watched.end().ending is Ending.STOPPED
    wait_for(lambda: not is_alive(tmp_path / "pid"))
    call(runs, "agent.wait", runId="no turn follows the command's end", timeoutMs=3000)
    assert len(model.requests) == 2


@pytest.mark.parametrize("then", ["", "wait"], ids=["its command is over", "its command goes on"])
def test_stopping_spares_a_process_that_a_task_waits_for(runs, model, tmp_path, then):
    pid = tmp_path / "pid"
    model.script(Exec(f"nohup sleep 600 > /dev/null 2>&1 & echo $! > {pid}; {then}"), Stall())
    request = replace(runs.request(), spared=lambda: [int(pid.read_text())])
    watched = Watched(request, runs.runtime.start, PATIENCE)
    wait_for_pid(pid, PATIENCE)
    watched.run.stop()
    assert watched.end().ending is Ending.STOPPED
    call(runs, "agent.wait", runId="a kill may come late", timeoutMs=2000)
    assert is_alive(pid)
    psutil.Process(int(pid.read_text())).kill()


def test_stopping_a_run_that_waits_in_the_main_session_spares_the_owners_turn(runs, model):
    owners = Stall("For the owner.")
    model.script(owners, Stall())
    call(runs, "agent", sessionKey=MAIN, message="A question.", idempotencyKey="owner")
    reach(owners)
    watched = runs.start("Deploy.", MAIN).wait_until_accepted()
    watched.run.stop()
    call(runs, "agent.wait", runId="owner", timeoutMs=1000)
    owners.release()
    ended = watched.end()
    assert (ended.ending, ended.reply) == (Ending.STOPPED, "")
    wait_for(lambda: "For the owner." in json.dumps(call(runs, "sessions.get", key=MAIN)), PATIENCE)


@pytest.mark.parametrize(
    ("runs", "session"), [("socket", MAIN), ("program", None)], indirect=["runs"]
)
def test_the_next_daemon_finds_a_run_that_goes_on(runs, model, session):
    stall = Stall("Finished.")
    model.script(stall)
    first = runs.start("Go.", session).wait_until_accepted()
    reach(stall)
    runs.restart()
    second = runs.reattach(first.request).wait_until_accepted()
    assert not second.has_ended
    stall.release()
    assert second.end() == Ended(Ending.REPLIED, "Finished.", "", 10, did_work=False)
    assert len(model.requests) == 1


def test_only_our_own_sessions_are_deleted(runs, model):
    model.script("Done.")
    own = "agent:ops:agent-todo:old"
    for session in (own, MAIN):
        runs.start("Hello.", session).end()
    assert len(call(runs, "sessions.get", key=own)["messages"]) == 2
    assert runs.forget(MAIN, own) == [own]
    assert call(runs, "sessions.get", key=own)["messages"] == []
    assert call(runs, "sessions.get", key=MAIN)["messages"]


def test_after_a_crash_of_the_gateway_every_run_is_accounted_for(runs, model, gateway):
    long_reply = "word " * 4000 + "TASK_DONE"
    stall = Stall()
    model.script(Say(long_reply, 11), "Later.", Exec("echo hi"), stall, "Resumed.")
    over = runs.start()
    over.end()
    runs.start("More.", over.request.session).end()
    cut_short = runs.start()
    reach(stall)
    gateway.kill()

    with pytest.raises(AgentTodoError):
        runs.runtime.check()
    with pytest.raises(AgentTodoError, match="cannot be reached"):
        runs.runtime.check()
    for way in ("socket", "program"):
        with runs_by(way, gateway) as others:
            refused = others.start().end()
        assert (refused.ending, refused.did_work) == (Ending.UNAVAILABLE, False)
        assert "cannot be reached" in refused.error
    assert not cut_short.has_ended
    gateway.start()

    ended = cut_short.end()
    expected = (Ending.REPLIED, "Resumed.") if gateway.version == NEW else (Ending.LOST, "")
    assert (ended.ending, ended.reply, ended.did_work) == (*expected, True)
    assert runs.reattach(over.request).end() == Ended(Ending.REPLIED, long_reply, "", 11, False)
    never = runs.reattach(runs.request(session=over.request.session)).end()
    assert (never.ending, never.reply, never.did_work) == (Ending.UNAVAILABLE, "", False)
    assert len(model.requests) == (5 if gateway.version == NEW else 4)


def test_a_provider_that_refuses_midway_is_quoted(runs, model):
    model.script(Exec("echo hi"), Refuse(401))
    midway = runs.start()
    ended = midway.end()
    assert (ended.ending, ended.reply, ended.did_work) == (Ending.UNAVAILABLE, "", True)
    assert "401" in ended.error
    assert runs.reattach(midway.request).end().ending is Ending.UNAVAILABLE
