"""Whole-process time of the everyday commands, beside a bare interpreter."""

import statistics
import sys
import time
from collections import defaultdict

from benchmarks.home import AGENT_TODO, task, throw_away_home, write_queue

ROUNDS = 60
FINISHED = (100, 100_000)
COMMANDS = {
    "python -c pass": [sys.executable, "-c", "pass"],
    "add": [AGENT_TODO, "add", "Write the report"],
    "run-pending --claim": [AGENT_TODO, "run-pending", "--claim"],
}


def measure() -> None:
    seconds = defaultdict(list)
    with throw_away_home(len(FINISHED)) as home:
        queues = dict(zip(FINISHED, home.workspaces, strict=True))
        for count, workspace in queues.items():
            write_queue(workspace, [task("done") for _ in range(count)])
            home.run([AGENT_TODO, "init"], workspace)  # Moves the history to the archive.
        settled = {n: (path / ".agent-todo/tasks.json").read_bytes() for n, path in queues.items()}
        # Taken in turn, so that a busy moment on the machine affects all alike.
        for _ in range(ROUNDS):
            for count, workspace in queues.items():
                (workspace / ".agent-todo/tasks.json").write_bytes(settled[count])
                for name, arguments in COMMANDS.items():
                    started = time.perf_counter()
                    home.run(arguments, workspace)
                    seconds[name, count].append(time.perf_counter() - started)
    median = {key: statistics.median(values) * 1000 for key, values in seconds.items()}
    few, many = FINISHED
    for name in COMMANDS:
        print(
            f"  {name:20} {median[name, few]:5.1f} ms, "
            f"{median[name, few] / median['python -c pass', few]:.2f} x bare; "
            f"with {many:,} finished {median[name, many]:5.1f} ms, "
            f"{median[name, many] / median[name, few]:.2f} x"
        )
