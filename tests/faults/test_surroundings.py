import json
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.faults.ledger import Ledger
from tests.support.daemon import NO_SWEEPS, QUICK_SWEEPS, without_roots_rights
from tests.support.home import wait_for, write

LINUX_ONLY = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
# Adds the seconds in ~/shift to every reading of the wall clock.
SHIFTED_CLOCK = """
import datetime, os, time
real_time, real_datetime = time.time, datetime.datetime
def shifted():
    with open(os.path.expanduser("~/shift")) as file:
        return real_time() + float(file.read())
class Shifted(real_datetime):
    @classmethod
    def now(cls, tz=None):
        return real_datetime.fromtimestamp(shifted(), tz)
import apscheduler.schedulers.base, agent_todo_daemon.agents.agent
apscheduler.schedulers.base.datetime = agent_todo_daemon.agents.agent.datetime = Shifted
time.time = shifted"""


@pytest.fixture
def ledger(home):
    return Ledger(home, "a", "b")


def test_folders_renamed_away_and_back_and_one_deleted(home, ledger):
    a, b = ledger.workspaces.values()
    home.settings("defaults: {schedule: '* * * * * *'}")
    home.daemon(first=[QUICK_SWEEPS])
    ledger.run("a", "add", "Kept")
    a.path.rename(home.path / "away")
    ledger.briefed("b")
    assert not a.path.exists()
    (home.path / "away").rename(a.path)
    ledger.briefed("a")
    handed = ledger.run("a", "dispatch", "Sent again", "--to-agent", "b")
    ledger.check()
    for _ in range(2):  # Until the sender is at rest, so that only a tick can have it look.
        ledger.briefed("b")
    b.data.rename(home.path / "bin" / "doomed")
    shutil.rmtree(home.path / "bin" / "doomed")
    ledger.acknowledged["b"] = {handed}
    ledger.events = {key: entry for key, entry in ledger.events.items() if key[0] != "b"}
    ledger.check()


@LINUX_ONLY
@pytest.mark.parametrize("fault", ["read-only", "full disk"])
def test_the_daemon_outlasts_a_folder_that_it_cannot_write(home, ledger, fault):
    a = ledger.workspaces["a"]
    env = {"PYTHONDONTWRITEBYTECODE": "1"}  # The limit would cut cached bytecode short.
    daemon = home.daemon(first=[QUICK_SWEEPS], env=env, preexec_fn=without_roots_rights)
    process, unlimited = psutil.Process(daemon.process.pid), resource.RLIM_INFINITY
    ledger.check()
    with daemon.suspended(a):
        with_room = a.tasks_file.stat().st_size
        ledger.run("a", "add", "Large", "--source", "x" * 50_000)
        if fault == "read-only":
            a.data.chmod(0o555)
        else:
            process.rlimit(resource.RLIMIT_FSIZE, (with_room + 20_000, unlimited))
    daemon.wait_for_log("a: Cannot use")
    ledger.briefed("b")
    assert a.stored[-1]["status"] == "pending"
    a.data.chmod(0o755)
    process.rlimit(resource.RLIMIT_FSIZE, (unlimited, unlimited))
    ledger.check()
    assert daemon.log.count("Cannot use") == 1


@LINUX_ONLY
def test_an_overflow_of_the_kernels_event_queue(home, ledger):
    room = int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())
    if room > 100_000:
        pytest.skip("this kernel's queue is too long to fill")
    daemon = home.daemon(first=[NO_SWEEPS])
    ledger.briefed("a")
    ledger.briefed("b")
    ledger.check()
    noise = ledger.workspaces["a"].data / "noise"
    with daemon.suspended(*ledger.workspaces.values()):
        for _ in range(room):
            noise.touch()
            noise.unlink()
        task = ledger.run("b", "add", "Its event is lost")
    wait_for(lambda: task in ledger.workspaces["b"].inbox)
    ledger.check()


def test_the_clock_jumps_a_week_forward(home, ledger):
    a, b = ledger.workspaces.values()
    home.settings(
        "defaults: {retry_after: 0}\nagents: {b: {schedule: '@daily', claim_on_change: no}}"
    )
    started = ledger.run("a", "add", "Started")
    a("start")
    chore = ledger.run("a", "add", "Chore", "--repeat", "@hourly")
    waiting = ledger.run("b", "add", "Waits for a tick")
    write(home.path / "shift", "0")
    daemon = home.daemon(first=[SHIFTED_CLOCK, QUICK_SWEEPS])
    write(home.path / "shift", str(7 * 86400))
    wait_for(lambda: "attempt: 2" in a.inbox and waiting in b.inbox)
    ledger.check()
    assert [task["id"] for task in a.stored[100:]] == [started, chore]
    assert daemon.log.count("lease ended") == 1


def test_the_clock_jumps_a_week_back(home, ledger):
    a = ledger.workspaces["a"]
    every_second = "{schedule: '* * * * * *', claim_on_change: no}"
    home.settings(f"defaults: {{retry_after: 0}}\nagents: {{b: {every_second}}}")
    ledger.run("a", "add", "Started", "--lease", "1h")
    a("start")
    write(home.path / "shift", "0")
    home.daemon(first=[SHIFTED_CLOCK, QUICK_SWEEPS])
    began = a.stored[-1]["lease_began_at"]
    write(home.path / "shift", str(-7 * 86400))
    wait_for(lambda: a.stored[-1]["lease_began_at"] < began)
    ledger.briefed("b")
    write(home.path / "shift", str(-7 * 86400 + 3700))
    wait_for(lambda: "attempt: 2" in a.inbox)
    ledger.check()


def test_configs_caught_at_each_stage_of_a_save(home, ledger):
    home.settings("defaults:\n  lease: 12h\nagents:\n  b: {max_attempts: 5}\n")
    daemon = home.daemon(first=[QUICK_SWEEPS])
    for path in (home.openclaw_file, home.settings_file):
        whole = path.read_bytes()
        for length in range(0, len(whole), 11):
            path.write_bytes(whole[:length])
            daemon.process.send_signal(signal.SIGHUP)
            ledger.briefed("b")
        path.write_bytes(whole)
    ledger.check()
    assert "last good version" in daemon.log
    assert "no longer serving" not in daemon.log


def test_a_lock_held_by_a_stopped_process(home, ledger):
    a = ledger.workspaces["a"]
    task = ledger.run("a", "add", "Waits")
    holding = (
        "import fcntl, os, signal, sys; lock = open(sys.argv[1]); fcntl.flock(lock, fcntl.LOCK_EX);"
        "print(flush=True); os.kill(os.getpid(), signal.SIGSTOP)"
    )
    command = [sys.executable, "-c", holding, a.data / "lock"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        try:
            holder.stdout.readline()
            home.daemon(first=[NO_SWEEPS])
            ledger.briefed("b")
            assert (a.status_of(task), a.inbox) == ("pending", "HEARTBEAT_OK\n")
        finally:
            holder.kill()
    ledger.check()


def test_a_writer_that_takes_no_lock_and_saves_in_place(home, ledger):
    a = ledger.workspaces["a"]
    daemon = home.daemon(first=[NO_SWEEPS])
    for number in range(5):
        ledger.check()
        finished = [
            task | {"status": "done", "result": task.get("result", "")} for task in a.stored
        ]
        new = {"id": f"foreign-{number}", "title": "From 1.2.1", "status": "pending"}
        text = json.dumps({"version": 2, "tasks": [*finished, new]}, indent=2)
        with a.tasks_file.open("w") as file:
            file.write(text[: len(text) // 2])
            file.flush()
            ledger.briefed("b")  # So the daemon has met the first half.
            file.write(text[len(text) // 2 :])
        ledger.acknowledged["a"].add(new["id"])
    ledger.check()
    # The daemon logs a claim only after it has written the brief.
    wait_for(lambda: daemon.log.count("a: claimed") == 5)


def test_a_workspace_whose_pass_takes_minutes_stalls_no_other(home, ledger):
    a = ledger.workspaces["a"]
    with (a.data / "archive.jsonl").open("wb") as vast:
        vast.truncate(2**31)
    a.store(*({"id": f"needy-{n}", "depends_on": [f"archived-{n}"]} for n in range(300)))
    daemon = home.daemon(first=[NO_SWEEPS])
    ledger.briefed("b")
    assert a.inbox == ""
    (a.data / "archive.jsonl").write_bytes(b"")
    wait_for(lambda: a.stored[0].get("status") == "blocked")
    task = a.add()
    wait_for(lambda: task in a.inbox)
    assert daemon.stop() == 0
