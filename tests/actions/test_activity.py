"""`log` and `usage`."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.home import todo, write


def ago(**span):
    return (datetime.now(UTC) - timedelta(**span)).isoformat(timespec="seconds")


def finished(task_id, at, tokens, agent_id="a"):
    run = {"id": "r", "agent_id": agent_id, "started_at": at, "ended_at": at, "outcome": "done"}
    return {
        "id": task_id,
        "title": task_id,
        "status": "done",
        "result": f"result of {task_id}",
        "history": [{"at": at, "event": "done"}],
        "runs": [run | ({} if tokens is None else {"tokens": tokens})],
    }


def events(*flags):
    return [(e["agent_id"], e["event"]) for e in todo("log", "--json", *flags).json]


@pytest.mark.parametrize(
    ("flags", "ids"),
    [
        ([], ["night", "live"]),
        (["--since", "2h"], ["live"]),
        (["--since", "7d"], ["week", "night", "live"]),
        (["--since", "2001-01-01"], ["year", "week", "night", "live"]),
        (["--agent", "a"], ["night"]),
    ],
)
def test_the_log_covers_the_fleet_and_its_archives_oldest_first(home, flags, ids):
    a, b = home.agents("a", "b")
    b.store(finished("live", ago(hours=1), 1))
    times = {"year": ago(days=300), "week": ago(days=5), "night": ago(hours=9)}
    a.store()
    lines = (json.dumps(finished(name, at, 10)) + "\n" for name, at in times.items())
    write(a.data / "archive.jsonl", "".join(lines))
    log = todo("log", "--json", *flags).json
    assert [(e["task_id"], e["note"]) for e in log] == [(n, f"result of {n}") for n in ids]
    assert set(log[0]) == {"at", "agent_id", "task_id", "title", "event", "note"}
    usage = todo("usage", "--json", "--since", "24h", *flags).json
    assert usage["tokens"] == sum(1 if name == "live" else 10 for name in ids)


def test_usage_says_which_runs_reported_no_tokens(home):
    (a,) = home.agents("a")
    a.store(finished("one", ago(hours=1), None), finished("two", ago(hours=1), 5))
    assert "a: runs 2, tokens 5" in (out := todo("usage", "--since", "2h").out)
    assert "no tokens for 1" in out


def test_a_run_is_charged_to_the_agent_that_had_it(home):
    home.settings("agents: {a: {workspace: ~/shared}, b: {workspace: ~/shared}}")
    home.workspace("shared").store(finished("moved", ago(hours=1), 5, "b"))
    usage = todo("usage", "--json", "--since", "2h").json["agents"]
    assert {each["agent_id"]: each["tokens"] for each in usage} == {"a": 0, "b": 5}


def test_a_hand_offs_events_are_given_once(home):
    a, b = home.agents("a", "b")
    task = a("dispatch", "T", "--to-agent", "b", "--no-follow-up", "--json").json["id"]
    b("start"), b("done", task)
    assert sorted(events()) == [
        ("a", "delegated"),
        ("b", "done"),
        ("b", "received"),
        ("b", "started"),
    ]


def test_a_hand_off_that_was_never_sent_shows_its_end(home):
    a, _ = home.agents("a", "b")
    flags = "--to-agent", "b", "--depends-on", a.add(), "--no-follow-up", "--json"
    a("cancel", a("dispatch", "T", *flags).json["id"])
    assert ("a", "cancelled") in events()


def test_a_damaged_queue_is_named_and_hides_no_other(home):
    a, b = home.agents("a", "b")
    write(a.tasks_file, "{")
    b.add("Escape \x1b[2J\nfake line")
    log = todo("log")
    assert str(a.tasks_file) in log.err
    assert len(log.lines) == 1
    assert "\x1b" not in log.out


def test_with_nothing_to_tell_or_a_bad_time_the_log_says_so():
    assert "Nothing has happened" in todo("log").out
    assert "has not come yet" in todo("log", "--since", "2999-01-01", status=1).err
