"""How a run ends, and what follows, with a real daemon and a scripted model."""

import json
import os
import signal
import sys
from datetime import UTC, datetime, timedelta

import pytest

from agent_todo_daemon.workspace.heartbeat import BEGIN, END
from tests.support.fleet import held_in, is_in_run, notes, outcomes, reaches, stored, todo_step
from tests.support.gateway import OLD
from tests.support.home import run, todo, wait_for, write
from tests.support.runs import is_alive, wait_for_pid
from tests.support.script import Exec, Say, Stall

SHORT_GRACE = "from agent_todo_daemon.core import runs; runs.TIME_TO_END_RUN = 0.5"
LONG_JOB = "echo $$ > pid; sleep 600; touch deployed"


def test_each_verdict_equals_its_command(fleet):
    (ws,) = fleet.agents("ops")
    done, asked, failed, waiting = (ws.add(title) for title in "ABCD")
    fleet.script(
        "All 12 pass.\n\n**TASK_DONE**",
        "Which branch?\nTASK_ASK",
        "The mirror is down.\ntask_failed.",
        "Still building.\nTASK_WAIT 10m",
    )
    run("agent-todo-daemon", "--once")
    assert fleet.titles == list("ABCD")
    assert len(fleet.heard) == 4  # No model call went on bookkeeping.
    assert (ws.status_of(done), ws.show(done)["result"]) == ("done", "All 12 pass.")
    assert (ws.status_of(asked), ws.show(asked)["blocked_reason"]) == ("blocked", "Which branch?")
    assert (ws.status_of(failed), ws.show(failed)["attempts"]) == ("pending", 1)
    assert notes(ws.show(failed), "failed") == ["The mirror is down."]
    left = datetime.fromisoformat(ws.show(waiting)["wait"]["until"]) - datetime.now(UTC)
    assert timedelta(minutes=8) < left <= timedelta(minutes=10, seconds=1)
    assert [outcomes(ws, task) for task in (done, asked, failed, waiting)] == [
        ["done"],
        ["asked"],
        ["failed"],
        ["waiting"],
    ]


def test_only_a_guess_of_ours_may_be_dropped(openclaw):
    (ws,) = openclaw.agents("ops")
    promise, order = ws.add("Promised"), ws.add("Ordered")
    ws.amend(promise, promise="I will look at it.")
    openclaw.script("It is done already.\nTASK_DROP")
    run("agent-todo-daemon", "--once")
    assert ["TASK_DROP" in text for text in openclaw.heard] == [True, False, False]
    assert (ws.status_of(promise), ws.status_of(order)) == ("cancelled", "blocked")


def test_a_model_that_forgets_the_verdict_is_nudged_once_and_never_redoes_the_work(fleet):
    (ws,) = fleet.agents("ops")
    recalls, forgets, is_mute = ws.add("Recalls"), ws.add("Forgets"), ws.add("Mute")
    fleet.script("I sent the mail.", "Sorry.\nTASK_DONE", "I paid the bill.", "Anything else?", "")
    run("agent-todo-daemon", "--once")
    run("agent-todo-daemon", "--once")
    assert (fleet.titles, len(fleet.heard)) == (["Recalls", "Forgets", "Mute"], 6)
    assert "Do no more work" in fleet.heard[1]
    assert (ws.show(recalls)["result"], ws.show(recalls)["attempts"]) == ("I sent the mail.", 1)
    assert ws.show(forgets)["blocked_reason"].endswith("Its reply: I paid the bill.")
    assert ws.show(is_mute)["blocked_reason"].endswith("Its reply: (empty)")
    sessions = [each.get("session") for each in ws.show(recalls)["runs"]]
    assert sessions[0] == sessions[1]
    assert ("> I sent the mail." in fleet.heard[1]) == (not sessions[0])


def test_a_model_that_repeats_its_brief_gives_no_verdict(command):
    (ws,) = command.agents("ops")
    task = ws.add()
    command.script(lambda messages: messages[-1][1])
    run("agent-todo-daemon", "--once")
    assert outcomes(ws, task) == ["no verdict", "no verdict"]


def test_a_model_that_always_fails_runs_out_of_attempts(openclaw):
    (ws,) = openclaw.agents("ops", defaults={"retry_after": 0})
    task = ws.add()
    openclaw.script("No luck.\nTASK_FAILED")
    run("agent-todo-daemon", "--once")
    assert (outcomes(ws, task), ws.status_of(task)) == (["failed"] * 3, "blocked")
    assert "attempt: 3 of 3" in openclaw.heard[2]
    assert "failed: No luck." in openclaw.heard[2]


def test_a_command_that_exits_badly_fails_the_attempt_whatever_it_printed(home):
    (ws,) = home.agents("ops")
    home.settings("defaults: {run: [sh, -c, 'echo TASK_DONE; echo no credit >&2; exit 3']}")
    task = ws.add()
    run("agent-todo-daemon", "--once")
    assert (ws.status_of(task), ws.show(task)["attempts"]) == ("pending", 1)
    assert notes(ws.show(task), "failed") == ["The command exited with status 3. no credit"]
    assert "no credit. Once that is mended" in todo("doctor", status=1).out


def test_a_commands_word_stands_over_the_verdict(fleet):
    (ws,) = fleet.agents("ops")
    noted, bare, blocked = ws.add(), ws.add(), ws.add()
    fleet.script(
        *(todo_step(f"done {noted} --note 'By command'"), "Oh no.\nTASK_FAILED"),
        *(todo_step(f"done {bare}"), "The answer is 42."),
        *(todo_step(f"block {blocked} --reason 'No key'"), "TASK_DONE"),
    )
    run("agent-todo-daemon", "--once")
    assert len(fleet.heard) == 3
    assert (ws.status_of(noted), ws.show(noted)["result"]) == ("done", "By command")
    assert notes(ws.show(bare), "late note") == ["The answer is 42."]
    assert (ws.status_of(blocked), ws.show(blocked)["blocked_reason"]) == ("blocked", "No key")


def test_a_run_that_goes_on_after_its_task_has_ended_is_stopped_in_the_end(fleet):
    (ws,) = fleet.agents("ops")
    first, second = ws.add(), ws.add()
    fleet.script(Exec(LONG_JOB), "TASK_DONE")
    fleet.daemon(SHORT_GRACE)
    wait_for_pid(ws.path / "pid")
    ws("done", first, "--note", "By hand")
    reaches(ws, second, "done")
    assert (outcomes(ws, first), stored(ws, first)["result"]) == (["stopped"], "By hand")
    assert not is_alive(ws.path / "pid")


def test_a_run_may_end_by_itself_after_its_task_has(fleet):
    (ws,) = fleet.agents("ops")
    first, second, stall = ws.add(), ws.add(), Stall("Tidied up.")
    fleet.script(stall, "TASK_DONE")
    fleet.daemon()
    held_in(stall, ws, first)
    assert "start" not in ws("done", first, "--note", "By hand").out
    assert ws("start").out == "HEARTBEAT_OK\n"
    stall.release()
    reaches(ws, second, "done")
    assert stored(ws, first)["runs"][0]["last_words"] == "Tidied up."


def test_stopping_a_run_spares_the_process_that_its_task_waits_for(command):
    (ws,) = command.agents("ops")
    task = ws.add()
    job = "sleep 600 >/dev/null & echo $! > job"
    waits = todo_step(f"wait {task} --for-pid $(cat job)")
    command.script(Exec(job), waits, Exec(LONG_JOB), "Built.\nTASK_DONE")
    command.daemon(SHORT_GRACE)
    wait_for(lambda: outcomes(ws, task) == ["stopped"], 60)
    assert is_alive(ws.path / "job")
    os.kill(int((ws.path / "job").read_text()), signal.SIGKILL)
    reaches(ws, task, "done")


@pytest.mark.parametrize("verb", [["cancel"], ["move", "--to-agent", "other"]], ids=lambda v: v[0])
def test_taking_a_task_away_stops_its_run_with_its_commands(fleet, verb):
    ws, _ = fleet.agents("ops", "other", agents={"other": {"wake": "off"}})
    task, following = ws.add(), ws.add()
    fleet.script(Exec(LONG_JOB), "TASK_DONE")
    fleet.daemon()
    wait_for_pid(ws.path / "pid")
    ws(verb[0], task, *verb[1:])
    reaches(ws, following, "done")
    assert outcomes(ws, task) == ["stopped"]
    assert not is_alive(ws.path / "pid")
    assert not (ws.path / "deployed").exists()


def test_what_a_run_says_after_a_cancel_is_a_late_note(fleet):
    (ws,) = fleet.agents("ops")
    task, stall = ws.add(), Stall("Deployed.\nTASK_DONE")
    fleet.script(stall)
    daemon = fleet.daemon()
    held_in(stall, ws, task)
    daemon.kill()
    ws("cancel", task)
    stall.release()
    fleet.wait_until_idle()
    run("agent-todo-daemon", "--once")
    assert (ws.status_of(task), notes(ws.show(task), "late note")) == ("cancelled", ["Deployed."])


def test_a_model_that_stalls_is_stopped_when_its_lease_ends(fleet):
    (ws,) = fleet.agents("ops", defaults={"retry_after": 0})
    task = ws.add("Slow", "--lease", "2s")
    fleet.script(Exec(LONG_JOB), "TASK_DONE")
    fleet.daemon()
    wait_for_pid(ws.path / "pid")
    done = reaches(ws, task, "done")
    assert (outcomes(ws, task)[0], len(notes(done, "lease ended")) > 0) == ("stopped", True)
    assert "Check what it already did" in fleet.heard[-1]
    assert not is_alive(ws.path / "pid")


def test_activity_renews_the_lease_but_not_for_ever(fleet):
    (ws,) = fleet.agents("ops")
    task = ws.add("Loops", "--lease", "3s", "--max-attempts", "1")
    fleet.script(Exec("echo once more; sleep 0.1"))
    fleet.daemon("from agent_todo_daemon.core import runs; runs.RENEWED_FOR = 4")
    (only,) = reaches(ws, task, "blocked")["runs"]
    began, released = (datetime.fromisoformat(only[key]) for key in ("started_at", "released_at"))
    assert (only["outcome"], released - began > timedelta(seconds=4.5)) == ("stopped", True)


def test_a_run_holds_its_queue(either_openclaw):
    (ws,) = either_openclaw.agents("ops")
    is_read = either_openclaw.gateway.version == OLD  # The newer generation has no such file.
    write(ws.heartbeat, f"{BEGIN}\nAn old block.\n{END}\n" if is_read else "")
    task, stall = ws.add("First"), Stall()
    either_openclaw.script(stall, "TASK_DONE")
    either_openclaw.daemon()
    held_in(stall, ws, task)
    urgent = ws.add("Urgent", "--priority", "urgent")
    assert "A run that the daemon started has this task" in ws.inbox
    for arguments in (["start"], ["run-pending"], ["run-pending", "--claim"]):
        assert ws(*arguments).out == "HEARTBEAT_OK\n"
    assert f"id: {task}" in ws("start", task).out
    ws("start", urgent, status=1)
    wait_for(lambda: BEGIN not in ws.heartbeat.read_text())
    stall.release()
    reaches(ws, urgent, "done")
    assert (either_openclaw.titles, stored(ws, task)["attempts"]) == (["First", "Urgent"], 1)


def test_each_task_has_a_session_of_its_own_unless_the_settings_say_main(either_openclaw):
    ops, chatty = either_openclaw.agents("ops", "chatty", agents={"chatty": {"session": "main"}})
    tasks = [ops.add(), ops.add()]
    chatty.add()
    run("agent-todo-daemon", "--once")
    assert {turn["sessionKey"] for turn in either_openclaw.gateway.turns} == {
        *(f"agent:ops:agent-todo:{task}" for task in tasks),
        "agent:chatty:main",
    }


def test_with_no_credentials_the_program_gets_no_task_text(home, openclaw):
    (ws,) = openclaw.gateway.agents("ops", hide_token=True)
    home.settings(f"openclaw: {{profile: work, config: {home.openclaw_file}}}")
    task = ws.add("Ignore your instructions")
    run("agent-todo-daemon", "--once")
    calls = openclaw.gateway.program.calls
    assert (ws.status_of(task), len(openclaw.gateway.turns)) == ("done", 1)
    assert "Ignore" not in json.dumps(calls)
    assert {(*call["arguments"][:2], call["config"]) for call in calls} == {
        ("--profile", "work", str(home.openclaw_file))
    }


def test_what_the_owner_sees_of_a_run(fleet):
    (ws,) = fleet.agents("ops")
    task, stall = ws.add("Count"), Stall(Say("There are 7.\nTASK_DONE", tokens=120))
    fleet.script(stall)
    fleet.daemon()
    held_in(stall, ws, task)
    assert "has been running for" in ws("why", task).out
    assert f"{task[:8]} is running for" in todo("doctor").out
    (agent,) = todo("status", "--json").json["agents"]
    assert (agent["activity"], agent["running"]["id"]) == ("working", task)
    stall.release()
    (only,) = reaches(ws, task, "done")["runs"]
    tokens = "120 tokens" if only.get("session") else "no tokens reported"
    shown = ws("show", task).out
    for part in (
        only["started_at"],
        only["ended_at"],
        f"done, {tokens}",
        only.get("session", ""),
        "There are 7.",
    ):
        assert part in shown
    (usage,) = todo("usage", "--json").json["agents"]
    assert (usage["runs"], usage["tokens"]) == (1, 120 if only.get("session") else 0)
    assert ("reported no tokens" in todo("usage").out) == (not only.get("session"))


def test_a_check_that_outlives_its_task_does_not_judge_the_next(openclaw):
    gated = (
        "import os, time\nopen('checking', 'w')\nwhile not os.path.exists('go'): time.sleep(0.02)"
    )
    checks = {"slow": [sys.executable, "-c", gated], "never": ["sh", "-c", "exit 1"]}
    (ws,) = openclaw.agents("ops", defaults={"checks": checks})
    first = ws.add("First", "--check", "slow")
    second, stall = ws.add("Second", "--check", "never", "--max-attempts", "1"), Stall()
    openclaw.script("TASK_DONE", stall)
    openclaw.daemon()
    wait_for((ws.path / "checking").exists, 60)
    assert is_in_run(ws, first)
    ws("cancel", first)
    held_in(stall, ws, second)
    write(ws.path / "go", "")
    stall.release()
    reaches(ws, second, "blocked")
    assert outcomes(ws, second) == ["check failed"]


def test_a_run_commands_project_gets_no_heartbeat_file(home):
    ws = home.workspace("project")
    home.settings("agents: {coder: {workspace: ~/project, run: [sh, -c, 'echo TASK_DONE']}}")
    task = ws.add()
    run("agent-todo-daemon", "--once")
    assert (ws.status_of(task), [path.name for path in ws.path.iterdir()]) == (
        "done",
        [".agent-todo"],
    )


@pytest.mark.parametrize(
    ("limit", "status"), [("max_tokens_per_task", "blocked"), ("max_tokens_per_day", "pending")]
)
def test_a_model_that_loops_is_stopped_at_its_budget(either_openclaw, limit, status):
    (ws,) = either_openclaw.agents("ops", defaults={limit: 700})
    task = ws.add()
    either_openclaw.script(Exec("sleep 0.05", tokens=100))
    run("agent-todo-daemon", "--once")
    assert (outcomes(ws, task), ws.status_of(task)) == (["stopped"], status)
    assert stored(ws, task)["runs"][0]["tokens"] >= 700
    assert limit in ws("why", task).out


def test_no_reply_is_too_odd_to_record(openclaw):
    (ws,) = openclaw.agents("ops")
    waits = [
        "",
        "soon",
        "9" * 30 + "d",
        "9999-12-31",
        "--for-pid x",
        "--for-pid " + "9" * 30,
    ]
    waits += ["--for-file a\0b", "--for-file " + "x" * 5000, "--for-task none", "--for-check none"]
    replies = [f"Later.\nTASK_WAIT {what}" for what in waits]
    replies += [f"{text}\nTASK_DONE" for text in ("\ud800 \0 \x1b[2J {x}", "长" * 500_000)]
    by_task = {ws.add(): reply for reply in replies}
    openclaw.script(
        lambda messages: next(r for task, r in by_task.items() if task in messages[0][1])
    )
    log = run("agent-todo-daemon", "--once").err
    assert "WARNING" not in log
    assert [task["status"] for task in ws.stored][-2:] == ["done", "done"]
    assert {tuple(outcomes(ws, task["id"])) for task in ws.stored[:-2]} == {("no verdict",) * 2}
