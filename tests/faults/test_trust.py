import os
import socket

import pytest

from tests.support.daemon import QUICK_SWEEPS
from tests.support.home import run, write

FILES = [
    "HEARTBEAT.md",
    "skills",
    "hooks",
    ".agent-todo",
    *(
        f".agent-todo/{name}"
        for name in [
            "tasks.json",
            "tasks.last-good.json",
            "archive.jsonl",
            "inbox.md",
            "local.json",
            "cache.json",
            "lock",
            "paused",
            "backups",
        ]
    ),
]
SECRET = '{"agent_id": "s3cret", "id": "s3cret", "tasks": [{"id": "s3cret", "title": "s3cret"}]}\n'


def unix_socket(path, outside):
    os.chdir(path.parent)  # The address of a socket must be short.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(path.name)
    os.chdir(outside.parent)


STAND_INS = {
    "link to a file": lambda path, outside: path.symlink_to(outside / "file"),
    "link to a folder": lambda path, outside: path.symlink_to(outside),
    "link to nothing": lambda path, outside: path.symlink_to(outside / "new"),
    "link to itself": lambda path, outside: path.symlink_to(path),
    "link to a device": lambda path, outside: path.symlink_to("/dev/zero"),
    "pipe": lambda path, outside: os.mkfifo(path),
    "socket": unix_socket,
    "folder": lambda path, outside: path.mkdir(),
}


def try_command(ws, *arguments):
    try:
        return ws(*arguments)
    except AssertionError:
        return ws(*arguments, status=1)


@pytest.mark.parametrize("kind", STAND_INS)
def test_nothing_outside_is_read_or_written_and_nothing_hangs(home, kind):
    *traps, witness = home.agents(*(f"trap-{n}" for n in range(len(FILES))), "witness")
    outside = write(home.path / "outside" / "file", SECRET).parent
    old = [{"id": f"old-{n}", "status": "done"} for n in range(101)]
    for ws, name in zip(traps, FILES, strict=True):
        if name != ".agent-todo":
            ws.store(*old, {"id": "open", "title": "Open", "depends_on": ["missing"]})
        (ws.path / name).unlink(missing_ok=True)
        STAND_INS[kind](ws.path / name, outside)
    daemon = home.daemon(first=[QUICK_SWEEPS])
    said = []
    for ws in traps:
        for arguments in (
            ["add", "x"],
            ["start"],
            ["done", "open"],
            ["dispatch", "y", "--to-agent", "trap-4"],
            ["setup-heartbeat", "--write"],
            ["list", "--archived"],
            ["install-skill"],
            ["pause"],
            ["resume"],
        ):
            result = try_command(ws, *arguments)
            said += [result.out, result.err]
    said += [
        try_command(witness, *arguments).out for arguments in (["doctor", "--repair"], ["status"])
    ]
    daemon.passes(witness)
    assert daemon.stop() == 0
    assert "s3cret" not in daemon.log + "".join(said)
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"file": SECRET}


def test_a_hard_link_to_a_file_outside_is_not_written_through(home, ws):
    outside = write(home.path / "outside", "kept\n")
    ws.store(*({"id": f"old-{n}", "status": "done"} for n in range(101)))
    for name in ("archive.jsonl", "inbox.md", "tasks.last-good.json", "lock"):
        os.link(outside, ws.data / name)
    run("agent-todo", "add", "x", cwd=ws.path)
    assert outside.read_text() == "kept\n"
