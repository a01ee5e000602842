import json
import random
import tracemalloc
from datetime import UTC, datetime, timedelta, timezone

import pytest

from agent_todo_daemon.actions.history import newest_entries, sum_by_day
from agent_todo_daemon.actions.search import Search
from agent_todo_daemon.agents.agent import Agent
from tests.support.archive import finished, write_archive
from tests.support.home import todo, wait_for, write
from tests.support.limits import script
from tests.support.runs import loaded_config

NOW = datetime.now(UTC).replace(microsecond=0)


def fleet():
    registry = loaded_config().registry
    return [Agent(registry, spec, pytest.fail) for spec in registry.workspaces().values()]


def found(**search):
    entries = newest_entries(fleet(), Search(**search), 99, None, NOW)
    return [(entry.event.title, entry.event.event) for entry in entries]


def test_pages_hold_each_event_once_and_in_order_however_the_archive_is_ordered(home):
    chance = random.Random(1)
    ages = (0, 1, 3, 3, 29, 30, 31, 365, 900)  # Many share a second, some on a window's edge.
    zones = [timezone(timedelta(hours=hours)) for hours in (-12, 0, 14)]
    for ws in home.agents("one", "two"):
        times = [
            (NOW - timedelta(chance.choice(ages))).astimezone(chance.choice(zones))
            for _ in range(40)
        ]
        tasks = [finished(number, at) for number, at in enumerate(times)]
        write_archive(ws, tasks + tasks[:5])
        ws.store(*tasks[-3:])
    agents, places = fleet(), []
    while page := newest_entries(agents, Search(), 7, places[-1] if places else None, NOW):
        places += [entry.place for entry in page]
    assert places == sorted(set(places), reverse=True)
    assert len(places) == 2 * 40 * 2


def test_quick_tasks_are_listed_in_the_order_in_which_they_ran(home):
    (ws,) = home.agents("one")
    titles = ["urgent", "high", "normal", "low"]
    for title in reversed(titles):
        ws.add(title, "--priority", title)
    home.settings(f"defaults: {{run: [{script(home, 'agent', 'echo TASK_DONE')}]}}")
    home.daemon()
    wait_for(lambda: all(task["status"] == "done" for task in ws.stored))
    ran = [(title, event) for title in titles for event in ("started", "done")]
    assert [(e["title"], e["event"]) for e in todo("log", "--json").json][4:] == ran
    entries = newest_entries(fleet(), Search(), 8, None, datetime.now(UTC))
    assert [(entry.event.title, entry.event.event) for entry in reversed(entries)] == ran


def test_a_change_that_waited_for_the_lock_is_listed_after_the_one_it_waited_for(home):
    (ws,) = home.agents("one")
    times = {"added": 0, "blocked": 900, "unblocked": 700}
    history = [
        {"at": (NOW + timedelta(seconds=-5, milliseconds=late)).isoformat(), "event": event}
        for event, late in times.items()
    ]
    ws.amend(ws.add(), history=history)
    assert [e["event"] for e in todo("log", "--json").json] == list(times)
    assert [event for _, event in reversed(found())] == list(times)


@pytest.mark.parametrize("escapes", [False, True])
@pytest.mark.parametrize("words", ['"Q3"', "c:\\temp", "ÉTÉ 周报", "00000001"])
def test_search_finds_what_json_writes_differently(home, words, escapes):
    (ws,) = home.agents("main")
    tasks = [finished(1, NOW, result='"q3" C:\\temp été 写周报'), finished(2, NOW)]
    write(ws.data / "archive.jsonl", "\n".join(json.dumps(t, ensure_ascii=escapes) for t in tasks))
    assert found(words=words, kinds=["done"]) == [("Job 1", "done")]


def test_an_archived_task_is_found_by_the_kind_of_an_event(home):
    (ws,) = home.agents("main")
    lapsed = finished(1, NOW)
    lapsed["history"][0]["event"] = "lease ended"
    write_archive(ws, [lapsed, finished(2, NOW), finished(3, NOW, history=[])])
    assert found(kinds=["failed", "lease ended"]) == [("Job 1", "lease ended")]
    assert found(kinds=["added"]) == [("Job 3", "added"), ("Job 2", "added")]


def test_a_task_with_no_history_is_listed_by_its_times(home):
    (ws,) = home.agents("main")
    ws.store(finished(1, NOW, history=[]))
    assert found() == [("Job 1", "done"), ("Job 1", "added")]


def test_a_hand_off_counts_once_at_the_agent_that_did_it(home):
    coder, ops = home.agents("coder", "ops")
    ops("done", coder("dispatch", "Deploy", "--to-agent", "ops", "--json").json["id"])
    period = sum_by_day(fleet(), NOW.date(), NOW.date() + timedelta(1), UTC)
    assert {name: totals.done for name, totals in period.agents.items()} == {"ops": 1}


def test_a_run_counts_for_the_agent_that_ran_it_in_a_shared_queue(home):
    ws = home.workspace("shared")
    home.settings(json.dumps({"agents": {name: {"workspace": str(ws.path)} for name in "ab"}}))
    task = finished(1, NOW, owner_agent_id="b")
    task["runs"][0]["agent_id"] = "a"
    ws.store(task)
    period = sum_by_day(fleet(), NOW.date(), NOW.date(), UTC)
    sums = {name: (totals.done, totals.tokens) for name, totals in period.agents.items()}
    assert sums == {"a": (0, 100), "b": (1, 0)}


def test_an_archive_is_never_held_in_memory(home):
    (ws,) = home.agents("main")
    write_archive(
        ws, (finished(n, NOW - timedelta(seconds=n), result="x" * 20_000) for n in range(1000))
    )
    agents = fleet()
    tracemalloc.start()
    try:
        entries = newest_entries(agents, Search(), 20, None, NOW)
        period = sum_by_day(agents, NOW.date() - timedelta(1), NOW.date(), UTC)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (len(entries), period.whole.tokens) == (20, 100_000)
    assert peak < (ws.data / "archive.jsonl").stat().st_size / 10


@pytest.mark.parametrize(
    ("stored", "words"),
    [("Straße", "STRASSE"), ("ﬁle 周报", "FILE"), ("ПРИВЕТ", "привет"), ("a\\/b", "A/B")],
)
def test_search_folds_case_and_reads_escapes_as_a_parsed_task_would(home, stored, words):
    (ws,) = home.agents("main")
    lines = (json.dumps(finished(number, NOW)) for number in (1, 2))
    write(ws.data / "archive.jsonl", "\n".join(lines).replace("Fine", stored, 1))
    assert found(words=words, kinds=["done"]) == [("Job 1", "done")]


def test_a_span_of_days_reads_only_its_part_of_the_archive_and_misses_nothing(home):
    (ws,) = home.agents("main")
    old = [finished(n, NOW - timedelta(100), result="x" * 10_000) for n in range(200)]
    undated = finished(300, NOW, created_at="", updated_at="")
    reopened = finished(0, NOW, created_at=old[0]["created_at"])
    write_archive(ws, [*old[:50], finished(200, NOW), *old[50:100], undated, *old[100:]])
    archive, read = fleet()[0].store.archive, []
    today = (str(NOW.date()).encode(),) * 2
    assert 2 <= len(list(archive.tasks(lambda line: not read.append(line), today))) <= 60
    assert len(read) <= 60
    with (ws.data / "archive.jsonl").open("a") as file:
        print(json.dumps(reopened), file=file)
    recent = found(since=NOW - timedelta(1), kinds=["done"])
    assert sorted(recent) == [(f"Job {number}", "done") for number in (0, 200, 300)]
