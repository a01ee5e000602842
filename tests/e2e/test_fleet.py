"""Runs across agents and over time: slots, the hourly cap, `--once` and old sessions."""

import json

from agent_todo_daemon.daemon import sessions
from agent_todo_daemon.workspace.heartbeat import BEGIN
from tests.support.fleet import GatewayFleet, held_in, is_in_run, outcomes, reaches, stored
from tests.support.gateway import OLD
from tests.support.home import run, todo, wait_for
from tests.support.script import Stall


def test_at_most_max_runs_go_at_once(openclaw):
    workspaces = openclaw.agents(*"abcd", max_runs=2)
    stalls = [Stall() for _ in workspaces]
    openclaw.script(*stalls)
    openclaw.daemon()
    tasks = {ws: ws.add() for ws in workspaces}

    def running():
        return sum(is_in_run(ws, task) for ws, task in tasks.items())

    wait_for(lambda: all(task in ws.inbox for ws, task in tasks.items()) and running() == 2)
    assert len(openclaw.gateway.turns) == 2
    said = [ws("why", task).out for ws, task in tasks.items()]
    assert sum("max_runs is 2" in text for text in said) == 2
    stalls[0].release()
    assert stalls[2].reached.wait(60)
    assert len(openclaw.gateway.turns) == 3
    openclaw.settings(max_runs=3)
    assert stalls[3].reached.wait(60)


def test_the_most_urgent_goes_first_and_no_agent_is_starved(openclaw):
    meek, plain, loud = openclaw.agents("meek", "plain", "loud", max_runs=1)
    meek.add("low", "--priority", "low")
    plain.add("normal")
    for _ in range(8):
        loud.add("urgent", "--priority", "urgent")
    run("agent-todo-daemon", "--once")
    turn = ["urgent"] * 3
    assert openclaw.titles == [*turn, "low", *turn, "normal", "urgent", "urgent"]


def test_a_nudge_does_not_wait_for_a_slot(openclaw):
    meek, loud = openclaw.agents("meek", "loud", max_runs=1)
    task, stall = meek.add("low", "--priority", "low"), Stall("Did it.")
    openclaw.script(stall, "TASK_DONE")
    openclaw.daemon()
    held_in(stall, meek, task)
    urgent = loud.add("urgent", "--priority", "urgent")
    wait_for(lambda: urgent in loud.inbox)
    stall.release()
    reaches(loud, urgent, "done")
    assert "Do no more work" in openclaw.heard[1]


def test_no_heartbeat_is_given_a_task_that_has_a_run_or_waits_for_one(home):
    with GatewayFleet(home, OLD) as fleet:
        busy, waiting = fleet.agents("busy", "waiting", max_runs=1)
        task, stall = busy.add(), Stall()
        fleet.script(stall, "TASK_DONE")
        daemon = fleet.daemon()
        held_in(stall, busy, task)
        second = waiting.add()
        wait_for(lambda: second in waiting.inbox)
        stall.release()
        reaches(waiting, second, "done")
        assert "wrote the block" not in daemon.log
        assert waiting.heartbeat.read_bytes() == b""


def test_runs_with_no_pause_between_them_are_one_wake(openclaw):
    (ws,) = openclaw.agents("ops", defaults={"max_wakes_per_hour": 2})
    for count in (4, 1, 1):
        tasks = [ws.add() for _ in range(count)]
        run("agent-todo-daemon", "--once")
    assert len(openclaw.heard) == 5
    assert "has reached max_wakes_per_hour" in ws("why", tasks[0]).out
    assert "has reached max_wakes_per_hour" in todo("doctor", "--wake", status=1).out


def test_a_paused_agent_gets_no_run_and_an_idle_one_no_call(openclaw):
    ws, witness = openclaw.agents("ops", "witness", defaults={"schedule": "* * * * * *"})
    task = ws.add("Held")
    ws("run-pending", "--claim")
    ws("pause")
    openclaw.daemon()
    reaches(witness, witness.add("Witness"), "done")
    assert [method for method, _ in openclaw.gateway.calls] == ["connect", "agent"]
    ws("resume")
    reaches(ws, task, "done")


def test_once_runs_what_its_own_runs_make_ready(fleet):
    reviewer, coder = fleet.agents("reviewer", "coder")
    review = coder("dispatch", "Review", "--to-agent", "reviewer", "--json").json["id"]
    coder.add("Merge", "--depends-on", review)
    coder.add("Tomorrow", "--not-before", "24h")
    fleet.script("Approved.\nTASK_DONE")
    run("agent-todo-daemon", "--once")
    assert fleet.titles == ["Review", "Merge"]
    assert "- Review [done] Approved." in fleet.heard[1]
    assert stored(reviewer, review)["status"] == "done"


def test_once_holds_only_the_workspaces_that_it_is_running(home):
    with GatewayFleet(home, OLD) as fleet:
        slow, quick = fleet.agents("slow", "quick")
        task, stall = slow.add("Slow"), Stall()
        fleet.script(stall, "TASK_DONE")
        first = home.daemon("--once", ready="running")
        held_in(stall, slow, task)
        wait_for(lambda: BEGIN not in slow.heartbeat.read_text())
        with first.suspended(quick):
            later = quick.add("Quick")
            run("agent-todo-daemon", "--once")
        assert (quick.status_of(later), fleet.titles) == ("done", ["Slow", "Quick"])
        stall.release()
        assert first.process.wait(60) == 0
        assert (slow.status_of(task), BEGIN in slow.heartbeat.read_text()) == ("done", True)


def test_overlapping_once_runs_share_max_runs(home, command):
    slow, quick = command.agents("slow", "quick", max_runs=1)
    task, stall = slow.add("Slow"), Stall()
    command.script(stall, "TASK_DONE")
    first = home.daemon("--once", ready="running")
    held_in(stall, slow, task)
    with first.suspended(quick):
        later = quick.add("Quick")
        second = home.daemon("--once", ready="claimed")
        assert "max_runs is 1" in quick("why", later).out
        assert (outcomes(quick, later), command.titles) == ([], ["Slow"])
    stall.release()
    assert (first.process.wait(60), second.process.wait(60)) == (0, 0)
    assert (quick.status_of(later), command.titles) == ("done", ["Slow", "Quick"])


def test_of_agents_that_share_a_workspace_the_named_one_is_run(home, openclaw):
    ws, _ = openclaw.agents("alpha", "beta")
    config = json.loads(home.openclaw_file.read_text())
    config["agents"]["list"][1]["workspace"] = "~/alpha"
    home.openclaw(json.dumps(config))
    todo("--agent", "beta", "add", "One")
    todo("--agent", "alpha", "add", "Two")
    todo("--agent", "alpha", "dispatch", "Three", "--to-agent", "beta")
    run("agent-todo-daemon", "--once")
    assert [turn["agentId"] for turn in openclaw.gateway.turns][:3] == ["beta", "alpha", "beta"]
    assert {task["status"] for task in ws.stored} == {"done"}


def test_old_sessions_of_ours_are_deleted_and_no_others(openclaw):
    ws, chatty = openclaw.agents("ops", "chatty", agents={"chatty": {"session": "main"}})
    chatty.add()
    asked = ws.add()
    tasks = [ws.add() for _ in range(sessions.KEPT + 10)]
    openclaw.script(lambda messages: "TASK_ASK" if asked in messages[-1][1] else "TASK_DONE")
    run("agent-todo-daemon", "--once")
    assert set(openclaw.gateway.sessions) == {
        "agent:chatty:main",
        *(f"agent:ops:agent-todo:{task}" for task in [asked, *tasks[-sessions.KEPT :]]),
    }
