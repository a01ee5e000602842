import json
import resource
import sys

import pytest

from agent_todo_daemon.paths import MIB
from tests.support.home import run, write


def in_little_memory():
    """The limit on CPU time is no measure of speed: it only ends work that has no bound."""
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (200 * MIB, 200 * MIB))


def refusal(ws, *arguments, **options):
    command = ["agent-todo", "--workspace", ws.path, *arguments]
    return run(*command, status=1, preexec_fn=in_little_memory, **options).err


@pytest.mark.parametrize(
    ("name", "limit", "command"),
    [
        ("ws/.agent-todo/tasks.json", 256, "list"),
        ("ws/.agent-todo/archive.jsonl", 2048, "list --archived"),
        ("ws/.agent-todo/local.json", 1, "add x"),
        ("ws/HEARTBEAT.md", 4, "setup-heartbeat --write"),
        (".config/agent-todo/config.yaml", 1, "config check"),
        (".openclaw/openclaw.json", 2, "config check"),
    ],
)
@pytest.mark.parametrize("excess", [1, 2**36])
def test_a_file_past_its_limit_is_refused_unread(home, ws, name, limit, command, excess):
    with write(home.path / name, "").open("wb") as file:
        file.truncate(limit * MIB + excess)
    assert f"larger than the limit of {limit} MiB" in refusal(ws, *command.split())


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("ws/.agent-todo/tasks.json", "list"),
        ("ws/.agent-todo/local.json", "add x"),
        (".config/agent-todo/config.yaml", "config check"),
        (".openclaw/openclaw.json", "config check"),
    ],
)
def test_nesting_past_the_limit_is_refused(home, ws, name, command):
    write(home.path / name, "[" * 400_000 + "]" * 400_000)
    assert "nested" in refusal(ws, *command.split())


def test_a_queue_of_too_many_values_is_refused_unparsed(ws):
    write(ws.tasks_file, '{"tasks": [], "x": [' + "[]," * 3_000_000 + "0]}")
    assert "3,000,000 lists and objects" in refusal(ws, "list")


def test_includes_and_aliases_that_multiply_are_refused(home, ws):
    for level in range(9):
        write(
            home.path / f".openclaw/{level}.json",
            json.dumps({"$include": [f"{level + 1}.json"] * 50}),
        )
    write(home.path / ".openclaw/9.json", "{}")
    home.openclaw('{"$include": "0.json"}')
    assert "10,000 files" in refusal(ws, "config", "check")
    home.openclaw("{}")
    levels = "".join(f"  - &n{n + 1} [{', '.join([f'*n{n}'] * 20)}]\n" for n in range(20))
    home.settings(f"alerts:\n  - &n0 x\n{levels}")
    assert "single value" in refusal(ws, "config", "check")
    home.settings("defaults: &self {<<: *self}")
    assert "nested" in refusal(ws, "config", "check")


def test_counts_and_texts_past_their_limits_are_refused(ws):
    many = ",".join(map(str, range(1001)))
    assert "more than 1000 tags" in refusal(ws, "add", "x", "--tags", many)
    assert "more than 1000 steps" in refusal(ws, "plan", "x", "--steps", many.replace(",", ";"))
    assert "longer than 10000" in refusal(ws, "add", "x" * 10_001)
    with open("/dev/zero") as endless:
        assert "longer than 100000" in refusal(ws, "capture", stdin=endless)
    assert not ws.tasks_file.exists()
    parent = ws.add()
    for _ in range(49):
        parent = ws.add("Deeper", "--parent-id", parent)
    assert "50 deep" in refusal(ws, "add", "x", "--parent-id", parent)
