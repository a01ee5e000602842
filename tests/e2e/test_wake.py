"""`wake` commands, which tell an agent to look at its queue and are not runs."""

import json
import os
import shutil
import sys

import psutil
import pytest

from agent_todo_daemon.workspace.heartbeat import BEGIN
from tests.support.daemon import NO_SWEEPS, QUICK_RETRIES, QUICK_SWEEPS
from tests.support.fleet import notes, reaches, stored
from tests.support.home import ROOT, SCRIPTS, run, todo, wait_for, write

# Records what it was given, then runs for as long as the file `hold` exists. It fails if the
# file `broken` does.
TURN = """
import json, os, sys, time
names = ("AGENT_TODO_AGENT", "AGENT_TODO_TASK", "AGENT_TODO_INBOX")
seen = [os.getpid(), sys.argv[1:], [os.environ[name] for name in names], sys.stdin.read()]
with open("turns", "a") as file:
    print(json.dumps(seen), file=file)
while os.path.exists("hold"):
    time.sleep(0.02)
sys.exit("no credit" if os.path.exists("broken") else 0)
"""


def sooner(**seconds):
    settings = "; ".join(f"wakes.{name} = {value}" for name, value in seconds.items())
    return f"from agent_todo_daemon.core import wakes; {settings}"


def woken_agents(home, *ids, **defaults):
    """Give each agent the command above. One named "witness" is not woken."""
    wake = [sys.executable, str(write(home.path / "turn.py", TURN))]
    quiet = {"witness": {"wake": "off"}} if "witness" in ids else {}
    home.settings(json.dumps({"defaults": {"wake": wake} | defaults, "agents": quiet}))
    return home.agents(*ids)


def turns(ws):
    path = ws.path / "turns"
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


def wait_for_turns(ws, count):
    wait_for(lambda: len(turns(ws)) >= count, 60)
    return turns(ws)


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def has_block(ws):
    return BEGIN in ws.heartbeat.read_text()


def test_only_the_agent_with_work_is_woken_and_nothing_is_started_for_it(home):
    main, ops, witness = woken_agents(home, "main", "ops", "witness")
    daemon = home.daemon(first=[NO_SWEEPS])
    task = ops.add()
    daemon.wait_for_log(f"ops: woken for {task[:8]}")
    wait_for_turns(ops, 1)
    daemon.passes(witness)
    assert (len(turns(ops)), turns(main), ops.show(task)["attempts"]) == (1, [], 0)


def test_of_agents_that_share_a_workspace_the_named_one_is_woken(home):
    (ws,) = woken_agents(home, "alpha")
    home.openclaw(
        "{agents: {list: [{id: 'alpha', workspace: '~/alpha'}, {id: 'beta', workspace: '~/alpha'}]}}"
    )
    todo("add", "Work", "--agent", "beta")
    run("agent-todo-daemon", "--once")
    assert [variables[0] for _, _, variables, _ in turns(ws)] == ["beta"]


def test_the_count_of_repeats_survives_a_restart(home):
    ws, witness = woken_agents(home, "main", "witness")
    first = [NO_SWEEPS, sooner(REPEAT_AFTER=(0.1, 0.1, 3600))]
    daemon = home.daemon(first=first)
    ws.add()
    daemon.wait_for_log("woken for", times=3)
    wait_for_turns(ws, 3)
    daemon.passes(witness)
    daemon.kill()
    ws.add("urgent", "--priority", "urgent")
    daemon = home.daemon(first=first)
    daemon.passes(witness)
    assert daemon.stop() == 0
    run("agent-todo-daemon", "--once")
    assert len(turns(ws)) == 3


def test_the_hourly_cap_survives_a_restart(home):
    (ws,) = woken_agents(home, "main", max_wakes_per_hour=2)
    for _ in range(3):
        task = ws.add()
        run("agent-todo-daemon", "--once")
        ws("done", task)
    assert len(turns(ws)) == 2


def test_the_agent_is_woken_if_it_does_not_go_on_and_reminded_if_it_goes_quiet(home):
    (ws,) = woken_agents(home, "main")
    first, _ = ws.add(), ws.add()
    ws("done", first)
    run("agent-todo-daemon", "--once")
    assert turns(ws) == []
    daemon = home.daemon(first=[NO_SWEEPS, sooner(TIME_TO_GO_ON=2, REMIND_AFTER=0.5)])
    daemon.wait_for_log("woken for")
    ws("start")
    daemon.wait_for_log("reminded of")
    wait_for_turns(ws, 2)


def test_pause_holds_the_wake_and_resume_sends_it(home):
    ws, witness = woken_agents(home, "main", "witness")
    ws.add()
    ws("run-pending", "--claim")
    ws("pause")
    daemon = home.daemon(first=[NO_SWEEPS])
    daemon.passes(witness)
    assert "woken" not in daemon.log
    ws("resume")
    wait_for_turns(ws, 1)


@pytest.mark.parametrize("loses_state", [False, True])
def test_a_command_gets_the_brief_and_runs_one_at_a_time_even_across_a_kill(home, loses_state):
    ws = home.workspace("notes")
    arguments = [sys.executable, str(write(home.path / "turn.py", TURN)), "$HOME; a secret"]
    home.settings(json.dumps({"agents": {"notes": {"workspace": "~/notes", "wake": arguments}}}))
    hold = write(ws.path / "hold", "")
    daemon = home.daemon(first=[NO_SWEEPS])
    first = ws.add()
    ((_, given, variables, brief),) = wait_for_turns(ws, 1)
    assert (given, brief) == (arguments[2:], ws.inbox)
    assert variables == ["notes", first, str(ws.data / "inbox.md")]
    assert "secret" not in (ws.data / "cache.json").read_text()
    ws("done", first)
    second = ws.add()
    wait_for(lambda: second in ws.inbox)
    daemon.kill()
    if loses_state:
        shutil.rmtree(home.path / ".local/state/agent-todo")
    home.daemon(first=[NO_SWEEPS, QUICK_RETRIES]).wait_for_log("still running")
    assert len(turns(ws)) == 1
    hold.unlink()
    wait_for_turns(ws, 2)


def test_the_example_agent_does_its_tasks(home):
    ws = home.workspace("notes")
    example = ROOT / "config" / "example-agent.sh"
    home.settings(f"agents: {{notes: {{workspace: ~/notes, wake: [sh, '{example}']}}}}")
    tasks = [ws.add("Remember this"), ws.add("And this")]
    run("agent-todo-daemon", "--once")
    assert {ws.show(task)["result"] for task in tasks} == {"Written to journal.txt by notes"}
    assert "title: Remember this" in (ws.path / "journal.txt").read_text()


def test_a_command_that_fails_is_a_fault_and_is_not_run_in_a_loop(home):
    ws, witness = woken_agents(home, "main", "witness")
    broken = write(ws.path / "broken", "")
    ws.add()
    daemon = home.daemon(first=[QUICK_RETRIES])
    daemon.wait_for_log("status 1. no credit")
    daemon.passes(witness)
    assert "no credit. Once that is mended" in todo("doctor", status=1).out
    daemon.stop()
    run("agent-todo-daemon", "--once")
    todo("doctor", status=1)
    assert len(turns(ws)) == 1
    broken.unlink()
    ws("resume")
    run("agent-todo-daemon", "--once")
    todo("doctor")


@pytest.mark.parametrize("end", ["fails", "is killed", "daemon stops", "both are killed"])
def test_a_command_that_ends_badly_fails_the_attempt_at_once(home, end):
    (ws,) = woken_agents(home, "main")
    hold, task = write(ws.path / "hold", ""), ws.add()
    daemon = home.daemon(first=[NO_SWEEPS])
    ((pid, *_),) = wait_for_turns(ws, 1)
    ws("start")
    if end == "fails":
        hold.rename(ws.path / "broken")
    elif end == "is killed":
        psutil.Process(pid).kill()
    elif end == "daemon stops":
        assert daemon.stop() == 0
    else:
        daemon.kill_with_children()
        run("agent-todo-daemon", "--once")
    assert len(notes(reaches(ws, task, "pending"), "failed")) == 1
    assert not is_alive(pid)


def test_a_command_that_ends_well_leaves_the_task_with_the_agent_that_it_nudged(home):
    (ws,) = woken_agents(home, "main")
    hold, task = write(ws.path / "hold", ""), ws.add()
    once = home.daemon("--once", ready="woken for")
    ws("start")
    hold.unlink()
    assert once.process.wait(60) == 0
    run("agent-todo-daemon", "--once")
    assert stored(ws, task)["status"] == "running"


@pytest.mark.parametrize("has_started", [True, False])
def test_a_hung_command_is_stopped_when_the_lease_ends(home, has_started):
    (ws,) = woken_agents(home, "main", retry_after=0)
    write(ws.path / "hold", "")
    task = ws.add()
    home.daemon(first=[NO_SWEEPS, QUICK_RETRIES, sooner(REPEAT_AFTER=(0.1,))])
    ((pid, *_),) = wait_for_turns(ws, 1)
    if has_started:
        ws("start")
    ws("edit", task, "--lease", "1s")
    wait_for_turns(ws, 2)
    assert not is_alive(pid)
    assert "the wake command hung" in todo("doctor", status=1).out


def test_under_once_a_long_command_stalls_no_other_agent(home):
    slow, quick = woken_agents(home, "slow", "quick")
    hold = write(slow.path / "hold", "")
    slow.add()
    first = home.daemon("--once", ready="woken for")
    with first.suspended(slow):
        quick.add()
        run("agent-todo-daemon", "--once")
    assert (len(wait_for_turns(slow, 1)), len(turns(quick))) == (1, 1)
    hold.unlink()
    assert first.process.wait(60) == 0


def test_doctor_does_not_wait_for_a_command_once_the_agent_has_answered(home):
    (ws,) = home.agents("main")
    turn = f"{SCRIPTS}/agent-todo done $AGENT_TODO_TASK; exec {sys.executable} ../turn.py"
    write(home.path / "turn.py", TURN)
    home.settings(json.dumps({"defaults": {"wake": ["sh", "-c", turn]}}))
    hold = write(ws.path / "hold", "")
    try:
        assert "- wake: answered in" in run("agent-todo", "doctor", "--wake").out
        ((pid, *_),) = wait_for_turns(ws, 1)
        once = psutil.Process(pid).parent()
    finally:
        hold.unlink()
    wait_for(lambda: not is_alive(once.pid))


def test_a_relative_command_is_never_taken_from_the_workspace(home):
    (ws,) = home.agents("main")
    write(ws.path / "turn.sh", "#!/bin/sh\n: > ran").chmod(0o755)
    ws.add()
    for setting in ("wake: [./turn.sh]", "wake: [turn.sh]", "run: [turn.sh]"):
        home.settings(f"defaults: {{{setting}}}")
        environment = os.environ | {"PATH": f".:{home.bin}"}
        assert "was not found" in run("agent-todo-daemon", "--once", env=environment).err
    assert not (ws.path / "ran").exists()


def test_the_block_is_there_only_while_busy_or_when_nobody_would_wake(home):
    ws, fresh = woken_agents(home, "main", "fresh")
    write(ws.heartbeat, b"# Mine\r\n")
    daemon = home.daemon(first=[QUICK_SWEEPS, QUICK_RETRIES])
    wait_for(fresh.heartbeat.exists)
    assert fresh.heartbeat.read_bytes() == b""

    def do_a_task(outcome):
        seen, task = daemon.log.count(outcome), ws.add()
        daemon.wait_for_log(outcome, times=seen + 1)
        wait_for(lambda: has_block(ws))
        ws("done", task)

    do_a_task("woken for")
    wait_for(lambda: ws.heartbeat.read_bytes() == b"# Mine\r\n")
    wait_for(lambda: not is_alive(wait_for_turns(ws, 1)[0][0]))
    broken = write(ws.path / "broken", "")
    do_a_task("the wake failed")
    ws.heartbeat.unlink()
    wait_for(lambda: ws.heartbeat.exists() and has_block(ws))
    broken.unlink()
    do_a_task("woken for")
    wait_for(lambda: not has_block(ws))
    assert daemon.stop() == 0
    assert has_block(ws)
    assert has_block(fresh)


def test_once_waits_for_its_wakes_and_keeps_the_standing_block(home):
    *busy, idle = woken_agents(home, *"abcd")
    for ws in busy:
        ws.add()
    run("agent-todo-daemon", "--once")
    assert [len(turns(ws)) for ws in busy] == [1, 1, 1]
    assert has_block(idle)
