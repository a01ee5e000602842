"""The daemon with 100 workspaces: how fast a brief appears, and what idling costs."""

import os
import random
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from benchmarks.home import SCRIPTS, Home, stage_queue, task, throw_away_home, write_queue

WORKSPACES = 100
CHANGES = 1000
IDLE_SECONDS = 120


@contextmanager
def running_daemon() -> Iterator[tuple[Home, psutil.Process]]:
    with throw_away_home(WORKSPACES) as home:
        for workspace in home.workspaces:
            write_queue(workspace, [task("done") for _ in range(100)])
        with daemon_in(home) as process:
            yield home, process


@contextmanager
def daemon_in(home: Home) -> Iterator[psutil.Process]:
    log = home.path / "log"
    with log.open("w") as file:
        daemon = subprocess.Popen(
            [SCRIPTS / "agent-todo-daemon"], env=home.environment, stderr=file
        )
    try:
        while "INFO ready" not in log.read_text():
            assert daemon.poll() is None, log.read_text()
            time.sleep(0.05)
        time.sleep(12)  # The first sweep checks what the first pass wrote.
        yield psutil.Process(daemon.pid)
    finally:
        daemon.terminate()
        daemon.wait()


def latency() -> None:
    """Time from the rename of tasks.json to the task's id being in the inbox."""
    chooser = random.Random(1)
    history = [task("done") for _ in range(100)]
    milliseconds = []
    with running_daemon() as (home, _):
        for _ in range(CHANGES):
            workspace = chooser.choice(home.workspaces)
            new = task("pending")
            staged = stage_queue(workspace, [*history, new])
            inbox = workspace / ".agent-todo/inbox.md"
            started = time.perf_counter()
            os.rename(staged, staged.with_name("tasks.json"))
            while str(new["id"]) not in inbox.read_text():
                assert time.perf_counter() - started < 30, "no brief came"
                time.sleep(0.0005)
            milliseconds.append((time.perf_counter() - started) * 1000)
            time.sleep(chooser.uniform(0.01, 0.04))
    p99 = statistics.quantiles(milliseconds, n=100)[98]
    print(f"  change to brief: median {statistics.median(milliseconds):.1f} ms, p99 {p99:.1f} ms")


def idle() -> None:
    with running_daemon() as (home, process):

        def files() -> dict[object, int]:
            return {path: path.stat().st_mtime_ns for path in home.path.rglob("*")}

        files_before, cpu_before = files(), sum(process.cpu_times()[:2])
        time.sleep(IDLE_SECONDS)
        share = (sum(process.cpu_times()[:2]) - cpu_before) / IDLE_SECONDS
        written = len(files().items() - files_before.items())
        memory = process.memory_info().rss / 2**20
        print(f"  {share:.3%} of a core, {memory:.1f} MiB resident, {written} files written")
