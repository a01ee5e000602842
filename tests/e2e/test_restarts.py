"""A run that we lose sight of is neither lost nor done twice."""

import shutil
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.daemon import QUICK_RETRIES, QUICK_SWEEPS, Daemon
from tests.support.fleet import held_in, notes, outcomes, reaches, stored
from tests.support.home import run, todo, wait_for, write
from tests.support.runs import is_alive, wait_for_pid
from tests.support.script import Exec, Stall
from tests.support.webhook import Webhook


def in_mid_run(fleet, reply="Sent.\nTASK_DONE", first=()):
    (ws,) = fleet.agents("ops")
    task, stall = ws.add("Send"), Stall(reply)
    fleet.script(Exec("echo mail >> sent"), stall, "TASK_DONE")
    daemon = fleet.daemon(*first)
    held_in(stall, ws, task)
    return ws, task, stall, daemon


def test_a_killed_daemons_run_is_watched_to_its_end_by_the_next(fleet):
    ws, task, stall, daemon = in_mid_run(fleet)
    daemon.kill()
    following = ws.add("Urgent", "--priority", "urgent")
    fleet.daemon().wait_for_log("asking what became of the run")
    stall.release()
    reaches(ws, following, "done")
    assert (stored(ws, task)["result"], fleet.titles) == ("Sent.", ["Send", "Urgent"])


def test_a_verdict_counts_however_long_the_daemon_was_away(fleet):
    ws, task, stall, daemon = in_mid_run(fleet, "Sent. To Bo too?\nTASK_ASK")
    daemon.kill()
    stall.release()
    fleet.wait_until_idle()
    ws.amend(task, lease_began_at=(datetime.now(UTC) - timedelta(hours=5)).isoformat())
    run("agent-todo-daemon", "--once")
    assert (ws.show(task)["blocked_reason"], fleet.titles) == ("Sent. To Bo too?", ["Send"])


def test_work_is_not_redone_if_a_command_ended_the_lease_meanwhile(fleet):
    ws, task, stall, daemon = in_mid_run(fleet)
    daemon.kill()
    stall.release()
    fleet.wait_until_idle()
    ws.amend(task, lease_began_at=(datetime.now(UTC) - timedelta(hours=5)).isoformat())
    ws("run-pending", "--claim")
    assert notes(stored(ws, task), "lease ended")
    run("agent-todo-daemon", "--once")
    assert (ws.show(task)["result"], fleet.titles) == ("Sent.", ["Send"])


def test_a_run_is_found_again_without_the_daemons_state(home, either_openclaw):
    ws, task, stall, daemon = in_mid_run(either_openclaw)
    assert daemon.stop() == 0
    shutil.rmtree(home.path / ".local/state/agent-todo")
    either_openclaw.daemon().wait_for_log("asking what became of the run")
    stall.release()
    assert (reaches(ws, task, "done")["result"], either_openclaw.titles) == ("Sent.", ["Send"])


def test_a_gateway_that_is_killed_in_a_run_costs_no_attempt(either_openclaw):
    ws, task, _, _ = in_mid_run(either_openclaw, first=[QUICK_RETRIES])
    either_openclaw.gateway.kill()
    either_openclaw.gateway.start()
    assert reaches(ws, task, "done")["attempts"] == 1
    if len(either_openclaw.titles) == 1:  # The newer generation resumes the turn itself.
        assert outcomes(ws, task) == ["done"]
    else:
        assert outcomes(ws, task) == ["lost", "done"]
        assert "Check what it already did" in either_openclaw.heard[-1]


def test_a_command_ends_with_the_daemon_and_its_attempt_is_given_back(command):
    (ws,) = command.agents("ops")
    task = ws.add()
    command.script(Exec("echo $$ > pid; sleep 600"), "TASK_DONE")
    daemon = command.daemon()
    wait_for_pid(ws.path / "pid")
    assert daemon.stop() == 0
    assert not is_alive(ws.path / "pid")
    run("agent-todo-daemon", "--once")
    assert (ws.show(task)["attempts"], outcomes(ws, task)) == (1, ["stopped", "done"])
    assert "Check what it already did" in command.heard[1]


def test_a_task_that_was_started_with_no_run_is_left_to_whoever_has_it(fleet):
    """So it is after an upgrade: the turn that the old daemon woke is still at work."""
    ws, witness = fleet.agents("ops", "witness")
    old, following = ws.add("Old"), ws.add("Next", "--priority", "low")
    ws("start")
    fleet.daemon()
    reaches(witness, witness.add("Witness"), "done")
    assert fleet.titles == ["Witness"]
    ws("done", old)
    reaches(ws, following, "done")
    assert fleet.titles == ["Witness", "Next"]


@pytest.mark.parametrize(
    ("answer", "status"),
    [("It is sent.\nTASK_DONE", "done"), ("Hm?", "blocked"), ("TASK_FAILED", "pending")],
)
@pytest.mark.parametrize("is_lease_ended_by_command", [False, True])
def test_a_task_from_before_the_upgrade_is_asked_about_and_not_redone(
    openclaw, answer, status, is_lease_ended_by_command
):
    (ws,) = openclaw.agents("ops")
    began = (datetime.now(UTC) - timedelta(hours=3)).isoformat()
    old = {"id": "old", "title": "Send", "status": "running", "attempts": 1}
    ws.store(old | dict.fromkeys(("claimed_at", "started_at", "lease_began_at", "heard_at"), began))
    if is_lease_ended_by_command:
        ws.add("Later", "--not-before", "24h")
        assert stored(ws, "old")["status"] == "pending"
    openclaw.script(answer)
    run("agent-todo-daemon", "--once")
    assert (openclaw.titles, ws.status_of("old"), ws.show("old")["attempts"]) == ([], status, 1)
    assert [turn["sessionKey"] for turn in openclaw.gateway.turns] == ["agent:ops:main"]


def test_a_copy_of_the_settings_gives_no_second_daemon_on_a_workspace(home, command):
    ws, task, stall, first = in_mid_run(command)
    copy = write(home.path / "copy.yaml", home.settings_file.read_text())
    second = home.daemon("--config", copy, first=[QUICK_SWEEPS])
    second.wait_for_log(f"Another daemon, with pid {first.process.pid}, serves")
    assert "Another daemon" in ws("doctor", "--config", copy, status=1).out
    stall.release()
    reaches(ws, task, "done")
    assert first.stop() == 0
    reaches(ws, ws.add("Taken over"), "done")
    assert command.titles == ["Send", "Taken over"]


def test_a_deleted_state_folder_gives_no_second_daemon_on_a_workspace(home, command):
    ws, task, stall, first = in_mid_run(command)
    shutil.rmtree(home.path / ".local/state/agent-todo")
    command.daemon().wait_for_log(f"Another daemon, with pid {first.process.pid}, serves")
    stall.release()
    reaches(ws, task, "done")
    assert (command.titles, (ws.path / "sent").read_text()) == (["Send"], "mail\n")


def test_a_run_is_stopped_when_its_queue_is_deleted(openclaw):
    ws, _, _, _ = in_mid_run(openclaw)
    ws.tasks_file.unlink()
    openclaw.wait_until_idle()
    reaches(ws, ws.add("New"), "done")
    wait_for(lambda: openclaw.titles == ["Send", "New"])


SOON_UNSEEN = "from agent_todo_daemon.runtimes.openclaw import run; run.UNSEEN_LIMIT = 0"
SAYS_DONE = {"run": ["sh", "-c", "echo TASK_DONE"]}


def test_a_run_whose_gateway_stays_away_is_reported_and_holds_up_no_other_agent(home, openclaw):
    ws, task, _, _ = in_mid_run(openclaw, first=[SOON_UNSEEN])
    other = home.workspace("other")
    with Webhook() as hook:
        agents = {"other": SAYS_DONE | {"workspace": "~/other"}}
        openclaw.settings(max_runs=1, agents=agents, alerts=[hook.url])
        openclaw.gateway.kill()
        reaches(other, other.add(), "done")
        assert hook.wait_for(1) == ["ops: its runs fail"]
        for said in (todo("status"), ws("why", task), todo("doctor", status=1)):
            assert "its run is out of sight" in said.out
        openclaw.gateway.start()
        reaches(ws, task, "done")
        assert (len(hook.received), openclaw.titles) == (1, ["Send"])
        todo("doctor")


def test_once_does_not_wait_for_a_gateway_that_stays_away(home, openclaw):
    ws, task, _, daemon = in_mid_run(openclaw)
    daemon.kill()
    openclaw.gateway.kill()
    once = Daemon(home.path / "once.log", ["--once"], [SOON_UNSEEN])
    try:
        assert (once.process.wait(60), outcomes(ws, task)) == (0, [None])
    finally:
        once.kill()


def test_an_agent_that_has_left_openclaw_is_not_held_by_its_last_run_there(openclaw):
    ws, task, _, _ = in_mid_run(openclaw, first=[SOON_UNSEEN, QUICK_RETRIES])
    openclaw.gateway.kill()
    openclaw.settings(defaults=SAYS_DONE)
    ws("cancel", task)
    reaches(ws, ws.add(), "done")
    assert outcomes(ws, task) == ["lost"]
