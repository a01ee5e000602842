import fcntl
import os
import shutil
import signal
import socket
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta

import pytest

from agent_todo_daemon.workspace.heartbeat import BEGIN
from tests.support.daemon import NO_EVENTS, NO_SWEEPS, QUICK_SWEEPS
from tests.support.home import SCRIPTS, run, run_as_printed, todo, wait_for, write

IDLE = "HEARTBEAT_OK\n"
NEVER = "0 0 29 2 *"
EITHER_WAY = pytest.mark.parametrize(
    "first", [[NO_SWEEPS], [QUICK_SWEEPS, NO_EVENTS]], ids=["events only", "sweeps only"]
)


def briefed(ws, title="A task", *flags):
    """Add a task, and wait for its brief."""
    task = ws.add(title, *flags)
    wait_for(lambda: f"id: {task}" in ws.inbox)
    return task


def a_sweep_passes(witness):
    """Only a sweep mends the block, so its return shows that one has been."""
    for _ in range(2):
        witness.heartbeat.unlink()
        wait_for(witness.heartbeat.exists)


def test_three_agents_get_their_briefs_and_run_them_as_printed(home):
    home.openclaw(
        """// JSON5, as people write it
        {agents: {list: [
          {id: 'main', default: true, workspace: '~/main'},
          {id: 'coder', workspace: "~/my code"}, /* no workspace: */ {id: 'writer'},
        ]}}"""
    )
    places = {"main": "main", "coder": "my code", "writer": ".openclaw/workspace-writer"}
    workspaces = {name: home.workspace(place) for name, place in places.items()}
    daemon = home.daemon()
    for name in workspaces:
        run("agent-todo", "plan", f"Job of {name}", "--steps", "one; two", "--agent", name)
    for name, ws in workspaces.items():
        for title in (" / step 1: one", " / step 2: two", ""):
            wait_for(lambda ws=ws, line=f"title: Job of {name}{title}\n": line in ws.inbox)
            brief = ws.inbox
            assert run_as_printed(brief, "start").out == brief
            run_as_printed(brief, "done")
        assert ws.inbox == IDLE
        assert [task["status"] for task in ws.stored] == ["done"] * 3
    assert daemon.stop() == 0
    assert daemon.log.count(": claimed ") == 9
    assert "WARNING" not in daemon.log


def test_eight_processes_adding_beside_the_daemon_lose_nothing(home):
    (ws,) = home.agents("main")
    home.daemon()
    loop = 'for n in {1..25}; do "$0" add "task $n" --json || exit 1; done'
    writers = [
        subprocess.Popen(
            ["bash", "-c", loop, SCRIPTS / "agent-todo"], stdout=subprocess.PIPE, text=True
        )
        for _ in range(8)
    ]
    acknowledged = [
        line.split('"')[3] for writer in writers for line in writer.communicate()[0].splitlines()
    ]
    assert len(acknowledged) == 200
    assert sorted(task["id"] for task in ws.stored) == sorted(acknowledged)
    wait_for(lambda: "EXECUTE_NOW" in ws.inbox)
    assert [task["status"] for task in ws.stored].count("running") == 1


def test_with_no_openclaw_it_prints_the_command_for_a_first_task(home):
    daemon = home.daemon()
    (command,) = [
        line for line in daemon.log.splitlines() if " add " in line and "--workspace" in line
    ]
    run("/bin/sh", "-c", command, cwd="/")
    ws = home.workspace(".local/share/agent-todo/workspace")
    wait_for(lambda: "title: Say hello" in ws.inbox)


@EITHER_WAY
def test_a_folder_may_be_deleted_and_made_again(home, first):
    (ws,) = home.agents("main")
    daemon = home.daemon(first=first)
    for folder in (ws.data, ws.path, ws.data):
        briefed(ws)
        with daemon.suspended(ws):  # So that it finds a new folder, not a gap.
            shutil.rmtree(folder)
            ws("init")
    briefed(ws)


def test_a_folder_may_be_renamed_away(home):
    (ws,) = home.agents("main")
    home.daemon(first=[QUICK_SWEEPS])
    briefed(ws)
    ws.data.rename(ws.path / "set aside")
    briefed(ws)


@EITHER_WAY
def test_it_waits_for_openclaw_to_create_a_workspace(home, first):
    absent, present = home.agents("absent", "present")
    absent.path.rmdir()
    home.daemon(first=first)
    briefed(present)
    assert not absent.path.exists()
    briefed(absent)


@EITHER_WAY
def test_it_follows_the_config_its_includes_and_the_settings(home, first):
    a, b, notes = (home.workspace(name) for name in ("a", "b", "notes"))
    included = write(
        home.path / ".openclaw/more/agents.json5", "{list: [{id: 'a', workspace: '~/a'}]}"
    )
    home.openclaw("{agents: {$include: 'more/agents.json5'}}")
    daemon = home.daemon(first=first)
    write(included, "{list: [{id: 'b', workspace: '~/b'}]}")
    briefed(b)
    home.settings("agents: {notes: {workspace: ~/notes}, b: {enabled: false}}")
    briefed(notes)
    daemon.wait_for_log("b: no longer serving")
    left_alone = a.add()
    notes("cancel", notes.stored[0]["id"])
    briefed(notes)
    assert a.status_of(left_alone) == "pending"


def test_a_linked_config_is_followed_at_its_target(home):
    (ws,) = home.agents("main")
    target = write(home.path / "dotfiles/settings.yaml", "language: en")
    home.settings_file.parent.mkdir(parents=True)
    home.settings_file.symlink_to(target)
    home.daemon(first=[NO_SWEEPS])
    write(target, "language: zh")
    wait_for(lambda: "任务队列" in ws.heartbeat.read_text())


@pytest.mark.parametrize(
    ("file", "half"),
    [("openclaw_file", "{agents: {li"), ("settings_file", "agents: {"), ("settings_file", "")],
)
def test_a_half_written_file_leaves_the_last_good_one_and_is_named_once(home, file, half):
    main, retired = home.agents("main", "retired")
    home.settings("agents: {retired: {enabled: false}}")
    daemon = home.daemon(first=[QUICK_SWEEPS])
    write(getattr(home, file), half)
    daemon.wait_for_log("last good version stays")
    briefed(main)
    a_sweep_passes(main)
    assert daemon.log.count("WARNING") == 1
    assert list(retired.path.iterdir()) == []


def test_a_config_that_is_bad_at_the_start_is_taken_up_once_mended(home):
    home.openclaw("{agents:")
    daemon = home.daemon()
    assert "cut short" in daemon.log
    (ws,) = home.agents("main")
    briefed(ws)


def test_a_path_that_cannot_be_known_is_reported_and_skipped(home):
    home.openclaw(
        "{agents: {list: [{id: 'a', workspace: '~/${UNSET}'}, {id: 'b', workspace: 'rel'}]}}"
    )
    home.workspace("rel")
    assert home.daemon().log.count("WARNING The workspace of agent") == 2
    assert not (home.path / "${UNSET}").exists()
    assert list((home.path / "rel").iterdir()) == []


def test_without_claim_on_change_only_a_tick_claims(home):
    slow, ticking, eager = home.agents("slow", "ticking", "eager")
    home.settings(
        f"""agents:
          slow: {{claim_on_change: false, schedule: "{NEVER}"}}
          ticking: {{claim_on_change: false, schedule: "* * * * * *"}}"""
    )
    waiting = slow.add()
    home.daemon(first=[NO_SWEEPS])
    slow.add()
    briefed(eager)
    ticking("done", briefed(ticking))
    briefed(ticking)
    assert (slow.inbox, slow.status_of(waiting)) == (IDLE, "pending")


def test_nothing_is_claimed_outside_active_hours(home):
    asleep, awake = home.agents("asleep", "awake")
    hour = (datetime.now(UTC) + timedelta(hours=6)).hour
    home.settings(
        f"agents: {{asleep: {{active_hours: {hour}-{hour + 1}, schedule: '* * * * * *'}}}}"
    )
    home.daemon()
    task = asleep.add()
    briefed(awake)
    assert asleep.status_of(task) == "pending"
    home.settings("# all day")
    wait_for(lambda: task in asleep.inbox)


def test_a_restart_neither_repeats_nor_drops_a_claim(home):
    (ws,) = home.agents("main")
    first = home.daemon()
    briefed(ws)
    first.kill()
    stored, brief = ws.tasks_file.read_bytes(), ws.inbox
    (ws.data / "inbox.md").unlink()
    second = home.daemon()
    second.wait_for_log("wrote .agent-todo/inbox.md")
    assert ": claimed" not in second.log
    assert (ws.tasks_file.read_bytes(), ws.inbox) == (stored, brief)


def test_the_inbox_follows_a_writer_that_takes_no_lock_and_is_mended(home):
    (ws,) = home.agents("main")
    home.daemon(first=[NO_SWEEPS])
    ws.amend(briefed(ws), status="done")
    wait_for(lambda: ws.inbox == IDLE)
    (ws.data / "inbox.md").write_text("EXECUTE_NOW\nforged")
    wait_for(lambda: ws.inbox == IDLE)


def test_idle_passes_write_and_log_nothing(home):
    busy, empty, witness = home.agents("busy", "empty", "witness")
    home.settings(
        "defaults: {schedule: '* * * * * *'}\nagents: {witness: {claim_on_change: false}}"
    )
    busy.add()
    busy.add()
    daemon = home.daemon(first=[QUICK_SWEEPS])
    daemon.wait_for_log("wrote the block", times=3)  # A slow first pass goes on after "ready".
    before, logged = [busy.snapshot(), empty.snapshot()], len(daemon.log)
    briefed(witness)
    a_sweep_passes(witness)
    assert [busy.snapshot(), empty.snapshot()] == before
    assert all("witness: " in line for line in daemon.log[logged:].splitlines())


def test_the_block_is_added_mended_and_constant(home):
    (ws,) = home.agents("main")
    write(ws.heartbeat, b"# Mine\r\n")
    home.daemon(first=[QUICK_SWEEPS]).wait_for_log("wrote the block")
    whole = ws.heartbeat.read_bytes()
    assert whole.startswith(b"# Mine\r\n" + BEGIN.encode())
    assert str(ws.data / "inbox.md").encode() in whole
    briefed(ws)
    for damaged in (whole.replace(b"EXECUTE_NOW", b"edited"), b"# Mine\r\n"):
        write(ws.heartbeat, damaged)
        wait_for(lambda: ws.heartbeat.read_bytes() == whole)


def test_no_block_is_made_for_a_new_openclaw_or_when_off(home):
    auto, always, off = home.agents("auto", "always", "off")
    home.program("openclaw", "print('OpenClaw 2026.9.6 (eb377ac)')")
    home.settings("agents: {always: {heartbeat: always}, off: {heartbeat: off}}")
    run("agent-todo-daemon", "--once")
    assert [ws.heartbeat.exists() for ws in (auto, always, off)] == [False, False, False]


def test_broken_workspaces_do_not_stop_the_others_and_recover(home):
    damaged, piped, locked, unpaired, good = home.agents(
        "damaged", "piped", "locked", "unpaired", "good"
    )
    write(damaged.tasks_file, "{")
    piped.data.mkdir()
    os.mkfifo(piped.tasks_file)
    write(unpaired.heartbeat, BEGIN)
    held_up = locked.add()
    with (locked.data / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        daemon = home.daemon(first=[QUICK_SWEEPS])
        briefed(good)
        briefed(unpaired)
        daemon.wait_for_log("WARNING", times=3)
        a_sweep_passes(good)
        assert locked.inbox == IDLE
    wait_for(lambda: held_up in locked.inbox)
    assert [daemon.log.count(f"WARNING {name}:") for name in ("damaged", "piped", "unpaired")] == [
        1,
        1,
        1,
    ]
    assert damaged.tasks_file.read_text() == "{"
    damaged.store()
    briefed(damaged)
    daemon.wait_for_log("damaged: in order again")


def test_the_daemon_takes_no_path_from_a_workspace(home):
    (ws,) = home.agents("main")
    ws.add()
    cache = ws.data / "cache.json"
    write(cache, cache.read_text().replace('"policy": {}', '"policy": {"inbox": "stolen.md"}'))
    assert "stolen" in cache.read_text()
    run("agent-todo-daemon", "--once")
    assert "EXECUTE_NOW" in ws.inbox
    assert "stolen" not in cache.read_text()
    assert not (ws.path / "stolen.md").exists()


def test_commands_follow_the_daemons_settings_without_being_told(home):
    ws, other = home.workspace("a"), home.workspace("b")
    text = (
        "language: zh\ndefaults: {inbox: INBOX.md}\nagents: {a: {workspace: a}, b: {workspace: b}}"
    )
    home.daemon("--config", write(home.path / "custom.yaml", text))
    ws("dispatch", "周报", "--to-agent", "b")
    assert other("start").out == (other.path / "INBOX.md").read_text()
    assert "完成后" in other("start").out


def test_a_second_daemon_names_the_first(home):
    first = home.daemon()
    assert f"pid {first.process.pid}" in run("agent-todo-daemon", status=1).err
    assert f"- daemon: running (pid {first.process.pid})" in todo("doctor").lines
    first.kill()
    home.daemon()


def test_sighup_reloads(home):
    daemon = home.daemon(first=[NO_SWEEPS, NO_EVENTS])
    (ws,) = home.agents("main")
    task = ws.add()
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: task in ws.inbox)


def test_once_is_one_scheduled_pass(home):
    ws, damaged = home.agents("main", "damaged")
    home.settings(f"defaults: {{claim_on_change: false, schedule: '{NEVER}'}}")
    task = ws.add()
    run("agent-todo-daemon", "--once")
    assert task in ws.inbox
    write(damaged.tasks_file, "")
    assert "is damaged" in run("agent-todo-daemon", "--once", status=1).err


def test_bad_settings_stop_it_from_starting(home):
    home.settings("defaults: {shedule: x}")
    assert "Did you mean schedule?" in run("agent-todo-daemon", status=1).err


@pytest.mark.parametrize("is_abstract", [False, True] if os.uname().sysname == "Linux" else [False])
def test_the_notify_protocol(home, is_abstract):
    # A socket's path must be short, which one under tmp_path may not be.
    with (
        tempfile.TemporaryDirectory() as folder,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
    ):
        manager.bind(f"\0{folder}" if is_abstract else f"{folder}/notify")
        manager.settimeout(20)
        address = f"@{folder}" if is_abstract else f"{folder}/notify"
        env = {"NOTIFY_SOCKET": address, "WATCHDOG_USEC": "900000"}
        daemon = home.daemon(env=env, is_forked=False)

        def next_other_than_ping():
            return next(m for m in iter(lambda: manager.recv(4096), None) if m != b"WATCHDOG=1")

        assert next_other_than_ping() == b"READY=1"
        assert [manager.recv(4096) for _ in range(3)] == [b"WATCHDOG=1"] * 3
        daemon.process.send_signal(signal.SIGHUP)
        assert [next_other_than_ping() for _ in range(2)] == [b"RELOADING=1", b"READY=1"]
        daemon.process.terminate()
        assert next_other_than_ping() == b"STOPPING=1"
        assert daemon.process.wait(20) == 0
