"""Starts the daemon in a temporary HOME, queues some work, and prints what the agents do."""

import argparse
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

SCRIPTS = Path(sys.executable).parent
AGENT = Path(__file__).with_name("agent.py")
AGENT_IDS = ("coder", "ops", "reviewer", "writer")
BACKUP_LENGTH = 10  # In pieces of work.
STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
SMOKE_TEST = "import os, sys; sys.exit(0 if os.path.exists('migrated') else 'no such table: users')"


def write_settings(home: Path, pace: float) -> None:
    agents = {name: {"workspace": str(home / name)} for name in AGENT_IDS}
    agents["ops"]["checks"] = {"smoke": [sys.executable, "-c", SMOKE_TEST]}
    run = [sys.executable, str(AGENT), str(pace)]
    settings = {
        "defaults": {"run": run, "retry_after": f"{round(pace * 2)}s" if pace >= 1 else "0"},
        "agents": agents,
        "web": {"listen": "127.0.0.1:0"},
    }
    path = home / ".config/agent-todo/config.yaml"
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(settings))


def board_address(daemon: subprocess.Popen, log: Path) -> str:
    while "INFO ready" not in log.read_text() and daemon.poll() is None:
        time.sleep(0.05)
    if not (found := re.search(r"the board is at (\S+)", log.read_text())):
        sys.exit(log.read_text())
    return found[1]


def tell_story(home: Path, environment: dict[str, str], pace: float) -> None:
    def todo(*arguments: str) -> None:
        command = [SCRIPTS / "agent-todo", *arguments]
        subprocess.run(command, cwd=home, env=environment, stdout=subprocess.DEVNULL, check=True)

    for name in AGENT_IDS:
        todo("--agent", name, "init")
    (home / "story").touch()
    time.sleep(pace * 2)
    steps = "fix the login timeout; get it reviewed; update the changelog"
    print(f"{'you':>9}: give coder a plan with three steps, ops a deployment, and writer two tasks")
    todo("--agent", "coder", "plan", "Release 1.4", "--steps", steps)
    todo("--agent", "writer", "add", "Announce the release", "--deadline", "tomorrow")
    todo("--agent", "writer", "add", "Summarise the week", "--repeat", "every Friday at 17:00")
    todo("--agent", "ops", "add", "Deploy to staging", "--check", "smoke")
    backup = home / "ops/backup.started"
    with (home / "story").open() as story:
        while True:
            print(story.read(), end="", flush=True)
            if backup.exists() and time.time() > backup.stat().st_mtime + pace * BACKUP_LENGTH:
                print(f"{'backup':>9}: is complete")
                backup.rename(backup.with_suffix(".done"))
            time.sleep(0.1)


def stop(number: int, frame: object) -> None:
    """Only the first signal counts, since a second would cut the clearing up short."""
    for each in STOP_SIGNALS:
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    parser = argparse.ArgumentParser("python -m demo")
    parser.add_argument("--pace", type=float, default=3, help="seconds for each piece of work")
    pace = parser.parse_args().pace
    for each in STOP_SIGNALS:
        signal.signal(each, stop)
    with (
        suppress(KeyboardInterrupt),
        tempfile.TemporaryDirectory(prefix="agent-todo-demo-") as folder,
    ):
        home = Path(folder).resolve()
        # Nothing of the user's own, such as OpenClaw or its variables, is in reach.
        environment = {"HOME": str(home), "PATH": str(SCRIPTS), "TZ": os.environ.get("TZ", "")}
        environment = {name: value for name, value in environment.items() if value}
        write_settings(home, pace)
        with (home / "log").open("w") as log:
            daemon = subprocess.Popen([SCRIPTS / "agent-todo-daemon"], env=environment, stderr=log)
        try:
            print(f"Open the board at {board_address(daemon, home / 'log')}")
            print("Each agent's line below is a run: one turn that the daemon gave it for a task.")
            print("Ctrl+C ends the demo, and removes all that it made.\n", flush=True)
            tell_story(home, environment, pace)
        finally:
            daemon.terminate()
            daemon.wait()


main()
