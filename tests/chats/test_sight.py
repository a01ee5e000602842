"""An agent that works for one chat sees nothing of another's tasks."""

import json

import pytest

from agent_todo_daemon.cli.mcp.tools import Tools
from agent_todo_daemon.errors import Refused
from tests.support.chat import Room


@pytest.fixture
def main(home):
    return home.agents("main", "ops")[0]


@pytest.fixture
def secret(main):
    return Room("#secret").promise("I'll feed the walrus and get back to you.")


@pytest.fixture
def here(main, secret):
    """Run a command in a turn of another room."""
    room = Room()
    turn = room.turn()
    return lambda *arguments, status=0: room.in_turn(turn, main, *arguments, status=status)


@pytest.mark.parametrize("command", [["list"], ["list", "--json"], ["log"], ["log", "--json"]])
def test_a_listing_has_this_chats_tasks_and_those_of_no_chat(main, here, command):
    main.add("Mend the roof")
    here("add", "Count the sheep")
    out = here(*command).out
    assert [word for word in ("roof", "sheep", "walrus") if word in out] == ["roof", "sheep"]
    assert "walrus" in main(*command).out


@pytest.mark.parametrize(
    "command",
    [
        *(f"{verb} ID" for verb in ("show", "why", "report", "done", "cancel", "unblock", "start")),
        "note ID hurry",
        "edit ID --title Other",
        "move ID --to-agent ops",
        "add Mine --depends-on ID",
        "add Mine --parent-id ID",
        "status",
    ],
)
def test_a_command_that_would_reach_another_chats_task_is_refused(main, secret, here, command):
    before = main.stored
    refused = here(*command.replace("ID", secret).split(), status=1)
    assert "other chat" in refused.err
    assert "walrus" not in refused.out + refused.err
    assert main.stored == before


def test_the_task_ahead_is_not_named(main, here):
    own = here("add", "Count the sheep", "--json").json["id"]
    assert "behind" in (why := here("why", own).out)
    assert "walrus" not in why + here("run-pending").out + main.inbox


def test_two_chats_may_choose_one_key(main, here):
    other = Room("#two")
    other.in_turn(other.turn(), main, "add", "Feed the heron", "--key", "daily")
    for _ in range(2):
        assert "heron" not in here("add", "Count the sheep", "--key", "daily").out
    assert [task["title"] for task in main.stored[1:]] == ["Feed the heron", "Count the sheep"]


def test_a_task_that_has_just_ended_lends_its_chat_to_no_other(main, secret, here):
    main("done", secret)
    here("add", "Count the sheep")
    assert "sheep" in Room().command()


def test_a_session_with_no_chat_sees_no_chats_tasks(main, secret, monkeypatch):
    monkeypatch.setenv("AGENT_TODO_SESSION", "agent:main:main")
    out = main("list").out
    assert ("walrus" in out, "not shown: 1" in out) == (False, True)


def test_the_mcp_tools_keep_to_the_chat_too(main, secret, here):
    here("add", "Count the sheep")
    tools, session = Tools(str(main.path), ""), Room().session
    listed = json.dumps(tools.list_tasks(session=session))
    assert ("sheep" in listed, "walrus" in listed) == (True, False)
    for call in (
        lambda: tools.show_task(secret, session=session),
        lambda: tools.end_task(secret, "No", "cancelled", session=session),
        lambda: tools.add_task("Mine", depends_on=[secret], session=session),
    ):
        with pytest.raises(Refused, match="another chat"):
            call()
