"""What the OpenClaw runtime does beyond the contract, against the stand-in gateway."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest

from agent_todo_daemon.runtimes.base import Accepted, Activity, Ended, Ending, OutOfSight
from agent_todo_daemon.runtimes.openclaw import inquiry, run
from agent_todo_daemon.runtimes.openclaw.answer import read_answer
from agent_todo_daemon.runtimes.openclaw.transcript import find_turn, provenance
from tests.support.gateway import NEW, OLD, Refusal, StandInGateway
from tests.support.home import wait_for
from tests.support.runs import Runs, is_alive, loaded_config
from tests.support.script import Exec, Refuse, Say, Stall

MAIN = "agent:ops:main"
ONLY_NEW, ONLY_OLD = (pytest.mark.parametrize("gateway", [v], indirect=True) for v in (NEW, OLD))
BOTH_WAYS = pytest.mark.parametrize("runs", ["socket", "program"], indirect=True)
BY_PROGRAM = pytest.mark.parametrize("runs", ["program"], indirect=True)


@pytest.fixture(params=[NEW, OLD])
def gateway(request, home):
    with StandInGateway(home, request.param) as gateway:
        yield gateway


@pytest.fixture
def runs(request, home, gateway):
    (ops,) = gateway.agents("ops", hide_token=getattr(request, "param", "") == "program")
    with Runs(home.path, ops.path) as runs:
        yield runs


def stalled(runs, gateway, *before, after=(), session=None):
    """Start a run, and return it with the stall that it has reached."""
    stall = Stall("Finished.")
    gateway.script(*before, stall, *after)
    watched = runs.start(session=session).wait_until_accepted()
    wait_for(stall.reached.is_set)
    return watched, stall


def test_a_plain_run_takes_one_call_has_no_time_limit_and_goes_to_no_chat(runs, gateway):
    assert runs.start().end() == Ended(Ending.REPLIED, "TASK_DONE", "", 10, did_work=False)
    (_, hello), (method, params) = gateway.calls
    assert (method, params["timeout"], params["deliver"]) == ("agent", 0, False)
    assert hello["scopes"] == ["operator.read", "operator.write"]


def test_tool_use_is_reported_as_it_happens(runs, gateway):
    watched, _ = stalled(runs, gateway, Exec("true"))
    wait_for(lambda: Activity(used_tool=True) in watched.events)


@BOTH_WAYS
def test_the_tokens_of_a_turn_that_goes_on_and_on_are_reported_meanwhile(runs, gateway):
    watched, _ = stalled(runs, gateway, *[Exec("true", tokens=100)] * 5)
    wait_for(lambda: Activity(used_tool=True, tokens=500) in watched.events, 60)


def test_calls_that_end_while_tokens_are_being_counted_are_counted_next(home, runs, gateway):
    quick, stall, go = Exec("true", tokens=100), Stall("Finished."), home.path / "go"
    held = Exec(f"while [ ! -e {go} ]; do sleep 0.01; done", tokens=100)
    gateway.script(*[quick] * 5, held, *[quick] * 4, stall)
    read = gateway.answers["sessions.get"]

    def read_slowly(params):
        transcript = read(params)
        go.touch()
        wait_for(stall.reached.is_set)
        return transcript

    gateway.answers["sessions.get"] = read_slowly
    watched = runs.start()
    wait_for(lambda: Activity(used_tool=True, tokens=1000) in watched.events)


def test_a_fault_of_ours_ends_the_run_and_shows_no_values(runs, gateway, monkeypatch, caplog):
    monkeypatch.setattr(run, "read_answer", lambda _: {}[gateway.token])
    assert runs.start().end() == Ended(Ending.LOST, error="Unexpected KeyError")
    assert ("_take_answer" in caplog.text, gateway.token in caplog.text) == (True, False)


def test_a_model_that_reports_no_usage_gives_no_tokens(runs, gateway):
    gateway.script(Say("Done.", tokens=0))
    assert runs.start().end().tokens is None


@BOTH_WAYS
@pytest.mark.parametrize("work", [[], [Exec("true")]])
def test_a_provider_that_refuses_is_quoted(runs, gateway, work):
    gateway.script(*work, Refuse(401, "Bad key"))
    tokens = 10 if work else None
    assert runs.start().end() == Ended(Ending.UNAVAILABLE, "", "401 Bad key", tokens, bool(work))


@BOTH_WAYS
def test_an_unknown_agent_gets_no_turn(runs, gateway):
    ended = runs.start(agent="nobody").end()
    assert (ended.ending, ended.did_work, gateway.turns) == (Ending.UNAVAILABLE, False, [])
    assert 'refused `agent`: invalid agent params: unknown agent id "nobody"' in ended.error


def test_a_run_outlasts_a_dropped_connection(runs, gateway):
    watched, stall = stalled(runs, gateway)
    gateway.drop()
    wait_for(lambda: len(runs.connections) == 2)
    stall.release()
    assert (watched.end().reply, len(gateway.turns)) == ("Finished.", 1)


def test_a_call_whose_acceptance_was_lost_is_found_and_not_repeated(runs, gateway):
    def begin_and_drop(params):
        del gateway.answers["agent"]
        gateway._agent(None, None, params)
        gateway.drop()

    gateway.answers["agent"] = begin_and_drop
    assert (runs.start().end().reply, len(gateway.turns)) == ("TASK_DONE", 1)


@BOTH_WAYS
def test_after_a_crash_the_newer_gateway_resumes_and_the_older_has_lost_the_run(runs, gateway):
    watched, _ = stalled(runs, gateway, Exec("true"), after=["Resumed."])
    gateway.kill()
    gateway.start()
    ended = watched.end()
    expected = (Ending.REPLIED, "Resumed.") if gateway.version == NEW else (Ending.LOST, "")
    assert (ended.ending, ended.reply, ended.did_work) == (*expected, True)


def test_a_gateway_that_stays_away_is_reported_and_so_is_its_return(runs, gateway, monkeypatch):
    monkeypatch.setattr(run, "UNSEEN_LIMIT", 0.2)
    watched, _ = stalled(runs, gateway, after=["Resumed."])
    gateway.kill()
    wait_for(lambda: isinstance(watched.events[-1], OutOfSight))
    gateway.start()
    watched.end()
    away, back = (event.error for event in watched.events if isinstance(event, OutOfSight))
    assert ("cannot be reached" in away, back) == (True, "")


@ONLY_NEW
def test_a_stop_while_the_gateway_is_down_reaches_the_resumed_turn(runs, gateway):
    watched, _ = stalled(runs, gateway, after=[Stall()])
    gateway.kill()
    watched.run.stop()
    gateway.start()
    assert watched.end().ending is Ending.STOPPED
    assert gateway.sessions[watched.request.session].info["status"] == "killed"


@ONLY_NEW
def test_a_turn_that_is_never_resumed_is_lost_in_the_end(runs, gateway, monkeypatch):
    monkeypatch.setattr(run, "RESUMING_LIMIT", 0.2)
    watched, _ = stalled(runs, gateway)
    gateway.kill()
    gateway.forget_runs()
    gateway.start()
    assert watched.end().ending is Ending.LOST


@ONLY_OLD
@pytest.mark.parametrize("work", [[], [Exec("true")]])
@pytest.mark.parametrize("has_crashed", [False, True])
def test_a_long_run_on_the_older_gateway_is_told_from_a_dead_one(
    runs, gateway, monkeypatch, work, has_crashed
):
    monkeypatch.setattr(inquiry, "_SURELY_REMEMBERED_MS", -1)
    first, stall = stalled(runs, gateway, *work)
    runs.restart()
    if has_crashed:
        gateway.kill()
        gateway.start()
    gateway.forget_runs()
    second = runs.reattach(first.request)
    wait_for(lambda: second.has_ended or len(gateway.called("sessions.get")) > 1)
    stall.release()
    assert second.end().ending is (Ending.LOST if has_crashed else Ending.REPLIED)


def test_a_run_in_the_main_session_is_not_given_the_owners_later_reply(runs, gateway):
    gateway.script("Ours.", "The owner's.")
    first = runs.start(session=MAIN)
    first.end()
    gateway.chat(MAIN, "Hello")
    wait_for(lambda: len(gateway.sessions[MAIN].rows) == 4)
    gateway.forget_runs()
    assert runs.reattach(first.request).end().reply == "Ours."


def test_a_run_whose_session_was_reset_may_have_done_its_work(runs, gateway):
    first, _ = stalled(runs, gateway, Exec("true"))
    runs.restart()
    gateway.kill()
    gateway.forget_runs()
    gateway.sessions.clear()
    gateway.start()
    assert runs.reattach(first.request).end() == Ended(Ending.LOST, did_work=True)


def test_a_gateway_that_keeps_no_transcript_leaves_no_run_open(runs, gateway):
    def refuse(_):
        raise Refusal("unknown method: sessions.get")

    gateway.answers["sessions.get"] = refuse
    gateway.script(Refuse(401, "Bad key"))
    assert runs.start().end() == Ended(Ending.UNAVAILABLE, error="401 Bad key", did_work=True)


@ONLY_NEW
def test_a_turn_in_the_global_session_is_stopped_another_way(runs, gateway):
    def refuse(_):
        raise Refusal("runId does not match session")

    gateway.answers |= {"chat.abort": gateway.answers["sessions.abort"], "sessions.abort": refuse}
    watched, _ = stalled(runs, gateway, session=MAIN)
    watched.run.stop()
    assert watched.end().ending is Ending.STOPPED


def test_stopping_kills_a_command_in_the_background(runs, gateway, home):
    gateway.yield_after = 0.1
    watched, _ = stalled(runs, gateway, Exec("echo $$ > pid; exec sleep 600"))
    wait_for(lambda: (home.path / "ops/pid").exists() and (home.path / "ops/pid").read_text())
    assert is_alive(home.path / "ops/pid")
    watched.run.stop()
    assert watched.end().ending is Ending.STOPPED
    wait_for(lambda: not is_alive(home.path / "ops/pid"))
    assert bool(gateway.called("tasks.cancel")) == (gateway.version == NEW)


def test_a_process_that_has_only_inherited_a_commands_id_is_spared(runs, gateway):
    watched, _ = stalled(runs, gateway, Exec("true"))
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as other:
        long_ago = int(time.time() - 600) * 1000
        row = gateway.sessions[watched.request.session].rows[-1]
        row["details"] = {"status": "running", "pid": other.pid, "startedAt": long_ago}
        watched.run.stop()
        watched.end()
    assert other.returncode == 0


def test_stopping_a_run_that_waits_in_the_main_session_spares_the_owners_turn(runs, gateway):
    owners = Stall("For the owner.")
    gateway.script(owners, Stall())
    gateway.chat(MAIN, "A question")
    wait_for(owners.reached.is_set)
    watched = runs.start(session=MAIN).wait_until_accepted()
    watched.run.stop()
    wait_for(lambda: watched.has_ended or len(gateway.called("sessions.get")) > 1)
    owners.release()
    assert watched.end() == Ended(Ending.STOPPED, did_work=False)
    wait_for(lambda: "For the owner." in json.dumps(gateway.sessions[MAIN].rows))


def test_stopping_a_run_in_the_main_session_drops_no_message_of_the_owners(runs, gateway):
    watched, stall = stalled(runs, gateway, Exec("true"), after=["For the owner."], session=MAIN)
    gateway.sessions[MAIN].info["startedAt"] -= 60_000
    gateway.chat(MAIN, "A question")
    watched.run.stop()
    wait_for(lambda: watched.has_ended or len(gateway.called("sessions.get")) > 1)
    stall.release()
    watched.end()
    wait_for(lambda: "For the owner." in json.dumps(gateway.sessions[MAIN].rows))


@pytest.fixture
def programs():
    """Lists our children, but not the servers that earlier tests keep for the whole run."""
    before = set(psutil.Process().children())
    return lambda: set(psutil.Process().children()) - before


@BOTH_WAYS
def test_closing_leaves_the_turn_alone_and_reports_nothing(programs, runs, gateway):
    watched, stall = stalled(runs, gateway)
    runs.runtime.close()
    wait_for(lambda: not gateway.clients and not programs())
    stall.release()
    wait_for(lambda: gateway.sessions[watched.request.session].info["status"] == "done")
    assert [event for event in watched.events if not isinstance(event, Activity)] == [Accepted()]


def test_each_task_has_a_session_that_we_know_as_ours(runs, gateway):
    ids = ["t1", "T1", "a:group:b", "main", "任务", "x" * 500]
    sessions = [runs.runtime.session_for("Ops", task_id, "task") for task_id in ids]
    assert sessions[0] == "agent:ops:agent-todo:t1"
    assert len({session.lower() for session in sessions}) == len(ids)
    assert runs.forget(*sessions) == sessions


def test_the_main_session_follows_the_config(runs, gateway):
    assert runs.runtime.session_for("ops", "t1", "main") == MAIN
    gateway.configure(session={"mainKey": " Home "})
    runs.runtime.follow(loaded_config())
    assert runs.runtime.session_for("ops", "t1", "main") == "agent:ops:home"


@BOTH_WAYS
def test_only_our_own_sessions_are_deleted(runs, gateway):
    ours = ["agent:ops:agent-todo:t1", "agent:ops:irc:group:#x:thread:todo-1"]
    others = [MAIN, "global", "agent:ops:irc:group:#x", "agent:ops:slack:channel:c:thread:17.5"]
    others += ["agent:ops:irc:group:agent-todo:t1", "agent:ops:agent-todo:t1\n", ""]
    assert runs.forget(*others, *ours) == ours
    assert [params["key"] for params in gateway.called("sessions.delete")] == ours
    wait_for(lambda: ["operator.admin"] not in list(gateway.clients.values()))


def test_a_session_with_a_run_is_not_deleted(runs, gateway):
    watched, stall = stalled(runs, gateway)
    assert runs.forget(watched.request.session) == []
    stall.release()
    assert watched.end().reply == "Finished."


def test_no_session_is_gone_while_the_gateway_is_down(runs, gateway):
    gateway.kill()
    assert runs.forget("agent:ops:agent-todo:t1") == []


@BY_PROGRAM
def test_the_program_gets_no_task_text_and_the_brief_is_private_and_removed(runs, gateway, home):
    stall = Stall()
    gateway.script(stall)
    watched = runs.start("A private matter.")
    wait_for(stall.reached.is_set)
    (brief,) = (home.path / "ops/.agent-todo/briefs").iterdir()
    assert (brief.read_text(), brief.stat().st_mode & 0o777) == ("A private matter.", 0o600)
    stall.release()
    watched.end()
    arguments = json.dumps(gateway.program.calls)
    assert ("private matter" in arguments, gateway.token in arguments) == (False, False)
    assert (brief.exists(), os.listdir(watched.request.folder)) == (False, [])


@ONLY_NEW
@BY_PROGRAM
def test_at_most_two_programs_are_busy_at_once(programs, runs, gateway):
    gateway.program.hung.touch()
    calls = [runs.runtime.gateway.call("health", {}) for _ in range(5)]
    wait_for(lambda: len(gateway.program.calls) >= 2)
    assert len(programs()) == 2
    gateway.program.hung.unlink()
    assert [call.result() for call in calls] == [{"ok": True}] * 5


@ONLY_NEW
@BY_PROGRAM
@pytest.mark.parametrize(
    ("agent", "session", "outcome"),
    [
        ({"sandbox": {"mode": "non-main"}}, None, "its sandbox hides"),
        ({"sandbox": {"mode": "all"}}, MAIN, "its sandbox hides"),
        ({"sandbox": {"mode": "non-main"}}, MAIN, "/ops/.agent-todo/briefs/"),
        ({"sandbox": {"mode": "all", "workspaceAccess": "rw"}}, None, "\n.agent-todo/briefs/"),
        ({"tools": {"profile": "messaging"}}, None, "no tool to read"),
    ],
)
def test_an_agent_is_sent_only_to_a_brief_that_it_can_read(runs, gateway, agent, session, outcome):
    gateway.configure(hide_token=True, agents={"list": [{"id": "ops"} | agent]})
    runs.runtime.follow(loaded_config())
    watched = runs.start(session=session)
    ended = watched.end()
    assert outcome in (ended.error or gateway.turns[0]["message"])
    sessions = [turn["sessionKey"] for turn in gateway.turns]
    assert sessions == ([] if ended.error else [watched.request.session])


@ONLY_OLD
@BY_PROGRAM
def test_the_older_program_gives_no_chats_task_the_owners_tools(runs, gateway):
    ended = runs.start(session="agent:ops:irc:group:#x:thread:todo-1").end()
    assert (ended.ending, ended.did_work, gateway.turns) == (Ending.UNAVAILABLE, False, [])


@ONLY_NEW
@BY_PROGRAM
def test_a_brief_that_cannot_be_written_starts_nothing(runs, gateway, home):
    events = []
    runs.runtime.start(replace(runs.request(), workspace=str(home.path / "gone")), events.append)
    (ended,) = wait_for(lambda: events)
    assert (ended.ending, "gone" in ended.error, gateway.turns) == (Ending.UNAVAILABLE, True, [])


@pytest.mark.parametrize(
    ("meta", "ending"),
    [
        ({"error": {"kind": "context_overflow", "message": "Too long"}}, Ending.FAILED),
        ({"error": {"kind": "retry_limit", "message": "Gave up"}}, Ending.UNAVAILABLE),
        ({"aborted": True}, Ending.LOST),
    ],
)
def test_an_answer_that_says_ok_is_judged_by_its_other_fields(meta, ending):
    result = {"payloads": [{"text": "TASK_DONE"}], "meta": meta}
    answer = read_answer({"status": "ok", "result": result})
    assert (answer.ending, answer.texts) == (ending, [])


def test_a_turns_reply_is_the_models_own_even_if_others_write_in_between():
    ours = {"role": "assistant", "__openclaw": {"runId": "r"}}
    rows = [
        {"role": "user", "content": "Go", "provenance": provenance("r")},
        {"role": "user", "content": "The owner cuts in"},
        ours | {"content": "<think>Hm.</think><final>[[reply_to_current]] Done.</final>"},
        {"role": "assistant", "model": "delivery-mirror", "content": "A notice"},
        {"role": "assistant", "content": "Another's", "__openclaw": {"runId": "s"}},
    ]
    assert find_turn(rows, "r").reply == "Done."


def test_a_runtime_that_is_not_used_costs_no_thread_and_no_slow_import():
    source = """
import sys, threading
from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.paths import default_settings
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
loaded = load_config(Origin(default_settings(), {}))
runtime = OpenClawRuntime(loaded, print)
runtime.follow(loaded)
runtime.close()
print(threading.active_count(), {"websockets", "cryptography"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", source], text=True) == "1 set()\n"
