"""A throw-away HOME with a roster of agents."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

SCRIPTS = Path(sys.executable).parent
AGENT_TODO = str(SCRIPTS / "agent-todo")


class Home:
    def __init__(self, path: Path, agent_count: int) -> None:
        self.path = path
        self.environment = {"HOME": str(path), "PATH": str(path / "bin")}
        self.workspaces = [path / f"agent-{number}" for number in range(agent_count)]
        for workspace in self.workspaces:
            (workspace / ".agent-todo").mkdir(parents=True)
        roster = [{"id": place.name, "workspace": str(place)} for place in self.workspaces]
        (path / ".openclaw").mkdir()
        (path / ".openclaw/openclaw.json").write_text(json.dumps({"agents": {"list": roster}}))

    def run(self, arguments: list[str], workspace: Path) -> None:
        subprocess.run(
            arguments, cwd=workspace, env=self.environment, capture_output=True, check=True
        )


@contextmanager
def throw_away_home(agent_count: int) -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder:
        yield Home(Path(folder).resolve(), agent_count)


def task(status: str) -> dict[str, object]:
    """Return a task of ordinary size."""
    when = "2027-01-06T10:00:00+08:00"
    title = "Review the pull request and report what needs to change"
    return (
        {"id": str(uuid.uuid4()), "title": title, "status": status, "task_type": "general"}
        | {"next_action": title, "success_criteria": "Mark done and report back to source"}
        | dict.fromkeys(["source", "result", "deadline", "blocked_reason", "parent_id"], "")
        | dict.fromkeys(["owner_agent_id", "created_by_agent_id"], "agent-0")
        | dict.fromkeys(["claimed_at", "last_attempt_at", "created_at", "updated_at"], when)
        | {"completed_at": when if status == "done" else "", "depends_on": [], "tags": []}
        | {"history": [{"at": when, "event": event} for event in ("added", "claimed", "done")]}
    )


def stage_queue(workspace: Path, tasks: list[dict[str, object]]) -> Path:
    staged = workspace / ".agent-todo/staged"
    staged.write_text(json.dumps({"version": 2, "tasks": tasks}))
    return staged


def write_queue(workspace: Path, tasks: list[dict[str, object]]) -> None:
    os.rename(stage_queue(workspace, tasks), workspace / ".agent-todo/tasks.json")


def wait_until(condition: Callable[[], object], limit: float = 60) -> None:
    give_up = time.monotonic() + limit
    while not condition():
        assert time.monotonic() < give_up, "the condition never held"
        time.sleep(0.0005)


def spread(milliseconds: list[float]) -> str:
    median = f"median {statistics.median(milliseconds):.1f} ms"
    if len(milliseconds) < 100:
        return f"{median}, slowest of {len(milliseconds)} {max(milliseconds):.1f} ms"
    return f"{median}, p99 {statistics.quantiles(milliseconds, n=100)[98]:.1f} ms"
