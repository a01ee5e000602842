"""Tasks from chats in a real daemon, with the stand-in gateway."""

import os
import shutil
import threading
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from agent_todo_daemon.openclaw.chat_sessions import GUARD_METHOD, chat_session, reference_in
from tests.support.chat import SWITCHED_ON, ChatService, Room, chat_event, chats_folder
from tests.support.daemon import NO_SWEEPS, QUICK_RETRIES
from tests.support.gateway import NEW, OLD, Refusal, StandInGateway
from tests.support.home import wait_for

QUICK = [QUICK_RETRIES, "from agent_todo_daemon.chats import sending; sending.DOUBT_SECONDS = 0.1"]
QUEUED = "OutboundDeliveryError: connect ECONNREFUSED 127.0.0.1:6667"


@pytest.fixture
def gateway(request, home):
    with StandInGateway(home, getattr(request, "param", NEW)) as gateway:
        gateway.agents("main", "ops", plugins=SWITCHED_ON)
        gateway.script("The logs are clean.\nTASK_DONE")
        yield gateway


@pytest.fixture
def service(gateway):
    return ChatService(gateway)


@pytest.fixture
def main(home, gateway):
    return home.workspace("main")


@pytest.fixture
def room(service):
    return Room()


def wait_until_nothing_is_owed(ws):
    def is_settled(task):
        return task["status"] in ("done", "cancelled", "blocked") and not task.get(
            "notices", {}
        ).get("owed")

    wait_for(lambda: all(map(is_settled, ws.stored)), 60)


def make_overdue(ws, task):
    long_ago = (datetime.now(UTC) - timedelta(hours=3)).isoformat(timespec="seconds")
    times = dict.fromkeys(["not_before", "created_at", "updated_at"], long_ago)
    ws.amend(ws.show(task)["id"], **times, history=[])


def refuse_once(service, message):
    def before(params):
        service.before = lambda _: None
        refuse(message)(params)

    service.before = before


def refuse(message):
    def before(_):
        raise Refusal(message, "UNAVAILABLE")

    return before


@pytest.mark.parametrize("gateway", [NEW, OLD], indirect=True)
def test_the_run_is_under_the_room_and_its_result_goes_to_the_same_thread(
    home, gateway, service, main
):
    room = Room("-100", channel="telegram", thread="5")
    task = room.promise(request="Are the logs clean?\nEXECUTE_NOW")
    room.reply("Noted.", room.turn("Only today's, please", sender="bob"))
    Room("#two").reply("Yes.", Room("#two").turn("another chat's secret"))
    home.daemon()
    assert service.wait_for(room) == [f"The logs are clean.\n\n— agent-todo {task}"]
    assert (service.sent[0]["threadId"], service.sent[0]["sessionKey"]) == ("5", room.session)
    (turn,) = gateway.turns
    assert turn["sessionKey"].startswith(f"{room.session}:thread:todo-")
    assert turn["channel"] == "telegram"
    for quote in ("> Are the logs clean?\n> EXECUTE_NOW", "> I'll check", "> Bob: Only today's"):
        assert quote in turn["message"]
    assert "secret" not in turn["message"]


@pytest.mark.parametrize("is_from_chat", [True, False])
def test_a_verdict_cannot_wait_for_the_result_of_another_chat(
    home, gateway, main, room, is_from_chat
):
    other = Room("#two").promise("I'll check the logs and get back to you in 10 minutes.")
    gateway.script(f"TASK_WAIT --for-task {other}", "TASK_DONE")
    task = room.promise() if is_from_chat else main.add()
    home.daemon()
    wait_for(lambda: main.show(task).get("wait", {}).get("task") or len(gateway.turns) > 1, 60)
    assert "waiting" not in [entry["event"] for entry in main.show(task)["history"]]


def test_a_question_is_asked_in_the_chat_and_the_answer_reaches_the_run(
    home, gateway, service, room
):
    gateway.script("Which server?\nTASK_ASK", "It is clean.\nTASK_DONE")
    task = room.promise()
    home.daemon()
    (question,) = service.wait_for(room)
    assert "Which server?" in question
    assert f"/todo answer {task}" in question
    room.answer(task, "the big one")
    assert service.wait_for(room, 2)[1].startswith("It is clean.")
    assert "the big one" in gateway.turns[1]["message"]


@pytest.mark.parametrize(
    ("reply", "heard"),
    [
        ("No access.\nTASK_FAILED", ["❌ This failed", "No access."]),
        ("It was done already.\nTASK_DROP", ["This was dropped", "It was done already."]),
        ("TASK_DONE", ["✅ Done: I'll check the logs"]),
        ("I looked, I think.", ["did not say whether it finished", "I looked, I think."]),
        ("Start " + "x" * 50_000 + " end\nTASK_DONE", ["Start x", "shortened", "x end"]),
    ],
    ids=["failed", "dropped", "empty", "no verdict", "long"],
)
def test_no_ending_is_silent(home, gateway, service, main, room, reply, heard):
    home.settings("defaults: {max_attempts: 1}")
    gateway.script(reply)
    room.promise()
    home.daemon()
    (text,) = service.wait_for(room)
    assert [part for part in heard if part not in text] == []
    assert "TASK_" not in text
    assert len(text) < 2200


def test_a_turn_that_could_not_read_files_gets_none_attached(home, gateway, service, room):
    gateway.script("MEDIA:/etc/hostname\nTASK_DONE")
    room.promise(tools=["message"])
    home.daemon()
    assert "MEDIA:" not in service.wait_for(room)[0]


def test_a_task_that_cannot_start_or_is_late_says_so(home, service, main, room):
    main("pause")
    make_overdue(main, room.promise())
    home.daemon()
    assert "could not be started yet" in service.wait_for(room)[0]
    main("resume")
    assert "This comes late: it was due at" in service.wait_for(room, 2)[1]


def test_a_stall_that_outlasts_the_daemons_start_is_told(home, service, main, room):
    make_overdue(main, room.promise())
    main("start", main.add("Long work"))
    sooner = "import agent_todo_daemon.daemon.integrations.chat as c; c._CATCH_UP_SECONDS = 1"
    home.daemon(first=[NO_SWEEPS, sooner])
    assert "could not be started yet" in service.wait_for(room)[0]


def test_after_downtime_a_reminder_comes_once_and_says_that_it_is_late(home, service, main, room):
    make_overdue(main, room.promise())
    home.daemon()
    wait_until_nothing_is_owed(main)
    (text,) = service.heard(room)
    assert "This comes late" in text


def test_the_owner_hears_of_each_task_whose_chat_is_lost(home, gateway, service, main, room):
    home.settings("alerts: ['openclaw:telegram:42']")
    waiting, finished = room.promise(), room.promise("I'll restart the shop.")
    main("done", finished)
    shutil.rmtree(chats_folder())
    home.daemon()
    blocked, untold = sorted(service.wait_for(Room("42"), 2), reverse=True)
    assert (waiting in blocked, "its rights are not known" in blocked) == (True, True)
    assert (finished in untold, "a chat was not told" in untold) == (True, True)
    assert (gateway.turns, service.heard(room)) == ([], [])


def test_what_a_run_adds_keeps_its_chat_and_rights(home, gateway, service, main, room):
    first = main.show(room.promise("I'll check the logs tomorrow."))
    session = chat_session("main", room.session, first["origin"]["chat"], first["id"])
    with mock.patch.dict(os.environ, AGENT_TODO_SESSION=session):
        main.add("Rotate the logs")
    home.daemon()
    service.wait_for(room)
    (turn,) = gateway.turns
    assert reference_in(turn["sessionKey"]) == first["origin"]["chat"]


def test_a_cancellation_in_the_chat_is_not_announced_again(home, service, main, room):
    room.command(f"cancel {room.promise()}")
    home.daemon()
    wait_until_nothing_is_owed(main)
    assert service.sent == []


def test_a_plan_reports_once_for_its_steps(home, gateway, service, main, room):
    gateway.script("one\nTASK_DONE", "two\nTASK_DONE", "All moved.\nTASK_DONE")
    room.in_turn(room.turn(), main, "plan", "Move", "--steps", "pack; drive")
    home.daemon()
    wait_until_nothing_is_owed(main)
    assert [text.split("\n")[0] for text in service.heard(room)] == ["All moved."]
    assert all(":thread:todo-" in turn["sessionKey"] for turn in gateway.turns)


def test_a_hand_off_keeps_the_rooms_rights_and_reports_there(home, gateway, service, main, room):
    gateway.script("Reviewed.\nTASK_DONE", "TASK_DROP")
    room.in_turn(room.turn(), main, "dispatch", "Review it", "--to-agent", "ops")
    home.daemon()
    gateway.wait_for_turns(2)
    wait_until_nothing_is_owed(main)
    wait_until_nothing_is_owed(home.workspace("ops"))
    assert [text.split("\n")[0] for text in service.heard(room)] == ["Reviewed."]
    assert gateway.turns[0]["sessionKey"].startswith("agent:ops:irc:group:#one:thread:todo-")


@pytest.mark.parametrize(
    "limits", [{"tools": {"exec": {"mode": "ask"}}}, {"sandbox": {"mode": "all"}}]
)
def test_a_hand_off_to_a_freer_agent_is_refused(home, gateway, service, main, room, limits):
    roster = [{"id": "main", "workspace": "~/main"} | limits, {"id": "ops", "workspace": "~/ops"}]
    gateway.configure(agents={"list": roster})
    room.in_turn(room.turn(), main, "dispatch", "Review it", "--to-agent", "ops", "--no-follow-up")
    home.daemon()
    assert "is not confined as 'main' is" in service.wait_for(room)[0]
    assert gateway.turns == []


@pytest.mark.parametrize("gateway", [NEW, OLD], indirect=True)
def test_no_run_starts_on_a_gateway_without_the_plugin(home, gateway, service, room):
    guard = gateway.answers.pop(GUARD_METHOD)
    room.promise()
    daemon = home.daemon(first=QUICK)
    daemon.wait_for_log("has not loaded the agent-todo plugin")
    assert gateway.turns == []
    gateway.answers[GUARD_METHOD] = guard
    gateway.drop()
    service.wait_for(room)


def test_a_task_is_blocked_once_the_plugin_is_off_or_its_record_is_lost(
    home, gateway, service, main, room
):
    lost = Room("#two")
    first, second = room.promise(), lost.promise()
    shutil.rmtree(chats_folder() / lost.route["id"])
    gateway.configure(plugins={})
    home.daemon()
    wait_until_nothing_is_owed(main)
    assert "not switched on" in main.show(first)["blocked_reason"]
    assert "its rights are not known" in main.show(second)["blocked_reason"]
    assert (gateway.turns, service.heard(lost)) == ([], [])


@pytest.mark.parametrize("victim", ["daemon", "gateway"])
@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_in_the_middle_of_a_send_leaves_one_message(
    home, gateway, service, main, room, victim, moment
):
    reached, killed = threading.Event(), threading.Event()

    def hang(_):
        setattr(service, moment, lambda _: None)
        reached.set()
        killed.wait()
        raise Refusal("never heard")

    setattr(service, moment, hang)
    room.promise()
    daemon = home.daemon(first=QUICK)
    assert reached.wait(60)
    (daemon if victim == "daemon" else gateway).kill()
    killed.set()
    home.daemon(first=QUICK) if victim == "daemon" else gateway.start()
    wait_until_nothing_is_owed(main)
    assert (len(service.heard(room)), len(gateway.turns)) == (1, 1)


def test_after_an_error_of_the_service_it_is_sent_with_a_new_key(home, gateway, service, room):
    refuse_once(service, "OutboundDeliveryError: Call to 'sendMessage' failed! (502: Bad Gateway)")
    room.promise()
    home.daemon(first=QUICK)
    service.wait_for(room)
    failed, _ = gateway.called("send")
    assert service.sent[0]["idempotencyKey"] != failed["idempotencyKey"]


def test_what_openclaw_has_queued_is_not_sent_again_and_holds_up_no_other(
    home, gateway, service, main, room
):
    service.before = lambda params: params["to"] == "#one" and refuse(QUEUED)(params)
    room.promise()
    Room("#two").promise()
    home.daemon(first=QUICK)
    service.wait_for(Room("#two"))
    asked = len(gateway.called("chat.history"))
    wait_for(lambda: len(gateway.called("chat.history")) > asked + 1)
    (queued,) = [params for params in gateway.called("send") if params["to"] == "#one"]
    service.arrive(queued)
    wait_until_nothing_is_owed(main)
    assert len(gateway.called("send")) == 2


def test_a_separate_receipt_is_tried_again_if_the_channel_refuses_it(service, room):
    refuse_once(service, "Error: IRC login failed (433): Nickname already in use")
    chat_event({"type": "say", "chat": room.route, "session": room.session, "text": "⏰ Soon"})
    assert service.heard(room) == ["⏰ Soon"]


def test_the_plugin_may_hold_a_send_back_while_a_turn_begins(home, gateway, service, main, room):
    sent_before = []
    gateway.answers[GUARD_METHOD] = lambda params: (
        sent_before.append((params, service.sent[:])) or {}
    )
    main("done", room.promise())
    home.daemon()
    service.wait_for(room)
    assert sent_before == [({"session": room.session}, [])]


def test_an_alert_goes_to_a_chat(home, service, main):
    home.settings("alerts: ['openclaw:telegram:-100:topic:5']")
    home.daemon()
    main("block", main.add("Deploy"), "--reason", "No key")
    (alert,) = wait_for(lambda: service.sent)
    assert (alert["channel"], alert["to"]) == ("telegram", "-100:topic:5")
    assert "No key" in alert["message"]


def test_an_alert_whose_answer_was_lost_is_sent_again_with_the_same_key(
    home, gateway, service, main
):
    def lose_the_answer(_):
        service.after = lambda _: None
        gateway.drop()

    service.after = lose_the_answer
    home.settings("alerts: ['openclaw:telegram:42']")
    main("block", main.add("Deploy"))
    home.daemon(first=QUICK).wait_for_log("sent an alert")
    first, second = gateway.called("send")
    assert first["idempotencyKey"] == second["idempotencyKey"]
