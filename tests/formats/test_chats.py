"""The chats' state as it was first stored still opens whole. Never change the fixture."""

import shutil
from pathlib import Path

import pytest

from agent_todo_daemon.chats.records import Route
from agent_todo_daemon.chats.sending import send_once
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.paths import default_settings
from tests.support.chat import SWITCHED_ON, ChatService, Room, chats_folder
from tests.support.gateway import StandInGateway
from tests.support.home import write

STORED = Path(__file__).with_name("chats-1")
ROOM = Room("-100", channel="telegram", thread="5")


@pytest.fixture
def chats(home):
    shutil.copytree(STORED / "chats", chats_folder())
    return Chats(default_settings())


def test_a_stored_question_is_answered_and_its_result_goes_to_its_topic(home, chats):
    with StandInGateway(home) as gateway:
        gateway.agents("main", plugins=SWITCHED_ON)
        gateway.script("It is clean.\nTASK_DONE")
        service = ChatService(gateway)
        write(home.workspace("main").tasks_file, (STORED / "tasks.json").read_bytes())
        assert "has your answer" in ROOM.answer("ff9caf2f", "the big one")
        home.daemon()
        assert service.wait_for(ROOM)[0].startswith("It is clean.")
    assert service.sent[0]["threadId"] == "5"
    for quote in ("Alice wrote:\n> Are the logs clean?", "> Bob: Only today's, please"):
        assert quote in gateway.turns[0]["message"]


def test_the_rights_the_days_count_and_the_news_are_kept(chats):
    chat = chats.chat(ROOM.route["id"])
    assert (chat.day, chat.promises, chat.news[0]["turns"]) == ("2026-12-29", 1, 5)
    assert chats.turn(f"{ROOM.route['id']}9030924150a1241e").tools == ["read", "exec"]


def test_what_was_sent_is_not_sent_again(chats):
    class NoGateway:
        def call(self, method, _):
            pytest.fail(f"{method} was called")

    send_once(NoGateway(), chats, Route(**ROOM.route), ROOM.session, "Which server?", "a question")
