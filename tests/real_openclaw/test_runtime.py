"""The OpenClaw runtime against real gateways. The tests of one generation share a gateway."""

import copy
import json
from dataclasses import replace

import pytest

from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.runtimes.base import Activity, Ended, Ending
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
from tests.real_openclaw.gateway import NEW, OLD, Gateway
from tests.real_openclaw.model import Model
from tests.support.home import wait_for
from tests.support.runs import Runs, is_alive, loaded_config, wait_for_pid
from tests.support.script import Exec, Refuse, Say, Stall

PATIENCE = 240
MAIN = "agent:ops:main"
BOTH_WAYS = pytest.mark.parametrize("runs", ["socket", "program"], indirect=True)


@pytest.fixture(
    scope="module",
    params=[pytest.param(v, marks=pytest.mark.xdist_group(v)) for v in (NEW, OLD)],
)
def gateway(request, tmp_path_factory):
    with Model() as model:
        gateway = Gateway(request.param, tmp_path_factory.mktemp("gateway").resolve(), model)
        (gateway.home / "ops").mkdir()
        try:
            yield gateway
        finally:
            gateway.kill()


@pytest.fixture
def model(gateway):
    gateway.model.reset()
    yield gateway.model
    gateway.model.reset()


@pytest.fixture
def runs(request, gateway, model, monkeypatch):
    for name, value in gateway.environment.items():
        monkeypatch.setenv(name, value)
    if not gateway.is_running:
        gateway.start()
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


def test_a_turn_gives_its_reply_tokens_and_tool_use_and_a_nudge_sees_it(runs, model):
    runs.runtime.check()
    model.script(Exec("echo hi", 20, "Let me see."), Say("Did it.", 30), Say("TASK_DONE", 7))
    first = runs.start("Do the first thing.")
    assert first.end() == Ended(Ending.REPLIED, "Did it.", "", 50, did_work=True)
    assert Activity(used_tool=True) in first.events
    nudge = runs.start("Your verdict?", first.request.session)
    assert nudge.end() == Ended(Ending.REPLIED, "TASK_DONE", "", 7, did_work=False)
    assert ("assistant", "Did it.") in model.conversations[-1]
    assert len(model.requests) == 3
    mark = f"agent-todo:{nudge.request.run_id}"
    assert mark not in str(model.conversations[-1])
    runs.start("Do another thing.").end()
    assert "first thing" not in str(model.conversations[-1])


@pytest.mark.parametrize("runs", ["program"], indirect=True)
def test_through_the_program_the_agent_reads_its_brief_from_a_file(runs, model, gateway):
    def read_it(messages):
        (path,) = [line for line in messages[-1][1].splitlines() if "/briefs/" in line]
        return Exec(f"cat {path}")

    model.script(read_it, lambda messages: f"It said: {messages[-1][1]}")
    ended = runs.start("A private matter.").end()
    assert ended == Ended(Ending.REPLIED, "It said: A private matter.", "", 20, did_work=True)
    assert "private matter" not in str(model.conversations[0])
    assert not list((gateway.home / "ops/.agent-todo/briefs").iterdir())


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
        ("socket", None),
        ("socket", MAIN),
        ("socket", "agent:ops:irc:group:#x:thread:todo-1"),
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
    ("runs", "session"), [("socket", None), ("socket", MAIN), ("program", None)], indirect=["runs"]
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


# Last, since the newer generation then leaves the provider alone for a minute.
def test_a_provider_that_refuses_is_quoted(runs, model):
    model.script(Exec("echo hi"), Refuse(401))
    midway = runs.start()
    ended = midway.end()
    assert (ended.ending, ended.reply, ended.did_work) == (Ending.UNAVAILABLE, "", True)
    assert "401" in ended.error
    assert runs.reattach(midway.request).end().ending is Ending.UNAVAILABLE
    at_once = runs.start().end()
    assert (at_once.ending, at_once.reply, at_once.did_work) == (Ending.UNAVAILABLE, "", False)
    assert at_once.error
