"""The archive is read a line at a time, however large it is."""

import json
import subprocess
import sys

import pytest

from tests.support.home import SCRIPTS

COUNT = 30_000
PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


@pytest.mark.parametrize(
    "arguments",
    [
        ["add", "New", "--key", "2026"],
        ["list", "--archived", "--search", "report"],
        ["list", "--archived", "--json"],
        ["log", "--since", "2025-01-01"],
        ["usage", "--since", "2025-01-01"],
    ],
    ids=" ".join,
)
def test_memory_does_not_grow_with_the_archive(ws, arguments):
    ws("init")
    task = {"title": "Write the report", "status": "done", "result": "x" * 2000}
    task["history"] = [{"at": "2025-06-01T12:00:00+00:00", "event": "done"}]
    with (ws.data / "archive.jsonl").open("w") as file:
        for n in range(COUNT):
            print(json.dumps({"id": f"{n:08x}-old", "key": f"2026-{n}"} | task), file=file)
    command = [SCRIPTS / "agent-todo", "--workspace", ws.path, *arguments]
    assert float(subprocess.check_output([sys.executable, "-c", PEAK, *command])) < 45
