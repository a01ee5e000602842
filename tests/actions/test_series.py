import json
from datetime import datetime

import pytest

from tests.support.home import CASES

DAILY = ("--repeat", "0 9 * * *")


def open_tasks(ws):
    return [task for task in ws.stored if task["status"] not in ("done", "cancelled")]


def test_not_before_holds_a_task_and_a_plans_steps(ws, clock):
    task = ws.add("later", "--not-before", "tomorrow")
    ws("plan", "plan", "--steps", "one", "--not-before", "2h")
    assert ws.next_title() is None
    assert (ws.status_of(task), ws.show(task)["not_before"]) == (
        "pending",
        "2027-01-05T00:00:00+00:00",
    )
    clock.advance(hours=2)
    assert ws.next_title() == "plan / step 1: one"


def test_one_occurrence_is_open_at_a_time(ws, clock):
    ws.add("digest", *DAILY, "--tags", "chore", "--deadline", "2h", "--lease", "10m", "--key", "k")
    assert ws.next_title() is None
    clock.advance(hours=1)
    for day in (4, 5, 6):
        (task,) = open_tasks(ws)
        assert (task["not_before"], task["deadline"]) == (
            f"2027-01-0{day}T09:00:00+00:00",
            f"2027-01-0{day}T11:00:00+00:00",
        )
        assert (task["tags"], task["lease_seconds"]) == (["chore"], 600)
        ws("done", ws("start", "--json").json["id"])
        ws("done", task["id"])
        assert ws.next_title() is None
        clock.advance(days=1)
    assert len(ws.stored) == 4


def test_a_week_of_downtime_gives_one_and_records_the_missed(ws, clock):
    task = ws.add("digest", *DAILY)
    clock.advance(days=7, hours=2)
    assert "missed: 7" in ws("start").lines
    assert "missed 7 from 2027-01-04T09:00" in ws("show", task).out
    ws("done", task)
    (following,) = ws("list", "--repeating", "--json").json
    assert (following["not_before"], following["missed"]) == ("2027-01-12T09:00:00+00:00", 0)


def test_counting_the_missed_has_an_end(ws, clock):
    ws.add("every second", "--repeat", "* * * * * *")
    clock.advance(days=3650)
    assert ws("start", "--json").json["missed"] == 20_000


def test_a_series_keeps_its_hour_when_the_clocks_change(home, ws, clock):
    home.settings("timezone: Europe/Berlin")
    clock.advance(days=82, hours=-1)
    task = ws.add("digest", *DAILY)
    assert ws.show(task)["not_before"] == "2027-03-27T09:00:00+01:00"
    ws("done", task)
    assert open_tasks(ws)[0]["not_before"] == "2027-03-28T09:00:00+02:00"


def test_a_series_may_begin_later(ws, clock):
    task = ws.add("digest", *DAILY, "--not-before", "2027-02-01 09:00")
    assert ws.show(task)["not_before"] == "2027-02-01T09:00:00+00:00"


def test_any_id_of_a_series_changes_and_stops_it(ws, clock):
    first = ws.add("digest", *DAILY)
    ws("done", first)
    changed = ws("edit", first, "--repeat", "@hourly", "--title", "news", "--json").json
    assert (changed["title"], changed["not_before"]) == ("news", "2027-01-04T09:00:00+00:00")
    ws("cancel", first)
    assert (ws.status_of(first), open_tasks(ws)) == ("done", [])


def test_repeat_off_makes_this_the_last(ws, clock):
    task = ws.add("digest", *DAILY)
    ws("edit", task, "--repeat", "off")
    ws("done", task)
    assert open_tasks(ws) == []


def test_a_blocked_occurrence_holds_the_series(ws, clock):
    task = ws.add("digest", *DAILY)
    ws("block", task)
    clock.advance(days=3)
    assert ws("start").out == "HEARTBEAT_OK\n"
    assert len(ws.stored) == 1


def test_a_plan_repeats_with_its_steps(ws, clock):
    ws("plan", "release", "--steps", "build; ship", *DAILY)
    titles = []
    for _ in range(2):
        clock.advance(hours=13)
        while task := ws("start", "--json").json:
            titles.append(task["title"])
            ws("done", task["id"])
    assert titles == ["release / step 1: build", "release / step 2: ship", "release"] * 2


def test_an_occurrence_finished_by_1_2_1_is_followed(ws, clock):
    ws.amend(ws.add("digest", *DAILY), status="done")
    ws("run-pending", "--claim")
    assert [task["title"] for task in open_tasks(ws)] == ["digest"]


@pytest.mark.parametrize("damage", [{"repeat": "often"}, {"scheduled_for": "9999-12-31T23:59:59Z"}])
def test_a_series_spoiled_in_an_editor_stops_and_says_so(ws, clock, damage):
    task = ws.add("digest", *DAILY)
    ws.amend(task, **damage)
    clock.advance(days=1)
    ws("done", ws("start", "--json").json["id"])
    assert "series stopped" in ws("show", task).out


def test_a_step_cannot_repeat(ws):
    assert "never end" in ws("add", "x", "--parent-id", ws.add(), *DAILY, status=1).err


SPOKEN = json.loads((CASES / "spoken-times.json").read_text(encoding="utf-8"))
SERIES = [
    *SPOKEN["series"],
    {
        "timezone": "Europe/Berlin",
        "now": "2027-03-26T08:00:00+01:00",
        "repeat": "0 9 * * 6",
        "deadline": "tomorrow 9am",
        "deadlines": ["2027-03-28 09:00", "2027-04-04 09:00"],
    },
    {"repeat": "0 9 * * *", "deadline": "2h", "now": "2027-01-04T08:00:00+08:00"}
    | {"deadlines": ["2027-01-04 11:00", "2027-01-05 11:00"]},
]


@pytest.mark.parametrize("way", ["add", "edit", "dispatch"])
@pytest.mark.parametrize("case", SERIES, ids=lambda case: case["deadline"])
def test_a_series_reads_its_deadline_anew_for_each_run(home, clock, case, way):
    home.settings(f"timezone: {case.get('timezone', SPOKEN['timezone'])}")
    sender, ws = home.agents("sender", "ws")
    clock.now = datetime.fromisoformat(case["now"])
    repeat, deadline = ("--repeat", case["repeat"]), ("--deadline", case["deadline"])
    if way == "dispatch":
        sender("dispatch", "T", "--to-agent", "ws", *repeat, *deadline)
    elif way == "edit":
        ws("edit", ws.add("T", *repeat), *deadline)
    else:
        ws.add("T", *repeat, *deadline)
    for expected in case["deadlines"]:
        (task,) = open_tasks(ws)
        assert task["deadline"][:16].replace("T", " ") == expected
        clock.now = datetime.fromisoformat(task["not_before"])
        ws("start"), ws("done", task["id"])


@pytest.mark.parametrize("edit", [["--priority", "high"], ["--repeat", "@weekly"]])
@pytest.mark.parametrize("ending", ["cancel", "done", "show"])
def test_a_subtask_of_one_occurrence_never_recurs(ws, clock, edit, ending):
    plan = ws("plan", "P", "--steps", "regular", *DAILY, "--json").json["id"]
    ws(ending, one_off := ws.add("one-off", "--parent-id", plan))
    ws("edit", plan, *edit), ws("done", plan)
    later = [t["next_action"] for t in ws.stored if t["parent_id"] not in ("", plan)]
    assert (later, ws.show(one_off)["repeat"]) == (["regular"], "")
