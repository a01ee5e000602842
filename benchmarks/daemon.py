"""The daemon with many workspaces: how fast a brief appears, and what idling and age cost."""

import fcntl
import json
import os
import random
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.home import (
    SCRIPTS,
    Home,
    spread,
    stage_queue,
    task,
    throw_away_home,
    wait_until,
    write_queue,
)

CHANGES = 500
IDLE_SECONDS = 60
FIRST_SWEEP_SECONDS = 25  # It checks what the first pass wrote.
ENDURED, ENDURING_WORKSPACES = 50_000, 20


@contextmanager
def daemon_in(home: Home, settle: float = FIRST_SWEEP_SECONDS) -> Iterator[psutil.Process]:
    log = home.path / "log"
    started = time.perf_counter()
    with log.open("w") as file:
        daemon = subprocess.Popen(
            [SCRIPTS / "agent-todo-daemon"], env=home.environment, stderr=file
        )
    try:
        while "INFO ready" not in log.read_text():
            assert daemon.poll() is None, log.read_text()
            time.sleep(0.05)
        process = psutil.Process(daemon.pid)
        process.seconds_to_start = time.perf_counter() - started
        time.sleep(settle)
        yield process
    finally:
        daemon.terminate()
        daemon.wait()


def fleet() -> None:
    """A queue keeps at most 100 finished tasks out of the archive."""
    for count, finished in (100, 100), (1000, 100):
        with throw_away_home(count) as home:
            for workspace in home.workspaces:
                write_queue(workspace, [task("done") for _ in range(finished)])
            print(f"  {count:,} workspaces, each with {finished} finished tasks")
            for name in ("first start", "restart"):
                os.sync()  # Else the daemon's first flush would wait for our own writes.
                print(f"    {name}: {_start(home, finished)}")
            with daemon_in(home) as process:
                print(f"    idle: {idle([home.path], process)}")
                print(f"    change to brief: {spread(_latencies(home, finished))}")


def _start(home: Home, finished: int) -> str:
    """A task waits in the workspace that the roster names last."""
    workspace, new = home.workspaces[-1], task("pending")
    write_queue(workspace, [*(task("done") for _ in range(finished)), new])
    began = time.time()
    with daemon_in(home, settle=0) as process:
        wait_for_brief(workspace, str(new["id"]))
        briefed = (workspace / ".agent-todo/inbox.md").stat().st_mtime - began
    return f"waiting work is briefed in {briefed:.2f} s, ready in {process.seconds_to_start:.2f} s"


def _latencies(home: Home, finished: int) -> list[float]:
    """Time from the rename of tasks.json to the task's id being in the inbox."""
    chooser = random.Random(1)
    history = [task("done") for _ in range(finished)]
    milliseconds = []
    for _ in range(CHANGES):
        workspace = chooser.choice(home.workspaces)
        new = task("pending")
        staged = stage_queue(workspace, [*history, new])
        started = time.perf_counter()
        os.rename(staged, staged.with_name("tasks.json"))
        wait_for_brief(workspace, str(new["id"]))
        milliseconds.append((time.perf_counter() - started) * 1000)
        time.sleep(chooser.uniform(0.01, 0.04))
    return milliseconds


def wait_for_brief(workspace: Path, text: str) -> None:
    wait_until(lambda: text in (workspace / ".agent-todo/inbox.md").read_text())


def idle(folders: list[Path], process: psutil.Process) -> str:
    def files() -> dict[object, int]:
        return {path: path.stat().st_mtime_ns for each in folders for path in each.rglob("*")}

    files_before, cpu_before = files(), sum(process.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    share = (sum(process.cpu_times()[:2]) - cpu_before) / IDLE_SECONDS
    written = len(files().items() - files_before.items())
    return (
        f"{share:.2%} of a core, {resident(process):.0f} MiB, "
        f"{process.num_threads()} threads, {written} files written"
    )


def resident(process: psutil.Process) -> float:
    return process.memory_info().rss / 2**20


def endurance() -> None:
    """The daemon claims, briefs and archives each task. Plain writes stand in for the agents."""
    with throw_away_home(ENDURING_WORKSPACES) as home, daemon_in(home, settle=0) as process:
        for count in range(ENDURING_WORKSPACES, ENDURED + 1, ENDURING_WORKSPACES):
            for workspace, task_id in [(place, _replace_task(place)) for place in home.workspaces]:
                wait_for_brief(workspace, task_id)
            if count % 10_000 == 0 or count == 4_000:
                time.sleep(1)
                print(
                    f"  after {count:6,} tasks: {resident(process):.1f} MiB, "
                    f"{process.num_fds()} open files, {process.num_threads()} threads"
                )


def _replace_task(workspace: Path) -> str:
    """Finish the running task, add another, and return its id."""
    path, new = workspace / ".agent-todo/tasks.json", task("pending")
    with (workspace / ".agent-todo/lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        tasks = json.loads(path.read_bytes())["tasks"] if path.exists() else []
        write_queue(workspace, [*(each | {"status": "done"} for each in tasks), new])
    return str(new["id"])
