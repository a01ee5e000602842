"""What a reply in a chat leads to, with no daemon running."""

import json
import stat
from datetime import datetime, timedelta

import pytest

from tests.support.chat import Room, chat_event, chats_folder, id_in
from tests.support.home import todo, write

LOGS = "I'll check the logs and get back to you in 10 minutes."
BUILD = "I'll let you know when the build finishes."


@pytest.fixture
def main(home, clock):
    return home.agents("main", "ops")[0]


@pytest.fixture
def room(main):
    return Room()


def start_in(ws, task, clock):
    return datetime.fromisoformat(ws.show(task)["not_before"]) - clock.read()


def test_a_timed_promise_starts_then_and_gets_a_receipt_of_one_line(main, room, clock):
    receipt = room.reply(LOGS)
    due = clock.read() + timedelta(minutes=10)
    assert receipt == f"⏰ Scheduled for {due:%H:%M} UTC. To cancel: /todo cancel {id_in(receipt)}"
    assert start_in(main, id_in(receipt), clock) == timedelta(minutes=10)
    assert room.reply(f"Sure.\n\n{receipt}") == ""


def test_the_workspace_holds_only_a_reference_and_the_record_is_private(main, room):
    room.promise(request="the secret request")
    assert "secret" not in main.tasks_file.read_text()
    assert stat.S_IMODE(chats_folder().stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("earlier", "last", "count"),
    [
        (LOGS, "", 1),
        (LOGS, "Noted in my memory.", 1),
        (LOGS, "You will hear from me: I'll report in 10 minutes.", 1),
        (LOGS, "I'll restart the server in 2 hours.", 2),
        ("I'll send you a summary every Friday at 5pm.", "", 1),
        ("I'll check the logs and get back to you.", "They are clean.", 0),
    ],
)
def test_a_promise_before_further_work_counts_if_its_time_is_ahead(
    main, room, earlier, last, count
):
    assert room.reply(last, earlier=earlier).count("⏰") == count


def test_a_limit_is_a_deadline_and_the_work_starts_at_once(main, room):
    task = main.show(room.promise("I'll have the report ready within the hour."))
    assert (bool(task["deadline"]), task["not_before"]) == (True, "")


def test_a_repeat_is_a_series_that_any_of_its_ids_stops(main, room):
    receipt = room.reply("I'll send you a summary every Sunday evening.")
    assert "Sunday" in receipt
    assert "To stop it" in receipt
    main("skip", id_in(receipt))
    assert "is cancelled" in room.command(f"cancel {id_in(receipt)}")
    assert {task["status"] for task in main.stored} == {"cancelled"}


def test_a_promise_with_no_readable_time_asks_the_agent_for_it(main, room):
    task = main.show(room.promise("I'll remind you before the meeting."))
    assert (task["not_before"], task["deadline"]) == ("", "")
    assert "TASK_WAIT" in task["next_action"]


def test_a_promise_that_waits_for_something_is_followed_up_ever_later(home, main, room, clock):
    home.settings("defaults: {follow_up_after: 2m}")
    delays = []
    for _ in range(3):
        task = room.promise(BUILD)
        delays.append(start_in(main, task, clock))
        main("done", task)
    assert delays == [timedelta(minutes=n) for n in (2, 4, 8)]
    other = room.promise("I'll tell you when the backup is done.")
    assert start_in(main, other, clock) == timedelta(minutes=2)


@pytest.mark.parametrize(
    "reply",
    [
        "Nine branches are stale. I'll delete them. Shall I go ahead?",
        "The logs are clean.",
        "I'll check the logs again tomorrow.\n\n— agent-todo 1a2b3c4d",
        "",
    ],
)
def test_a_reply_that_owes_nothing_leaves_no_trace(main, room, reply):
    assert room.reply(reply) == ""
    assert (main.stored, chats_folder().exists()) == ([], False)


@pytest.mark.parametrize(
    ("first", "again", "is_new"),
    [
        (("Logs?", LOGS), ("Are you on it?", LOGS), False),
        (
            ("Build it", BUILD),
            ("Any news?", "Still going. I'll tell you when the build is done."),
            False,
        ),
        (
            ("Tea at 23:00", "I'll remind you at 23:00."),
            ("Thanks!", "I'll remind you at 23:00."),
            False,
        ),
        (
            ("Tea at 23:00", "I'll remind you at 23:00."),
            ("And the bins", "I'll remind you at 23:00."),
            True,
        ),
        (("Logs?", LOGS), ("Later, too", LOGS.replace("10", "50")), True),
        (("Logs?", LOGS), ("No, now", "I'll check the logs and get back to you."), True),
        (("a", "I'll restart the shop server 1."), ("b", "I'll restart the shop server 2."), True),
        (("查日志", "我10分钟后检查日志。"), ("好的", "我10分钟后检查日志。"), False),
        (("查日志", "我10分钟后检查日志。"), ("还有", "我10分钟后重启服务。"), True),
    ],
)
def test_a_promise_that_an_open_task_covers_makes_no_second(main, room, first, again, is_new):
    for request, reply in (first, again):
        room.reply(reply, room.turn(request))
    assert len(main.stored) == 1 + is_new


def test_the_task_of_another_chat_or_sender_covers_nothing(main, room):
    room.promise(LOGS)
    room.promise(LOGS, sender="bob")
    Room("#two").promise(LOGS)
    assert len(main.stored) == 3


def test_a_job_of_openclaws_covers_a_promise(main, room, clock):
    job = {"text": "check the logs", "at": clock.read().timestamp() + 600, "repeats": False}
    assert room.reply(LOGS, covered=True) == room.reply(LOGS, jobs=[job]) == ""
    assert room.reply(LOGS, jobs=[job | {"text": "water the plants"}])
    assert len(main.stored) == 1


@pytest.mark.parametrize(
    "when",
    ["on {day:%Y-%m-%d} at 09:00 UTC", "on {day:%A} at 9am", "on {day:%B} {day.day} at 9am"],
)
def test_a_job_covers_a_promise_however_that_names_the_day(main, room, clock, when):
    day = clock.read().replace(hour=9, minute=0, second=0) + timedelta(days=3)
    job = {"text": "Water the ferns", "at": day.timestamp(), "repeats": False}
    promise = f"I'll water the ferns {when.format(day=day)}."
    assert room.reply(promise, jobs=[job]) == ""
    assert room.reply(promise)


def test_a_task_added_in_the_turn_belongs_to_the_chat_and_covers_its_promise(main, room):
    turn = room.turn()
    task = room.in_turn(turn, main, "add", "Read the logs", "--json").json["id"]
    assert id_in(room.reply(LOGS, turn)) == task[:8]
    assert "Read the logs" in room.command()
    assert (len(main.stored), main.next_title()) == (1, None)


@pytest.mark.parametrize("by_job", [False, True])
@pytest.mark.parametrize(
    ("reply", "more"),
    [
        ("I'll go through the journal in 5 minutes.", []),
        ("I'll read the logs. I'll report back in 10 minutes.", []),
        ("I'll read the logs. I'll summarize the logs at 23:00.", []),
        ("I'll read the logs. I'll water the ferns at 23:00.", ["I'll water the ferns at 23:00."]),
    ],
)
def test_what_the_turn_queued_covers_no_unrelated_second_promise(main, room, by_job, reply, more):
    turn, job = room.turn(), {"text": "Read the logs", "at": 0, "repeats": False}
    if not by_job:
        room.in_turn(turn, main, "add", "Read the logs")
    room.reply(reply, turn, covered=by_job, jobs=[job] * by_job)
    assert [task["title"] for task in main.stored if task.get("promise")] == more


@pytest.mark.parametrize("agent", ["main", "unknown"])
def test_a_promise_that_cannot_be_saved_is_not_left_in_silence(main, agent):
    Room().promise("I'll restart the shop.")
    write(main.tasks_file, "{")
    room = Room(agent=agent)
    assert "could not be scheduled" in room.reply(LOGS)
    assert room.reply("The logs are clean.") == ""


def test_a_rooms_session_adds_no_task_outside_a_persons_turn(main, room, monkeypatch):
    monkeypatch.setenv("AGENT_TODO_SESSION", room.session)
    assert "rights for a task are not known" in main("add", "Sneak", status=1).err
    monkeypatch.setenv("AGENT_TODO_SESSION", "agent:main:main")
    main.add("From a heartbeat")
    assert main.next_title() == "From a heartbeat"


def test_capture_can_be_switched_off(home, main, room):
    home.settings("agents: {main: {promises: false}}")
    assert (room.reply(LOGS), main.stored) == ("", [])
    assert Room(agent="ops").reply(LOGS)


def test_past_the_days_limit_the_chat_is_told_once(home, main, room, clock):
    home.settings("defaults: {max_promises_per_day: 2}")
    added = [room.reply(f"I'll restart server {n}.") for n in range(4)]
    assert [text[:1] for text in added] == ["⏰", "⏰", "⚠", ""]
    assert Room("#two").reply(LOGS).startswith("⏰")
    clock.advance(days=1)
    assert room.reply("I'll restart server 9.").startswith("⏰")


@pytest.mark.parametrize(
    ("turn", "settings", "reason"),
    [
        ({"tools": None}, "{}", "did not say which tools"),
        ({"limits": ["permissionMode"]}, "{}", "limits of its own (permissionMode)"),
        ({}, "defaults: {wake: 'off'}", "does not run agent 'main' through OpenClaw's gateway"),
    ],
)
def test_where_rights_are_not_sure_no_task_is_made(home, main, room, turn, settings, reason):
    home.settings(settings)
    (home.openclaw_file.parent / "extensions" / "agent-todo").mkdir(parents=True)
    assert "could not be scheduled" in room.reply(LOGS, room.turn(**turn))
    assert reason in room.in_turn(room.turn(**turn), main, "add", "Sneak", status=1).err
    assert main.stored == []
    assert reason in todo("doctor", status=1).out


def test_receipts_are_in_the_agents_language(home, room):
    home.settings("language: zh")
    receipt = room.reply("我10分钟后检查日志。")
    assert receipt.startswith("⏰ 已安排在")
    assert room.reply(receipt) == ""


def test_half_a_character_is_no_failure(main, room):
    assert room.promise("I'll fix the login page. \ud83d", request="\ud83d")


def bad_events():
    room = Room()
    reply = {"type": "reply", "turn": room.turn(), "reply": LOGS, "covered": False, "jobs": []}
    yield from (b"", b"[]", b"[" * 100_000, b"\xff", {"type": "other"})
    yield reply | {"reply": 5}
    yield reply | {"turn": room.turn(id="../../../escape")}
    yield reply | {"turn": room.turn(chat=room.route | {"id": ".."})}
    yield reply | {"jobs": [{"text": "", "at": 1e300, "repeats": False}]}
    yield json.dumps(reply | {"reply": "x" * 3_000_000}).encode()


@pytest.mark.parametrize("event", list(bad_events()), ids=range(10))
def test_a_bad_event_is_refused_and_changes_nothing(main, event):
    assert "not an event of the plugin's" in chat_event(event, status=2).err
    assert (main.stored, chats_folder().exists()) == ([], False)
