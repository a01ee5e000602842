"""Agents that are shell scripts, and commands given as an agent at work would give them."""

import os
from contextlib import contextmanager
from unittest import mock

from tests.support.home import SCRIPTS, wait_for, write

TODO = SCRIPTS / "agent-todo"


def script(home, name, body):
    """Return the path of a program that has `todo`, and notes each of its turns in `turns`."""
    head = f'#!/bin/sh\ntodo() {{ "{TODO}" "$@"; }}\necho "$AGENT_TODO_TASK" >>turns\n'
    path = write(home.bin / name, f"{head}{body}\n")
    path.chmod(0o755)
    return path


def turns(ws):
    path = ws.path / "turns"
    return path.read_text().split() if path.exists() else []


def statuses(ws):
    return [task["status"] for task in ws.stored]


def stored(ws, task_id):
    return next(task for task in ws.stored if task["id"] == task_id)


def wait_for_status(ws, task_id, status):
    wait_for(lambda: stored(ws, task_id)["status"] == status, timeout=60)
    return stored(ws, task_id)


def held(ws):
    own = (task for task in ws.stored if "delegated_to" not in task)
    return [task["id"] for task in own if task.get("origin", {}).get("held_by") == "chain"]


def is_at_rest(*workspaces):
    """Tell whether nothing is left that could run."""
    tasks = [task for ws in workspaces for task in ws.stored]
    return not any(
        task["status"] in ("pending", "running")
        or any("outcome" not in run for run in task.get("runs", ()))
        for task in tasks
    )


@contextmanager
def as_agent(ws, task_id):
    """Give commands what a `wake` command for this task has in its environment."""
    with mock.patch.dict(os.environ, AGENT_TODO_TASK=task_id, AGENT_TODO_WORKSPACE=str(ws.path)):
        yield


@contextmanager
def as_openclaw(session=""):
    with mock.patch.dict(os.environ, OPENCLAW_SHELL="exec", AGENT_TODO_SESSION=session):
        yield
