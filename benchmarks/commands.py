"""Whole-process time of the everyday commands, beside a bare interpreter and the peers."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from benchmarks import peers
from benchmarks.home import AGENT_TODO, Home, task, throw_away_home, write_queue

ROUNDS = 40
_SETTLED = 2  # `status` caches no queue that is newer than this.
BARE = "python -c pass"
# The numbers of finished and of open tasks.
SIZES = [(100, 0), (100_000, 0), (100, 1_000), (100, 10_000)]
TASKWARRIOR = shutil.which("task")


def measure() -> dict[str, float]:
    seconds = defaultdict(list)
    with throw_away_home(len(SIZES)) as home:
        places = dict(zip(SIZES, home.workspaces, strict=True))
        commands = {size: _prepare(home, place, *size) for size, place in places.items()}
        files = [path for place in places.values() for path in _changing_files(place)]
        settled = {path: path.read_bytes() for path in files}
        # Taken in turn, so that a busy moment on the machine affects all alike.
        for _ in range(ROUNDS):
            for path, data in settled.items():
                path.write_bytes(data)
            os.sync()  # Else the first command that flushes would wait for these writes.
            for size, place in places.items():
                for name, arguments in commands[size].items():
                    started = time.perf_counter()
                    home.run(arguments, place)
                    seconds[name, size].append(time.perf_counter() - started)
    median = {key: statistics.median(values) * 1000 for key, values in seconds.items()}
    print(f"  {'finished + open':20}" + "".join(f"{f'{f:,} + {o:,}':>20}" for f, o in SIZES))
    for name in commands[SIZES[0]]:
        times = ((median.get((name, size)), median[BARE, size]) for size in SIZES)
        cells = (f"{ms:.1f} ms {ms / bare:5.2f}x" if ms else "-" for ms, bare in times)
        print(f"  {name:20}" + "".join(f"{cell:>20}" for cell in cells))
    return {name: median[name, SIZES[0]] for name in commands[SIZES[0]]}


def _prepare(home: Home, place: Path, finished: int, still_open: int) -> dict[str, list[str]]:
    tasks = [task("done") for _ in range(finished)] + [
        task("pending") for _ in range(still_open + 1)
    ]
    write_queue(place, tasks)
    home.run([AGENT_TODO, "init"], place)  # Archives the history, and indexes a long backlog.
    commands = {
        BARE: [sys.executable, "-c", "pass"],
        "add": [AGENT_TODO, "add", "Write the report"],
        "run-pending --claim": [AGENT_TODO, "run-pending", "--claim"],
        "done": [AGENT_TODO, "done", str(tasks[finished]["id"]), "--note", "Written"],
    }
    if finished == SIZES[0][0]:  # It keeps no finished tasks.
        commands["huey: enqueue"] = peers.huey_enqueue(place, waiting=still_open)
    if TASKWARRIOR and subprocess.check_output([TASKWARRIOR, "--version"]).startswith(b"2."):
        (home.path / ".taskrc").touch()
        program = [TASKWARRIOR, f"rc.data.location={place}/taskwarrior", "rc.confirmation=off"]
        _fill_taskwarrior(place / "taskwarrior", tasks)
        commands["Taskwarrior: add"] = [*program, "add", "Write the report"]
    return commands


def _fill_taskwarrior(folder: Path, tasks: list[dict[str, object]]) -> None:
    """Write version 2's files directly: its `import` takes hours for this many."""
    folder.mkdir()
    for name, stored, status in (
        ("pending", "pending", "pending"),
        ("completed", "done", "completed"),
    ):
        lines = (
            f'[description:"{each["title"]}" entry:"1799200800" '
            f'status:"{status}" uuid:"{each["id"]}"]\n'
            for each in tasks
            if each["status"] == stored
        )
        (folder / f"{name}.data").write_text("".join(lines))


def _changing_files(place: Path) -> list[Path]:
    return [place / ".agent-todo/tasks.json", *place.glob("taskwarrior/pending.data")]


def status() -> None:
    for finished in (10, 100):
        with throw_away_home(1000) as home:
            for place in home.workspaces:
                write_queue(place, [task("done") for _ in range(finished)] + [task("pending")])
            time.sleep(_SETTLED)
            first = _seconds(home, [AGENT_TODO, "status"])
            pairs = [
                (_seconds(home, [AGENT_TODO, "status"]), _seconds(home, [sys.executable, "-c", ""]))
                for _ in range(9)
            ]
        later, bare = map(statistics.median, zip(*pairs, strict=True))
        print(
            f"  1,000 workspaces, each with 1 open and {finished} finished tasks: {later:.2f} s, "
            f"{later / bare:.0f} times a bare interpreter; with nothing cached {first:.2f} s"
        )


def _seconds(home: Home, arguments: list[str]) -> float:
    started = time.perf_counter()
    home.run(arguments, home.path)
    return time.perf_counter() - started
