"""`status` for a large fleet says the same from its cache as from the queues."""

import pytest

from agent_todo_daemon.agents import queue_cache
from agent_todo_daemon.workspace.store import Store
from tests.support.home import todo, write
from tests.workspace.test_store import finished


@pytest.fixture
def fleet(home, clock, monkeypatch):
    monkeypatch.setattr(queue_cache, "_COARSEST_TIME", -(10**9))
    fleet = home.agents(*(f"a{n}" for n in range(20)))
    for ws in fleet:
        ws.store(*finished(3), {"id": "next", "title": "Next", "depends_on": ["00000001"]})
    fleet[1]("block", fleet[1].add("Ask"), "--reason", "Which one?")
    fleet[2]("pause")
    fleet[3]("start")
    return fleet


def status():
    return todo("status", "--json").json["agents"]


def test_the_cache_gives_the_same_answer_and_no_queue_is_read(fleet, monkeypatch):
    first = status()
    assert first[0]["counts"]["done"] == 3
    monkeypatch.delattr(Store, "read")
    assert status() == first


def test_every_kind_of_change_is_seen(fleet):
    status()
    fleet[0].tasks_file.write_text(fleet[0].tasks_file.read_text().replace('"done"', '"cancelled"'))
    fleet[1].tasks_file.unlink()
    fleet[2]("resume")
    fleet[4]("pause")
    write(fleet[5].tasks_file, "{")
    after = status()
    assert after[0]["counts"]["cancelled"] == 3
    assert [concern["kind"] for concern in after[1]["needs_a_person"]] == ["deleted"]
    assert [after[n]["activity"] for n in (2, 4, 5)] == ["idle", "paused", "unreadable"]


@pytest.mark.parametrize("content", ["", "[1]", '{"WORKSPACE": 5}', '{"WORKSPACE": [1, 2]}'])
def test_a_damaged_cache_is_made_again(home, fleet, content):
    first = status()
    (cache,) = home.path.glob(".cache/*/queues-*")
    write(cache, content.replace("WORKSPACE", str(fleet[0].path)))
    assert status() == first
