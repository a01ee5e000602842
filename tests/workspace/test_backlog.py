"""A long backlog is left unread, and that changes no answer."""

import json
import random
from datetime import UTC, datetime

import pytest

from agent_todo_daemon.core.backlog import PackedTask
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.upkeep import next_due
from agent_todo_daemon.workspace import encoding, store
from tests.support.home import write

LONG = encoding.LONG_BACKLOG + 100


def pending(count, chooser=None):
    chooser = chooser or random.Random(0)
    return [
        {
            "id": f"{n:04x}abcd-open",
            "title": f"任务 {n}",
            "status": "pending",
            "priority": chooser.choice(["low", "normal", "normal", "high"]),
            "created_at": f"2026-01-01T0{chooser.randrange(3)}:00:00+0{chooser.randrange(3)}:00",
            "key": f'"key" {n}',
        }
        for n in range(count)
    ]


@pytest.fixture
def long_queue(ws):
    ws.store(*pending(LONG))
    ws("init")
    assert "backlog_index" in json.loads(ws.tasks_file.read_bytes())
    return ws


def test_everyday_commands_unpack_only_what_they_use(long_queue, monkeypatch):
    unpacked = []
    unpack = PackedTask.__getattr__
    monkeypatch.setattr(PackedTask, "__getattr__", lambda *a: unpacked.append(1) or unpack(*a))
    long_queue.add("One more", "--key", "new")
    claimed = long_queue("run-pending", "--claim", "--json").json
    long_queue("start")
    long_queue("done", claimed["id"])
    long_queue("done", "0123")
    assert 0 < len(unpacked) < 10
    assert len(long_queue.stored) == LONG + 1


def test_a_key_is_found_in_the_backlog(long_queue):
    assert long_queue.add("Again", "--key", '"key" 77') == "004dabcd-open"


def test_an_edit_by_hand_is_seen_whatever_the_index_says(long_queue):
    before, after = '"任务 9", "status": "pending"', '"任务 9", "status": "unknown"'
    write(long_queue.tasks_file, long_queue.tasks_file.read_text().replace(before, after))
    long_queue.add()
    assert long_queue.stored[9]["status"] == "blocked"
    assert long_queue.tasks_file.read_text().count("backlog_index") == 1


def test_damage_in_the_backlog_is_named(long_queue):
    write(
        long_queue.tasks_file, long_queue.tasks_file.read_text().replace('"任务 9",', '"任务 9" ')
    )
    assert "is damaged: line 11" in long_queue("add", "More", status=1).err


def test_an_indexed_queue_is_not_rewritten_for_nothing(long_queue):
    before = long_queue.snapshot()
    long_queue("init")
    assert long_queue.snapshot() == before


def test_a_backlog_that_is_all_packed_is_due_when_the_active_hours_begin(long_queue):
    tasks, _ = encoding.decode_by_index(long_queue.tasks_file.read_bytes())
    policy = Policy(active_hours="09:00-17:00", timezone="UTC")
    night = datetime(2027, 1, 4, 3, tzinfo=UTC)
    assert next_due(Queue(tasks), policy, night) == night.replace(hour=9)


@pytest.mark.parametrize("task_id", ['a"b-cdef', "a\\bcdef", "任务-0001"])
def test_an_odd_id_is_still_found(ws, task_id):
    ws.store(*pending(LONG), pending(1)[0] | {"id": task_id, "key": ""})
    ws("init")
    assert ws.show(task_id)["id"] == task_id


@pytest.mark.parametrize("seed", range(3))
def test_the_index_changes_no_outcome(home, clock, monkeypatch, seed):
    def work_through(name, long_backlog):
        monkeypatch.setattr(encoding, "LONG_BACKLOG", long_backlog)
        chooser, ws = random.Random(seed), home.workspace(name)
        tasks = pending(30, chooser)
        ws.store(*tasks)
        order = []
        for number in range(12):
            flags = [
                ["--depends-on", chooser.choice(tasks)["id"]],
                ["--parent", tasks[-1 - number]["id"]],
                ["--priority", "high"],
                ["--deadline", "2030-01-01"],
                [],
            ]
            ws.add(f"New {number}", *chooser.choice(flags))
        was_indexed = "backlog_index" in ws.tasks_file.read_text()
        while task := ws("start", "--json").json:
            order.append(task["title"])
            ws(chooser.choice(["done", "done", "done", "cancel"]), task["id"])
        return was_indexed, order, [(task["title"], task["status"]) for task in ws.stored]

    with_index, without = work_through("a", 1), work_through("b", 1000)
    assert (with_index[0], without[0]) == (True, False)
    assert with_index[1:] == without[1:]


def test_the_index_never_has_too_few_values(long_queue):
    for flags in (["--tags", "a"], ["--next-action", "[{" * 50], []):
        long_queue("done", long_queue.add("One more", *flags))
        data = long_queue.tasks_file.read_bytes()
        assert data.count(b"[") + data.count(b"{") <= encoding.values_at_most(data) < len(data)


def test_a_long_queue_cannot_be_made_too_complex_to_read(long_queue, monkeypatch):
    most = encoding.values_at_most(long_queue.tasks_file.read_bytes()) + 100
    for module in (encoding, store):
        monkeypatch.setattr(module, "MOST_VALUES", most)
    for _ in range(10):  # The bound passes the limit here, and the true number does not.
        long_queue("note", "0001", "{" * 3)
    assert "would pass its limit" in long_queue("add", "{" * 100, status=1).err
    assert len(long_queue.stored) == LONG


@pytest.mark.parametrize("options", [{}, {"indent": 2}])
@pytest.mark.parametrize("values", [0, "many", None])
def test_an_index_that_another_program_saved_is_not_trusted(long_queue, options, values):
    document = json.loads(long_queue.tasks_file.read_bytes())
    index = document.pop("backlog_index") | {"values_at_most": values}
    document["backlog_index"] = dict(sorted(index.items()))
    write(long_queue.tasks_file, json.dumps(document, **options) + "\n")
    long_queue.add()
    data = long_queue.tasks_file.read_bytes()
    assert encoding.values_at_most(data) == data.count(b"[") + data.count(b"{")
