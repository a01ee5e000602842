"""`/todo`, and answering by a reply."""

import json

import pytest

from tests.support.chat import Room


@pytest.fixture
def main(home):
    return home.agents("main", "ops")[0]


@pytest.fixture
def room(main):
    return Room()


@pytest.fixture
def question(main, room):
    task = room.promise()
    main("block", task, "--reason", "Which server?")
    return task


def test_a_chat_sees_and_changes_only_its_own_tasks(main, room, question):
    other, owners = Room("#two"), main.add("The owner's own")
    assert other.command() == "This chat has no open tasks."
    theirs = other.promise("I'll restart the shop.")
    assert room.command().splitlines() == [
        f"- {question} I'll check the logs and get back to you. (needs an answer: Which server?)"
    ]
    for task in (theirs, owners):
        assert "has no task" in room.command(f"cancel {task}")
        assert "has no task" in room.command(f"answer {task} go")
    assert other.answer(question, "the big one") == ""
    assert [task["status"] for task in main.stored] == ["blocked", "pending", "pending"]


def test_an_answer_frees_the_task_and_is_kept_whole(main, room, question):
    assert "has your answer" in room.command(f"ANSWER {question}  the big one,\n--not the small")
    task = main.show(question)
    assert (task["status"], task["history"][-1]["note"]) == (
        "pending",
        "the big one,\n--not the small",
    )
    assert "as a note" in room.command(f"answer {question} and hurry")


def test_a_reply_answers_only_a_question_and_only_from_the_person_asked(main, room, question):
    assert room.answer(question, "rm -rf", sender="bob") == ""
    assert "has your answer" in room.answer(question, "the big one")
    assert room.answer(question, "thanks") == ""


def test_another_sender_may_answer_unless_senders_have_different_tools(home, main, room, question):
    assert "has your answer" in room.command(f"answer {question} go", sender="bob")
    main("block", question, "--reason", "Sure?")
    rules = {"irc": {"groups": {"#one": {"toolsBySender": {"name:bob": {"deny": ["exec"]}}}}}}
    home.openclaw(json.dumps(json.loads(home.openclaw_file.read_text()) | {"channels": rules}))
    assert "Only Alice can answer" in room.command(f"answer {question} go", sender="bob")
    assert main.status_of(question) == "blocked"


def test_a_hand_off_is_listed_once_and_cancelled_on_both_sides(home, main, room):
    dispatch = ("dispatch", "Review it", "--to-agent", "ops", "--json")
    task = room.in_turn(room.turn(), main, *dispatch).json["id"]
    assert room.command().count("Review it") == 1
    assert "is cancelled" in room.command(f"cancel {task[:4]}")
    assert (main.status_of(task), home.workspace("ops").status_of(task)) == ("cancelled",) * 2
    assert "over already" in room.command(f"cancel {task}")


@pytest.mark.parametrize("text", ["help", "cancel", "answer abcd", "--workspace /"])
def test_anything_else_gets_the_usage(room, text):
    assert room.command(text).startswith("/todo lists")


def test_thanks_for_an_earlier_occurrence_answer_no_later_question(main, room):
    first = room.promise("I'll send you a summary every Friday at 5pm.")
    main("done", first, "--note", "A quiet week.")
    second = main.show(first)["next_id"][:8]
    main("block", second, "--reason", "Delete the old ones?")
    assert room.answer(first, "Yes, thanks!") == ""
    assert "has your answer" in room.answer(second, "No.")


def test_a_moved_task_is_still_listed_with_its_time(main, room):
    main("move", room.promise("I'll check the logs in 10 minutes."), "--to-agent", "ops")
    assert "(at " in room.command()
