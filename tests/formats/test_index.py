"""A queue that ends with an index of its backlog."""

from pathlib import Path

from agent_todo_daemon.workspace.encoding import decode_by_index
from tests.support.home import write

INDEXED = Path(__file__).with_name("tasks-indexed.json").read_bytes()


def test_the_index_is_still_trusted():
    tasks, _ = decode_by_index(INDEXED)
    assert [bool(task.packed) for task in tasks] == [True, True, True, False]


def test_its_tasks_are_taken_in_order(ws):
    write(ws.tasks_file, INDEXED.decode())
    titles = []
    while task := ws("start", "--json").json:
        titles.append(task["title"])
        ws("done", task["id"])
    assert titles == ["High", "Due", "Oldest", "Low"]
