"""Providers and gateways that fail, and what the owner sees of that."""

import json
from functools import partial

import pytest

from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.workspace.heartbeat import BEGIN
from tests.support.daemon import QUICK_RETRIES
from tests.support.fleet import GatewayFleet, held_in, notes, outcomes, reaches, stored
from tests.support.gateway import NEW, OLD
from tests.support.home import run, todo, wait_for, write
from tests.support.script import Exec, Refuse, Stall
from tests.support.webhook import Webhook

SLOW_RETRIES = "from agent_todo_daemon.daemon import faults; faults.SHORTEST_RETRY = 3600"
REFUSAL = "the provider refuses: 401 Incorrect API key provided"


@pytest.fixture
def hook():
    with Webhook() as hook:
        yield hook


def refused(fleet, ws):
    """Start a daemon whose first run is turned away, and which then waits as long as it may."""
    task = ws.add("Waits")
    fleet.script(Refuse())
    daemon = fleet.daemon(SLOW_RETRIES)
    wait_for(lambda: outcomes(ws, task) == ["unavailable"], 60)
    return daemon, task


def test_an_agent_is_not_held_up_by_the_provider_of_one_that_shares_its_workspace(
    home, openclaw, hook
):
    ws, _ = openclaw.agents("alpha", "beta", alerts=[hook.url])
    config = json.loads(home.openclaw_file.read_text())
    config["agents"]["list"][1]["workspace"] = "~/alpha"
    home.openclaw(json.dumps(config))
    first, *others = (
        todo("--agent", agent, "add", title, "--json").json["id"]
        for agent, title in (("alpha", "Refused"), ("beta", "One"), ("beta", "Two"))
    )
    openclaw.script(Refuse(), Exec("true"), "TASK_DONE")
    openclaw.daemon(SLOW_RETRIES)
    for task in others:
        reaches(ws, task, "done")
    assert openclaw.titles == ["Refused", "One", "Two"]
    assert REFUSAL in ws("why", first).out
    assert hook.wait_for(1) == ["alpha: its runs fail"]
    ws("resume")
    assert reaches(ws, first, "done")["attempts"] == 1
    assert len(hook.received) == 1


def test_a_provider_that_refuses_costs_no_attempt_and_no_wake_and_one_alert(either_openclaw, hook):
    fleet = either_openclaw
    (ws,) = fleet.agents(
        "ops", defaults={"max_wakes_per_hour": 1, "max_attempts": 1}, alerts=[hook.url]
    )
    task = ws.add()
    fleet.script(Refuse())
    daemon = fleet.daemon(QUICK_RETRIES)
    fleet.gateway.wait_for_turns(5)
    assert hook.wait_for(1) == ["ops: its runs fail"]
    assert REFUSAL in hook.received[0]["message"]
    fleet.script("TASK_DONE")
    done = reaches(ws, task, "done")
    assert (done["attempts"], outcomes(ws, task)) == (1, ["unavailable", "done"])
    assert "earlier attempt" not in fleet.heard[-1]
    assert (len(hook.received), daemon.log.count("WARNING")) == (1, 1)
    assert todo("doctor", "--json").json["faults"] == []


def test_the_owner_sees_the_providers_words(openclaw):
    (ws,) = openclaw.agents("ops")
    _, task = refused(openclaw, ws)
    assert REFUSAL in todo("status").out
    assert REFUSAL in ws("why", task).out
    assert f"ops: {REFUSAL}. Once that is mended" in todo("doctor", status=1).out
    assert todo("doctor", "--wake", "--json", status=1).json["wake"].startswith("not proved")
    assert len(openclaw.heard) == 2


@pytest.mark.parametrize("reason", ["new task", "resume", "doctor", "reconnect"])
def test_a_backed_off_agent_is_tried_at_once(openclaw, reason):
    (ws,) = openclaw.agents("ops")
    _, task = refused(openclaw, ws)
    openclaw.script("TASK_DONE")
    {
        "new task": ws.add,
        "resume": lambda: ws("resume"),
        "doctor": lambda: todo("doctor", "--wake"),
        "reconnect": openclaw.gateway.drop,
    }[reason]()
    reaches(ws, task, "done")


def test_the_failure_is_no_longer_shown_once_the_model_works(openclaw):
    (ws,) = openclaw.agents("ops")
    _, task = refused(openclaw, ws)
    openclaw.script(Exec("true"), stall := Stall())
    ws("resume")
    held_in(stall, ws, task)
    wait_for(lambda: "refuses" not in todo("status").out)
    todo("doctor")


def test_an_outage_in_mid_work_gives_the_attempt_back_three_times(openclaw, hook):
    (ws,) = openclaw.agents("ops", defaults={"max_attempts": 1}, alerts=[hook.url])
    task = ws.add()
    openclaw.script(
        lambda messages: Refuse(529, "Overloaded") if messages[-1][0] == "tool" else Exec("true")
    )
    openclaw.daemon(QUICK_RETRIES)
    blocked = reaches(ws, task, "blocked")
    assert (len(openclaw.heard), len(notes(blocked, "interrupted"))) == (4, 3)
    assert "Check what it already did" in openclaw.heard[1]
    assert hook.wait_for(2) == ["ops: its runs fail", "ops: a task is out of attempts"]


def test_an_outage_at_the_nudge_repeats_the_nudge_and_not_the_work(openclaw):
    (ws,) = openclaw.agents("ops")
    task = ws.add("Pay")
    openclaw.script("I paid.", Refuse(), Refuse(), Refuse(), "TASK_DONE")
    openclaw.daemon(QUICK_RETRIES)
    assert (reaches(ws, task, "done")["result"], openclaw.titles) == ("I paid.", ["Pay"])
    assert outcomes(ws, task) == ["no verdict", "unavailable", "done"]


def test_a_reply_that_reads_like_an_error_is_no_outage(either_openclaw):
    (ws,) = either_openclaw.agents("ops")
    task = ws.add()
    either_openclaw.script("401 Incorrect API key provided\nTASK_DONE")
    run("agent-todo-daemon", "--once")
    assert ws.show(task)["result"] == "401 Incorrect API key provided"


def test_an_outage_longer_than_a_lease_does_not_blame_the_agent(openclaw, hook):
    (ws,) = openclaw.agents("ops", defaults={"lease": "1s"}, alerts=[hook.url])
    openclaw.gateway.kill()
    task = ws.add()
    openclaw.daemon(SLOW_RETRIES).wait_for_log("no run can start")
    renewals = set()
    wait_for(lambda: renewals.add(stored(ws, task).get("lease_began_at")) or len(renewals) > 2)
    assert hook.wait_for(1) == ["ops: its runs fail"]
    assert notes(stored(ws, task), "not started") == []


def test_with_the_gateway_down_a_heartbeat_can_do_the_work(home):
    with GatewayFleet(home, OLD) as fleet:
        (ws,) = fleet.agents("ops")
        write(ws.heartbeat, b"# Mine\r\n")
        fleet.gateway.kill()
        daemon = fleet.daemon(SLOW_RETRIES)
        by_hand = ws.add()
        daemon.wait_for_log("no run can start")
        wait_for(lambda: BEGIN in ws.heartbeat.read_text())
        assert f"done {by_hand}" in ws("start").out
        ws("done", by_hand)
        later = ws.add()
        fleet.gateway.start()
        reaches(ws, later, "done")
        wait_for(lambda: ws.heartbeat.read_bytes() == b"# Mine\r\n")
        assert (len(fleet.heard), outcomes(ws, by_hand)) == (1, [])
        assert daemon.stop() == 0
        assert BEGIN in ws.heartbeat.read_text()


@pytest.mark.parametrize("mode", ["auto", "always", "when-busy"])
def test_a_new_openclaws_doctor_is_never_fought(home, mode):
    with GatewayFleet(home, NEW) as fleet:
        (ws,) = fleet.agents("ops", defaults={"heartbeat": mode})
        fleet.gateway.kill()
        ws.add()
        assert "no run can start" in run("agent-todo-daemon", "--once").err
    assert not ws.heartbeat.exists()


def test_a_program_that_is_missing_is_a_standing_fault_and_costs_no_attempt(home):
    (ws,) = home.agents("ops")
    home.settings("defaults: {run: [my-agent]}")
    task = ws.add()
    run("agent-todo-daemon", "--once")
    assert "my-agent was not found" in todo("doctor", status=1).out
    home.program("my-agent", "print('TASK_DONE')")
    run("agent-todo-daemon", "--once")
    assert (ws.show(task)["attempts"], outcomes(ws, task)) == (1, ["done"])
    todo("doctor")


def test_tries_at_a_gateway_that_is_down_do_not_fill_the_log(home):
    with GatewayFleet(home, OLD) as fleet:
        (ws,) = fleet.agents("ops")
        fleet.gateway.kill()
        ws.add()
        daemon = fleet.daemon(QUICK_RETRIES)
        wait_for(lambda: "wrote the block" in daemon.log.partition("no run can start")[2])
        before, tries = daemon.log, set()
        state = partial(AgentState, str(home.settings_file), str(ws.path))
        wait_for(lambda: tries.add(state().failed_at) or len(tries) > 3)
        assert daemon.log == before
