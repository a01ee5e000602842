"""A queue that ends with an index of its backlog."""

from pathlib import Path

import pytest

from agent_todo_daemon.workspace.encoding import decode_by_index
from tests.support.home import write


@pytest.fixture(params=["tasks-indexed.json", "tasks-indexed-with-values.json"])
def indexed(request):
    return Path(__file__).with_name(request.param).read_bytes()


def test_the_index_is_still_trusted(indexed):
    tasks, _ = decode_by_index(indexed)
    assert [bool(task.packed) for task in tasks] == [True, True, True, False]


def test_its_tasks_are_taken_in_order(ws, indexed):
    write(ws.tasks_file, indexed.decode())
    titles = []
    while task := ws("start", "--json").json:
        titles.append(task["title"])
        ws("done", task["id"])
    assert titles == ["High", "Due", "Oldest", "Low"]
