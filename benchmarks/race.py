"""From starting the command that adds a task to our brief, and to huey's and pueue's job."""

import random
import statistics
import subprocess
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from benchmarks import peers
from benchmarks.daemon import daemon_in
from benchmarks.home import AGENT_TODO, Home, spread, throw_away_home, wait_until

SAMPLES = 11
QUIET_SECONDS = 60


def measure() -> dict[str, float]:
    """Ours and huey have a queue for each sample, so that all follow a quiet minute."""
    chooser = random.Random(1)
    times: dict[str, list[float]] = {"agent-todo": [], "huey": []}
    with throw_away_home(SAMPLES) as home, ExitStack() as stack:
        huey = [stack.enter_context(peers.huey_consumer(home, p)) for p in home.workspaces]
        pueue = peers.PUEUE and stack.enter_context(peers.pueue_daemon(home, home.path))
        stack.enter_context(daemon_in(home))
        time.sleep(QUIET_SECONDS)
        for place, enqueue in zip(home.workspaces, huey, strict=True):
            inbox = place / ".agent-todo/inbox.md"
            runs = {
                "agent-todo": ([AGENT_TODO, "add", "Go"], lambda i=inbox: "Go" in i.read_text()),
                "huey": (enqueue, (place / "mark").exists),
            }
            for name, (command, has_started) in runs.items():
                # huey then looks every 10 s, and a task must come at any point of that period.
                time.sleep(chooser.uniform(0, 10 if name == "huey" else 1))
                times[name].append(_time(home, place, command, has_started))
            if pueue:
                time.sleep(chooser.random())
                (place / "mark").unlink()
                times.setdefault("pueue", []).append(
                    _time(home, place, pueue, (place / "mark").exists)
                )
    for name, milliseconds in times.items():
        print(f"  {name:12} {spread(milliseconds)}")
    return {name: statistics.median(milliseconds) for name, milliseconds in times.items()}


def _time(home: Home, place: Path, command: list[str], has_started: Callable[[], bool]) -> float:
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=place, env=home.environment, stdout=subprocess.DEVNULL):
        wait_until(has_started)
        return (time.perf_counter() - started) * 1000
