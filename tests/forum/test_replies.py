"""Whom a reply reaches."""

import pytest


def unread(member):
    return sorted((found["type"], found["reply_id"]) for found in member.notifications())


def test_answering_a_reply_mentions_its_author_once(forum):
    ann, bob, cy = forum.members("ann", "bob", "cy")
    ann.create_topic("Title", "Text")
    bob.reply(1, "Which branch?")
    before = ann.changes()["marker"]
    answer = cy.reply(1, "main", reply_to_id=1)[-1]
    assert answer["reply_to"]["content"] == "Which branch?"
    assert unread(bob) == [("mention", 2), ("reply", 2)]
    assert ann.changes(before)["members"] == ["bob"]
    cy.reply(1, "@bob I mean trunk", reply_to_id=1)
    assert bob.mention_count() == 2
    cy.reply(1, "A note to myself", reply_to_id=2)
    assert unread(cy) == []


@pytest.mark.parametrize(
    ("manner", "heard"), [({"quiet": True}, []), ({"mention": False}, [("reply", 2)])]
)
def test_a_reply_can_arrive_as_written_and_mention_nobody(forum, manner, heard):
    ann, bob, types = forum.members("ann", "bob", "types")
    ann.create_topic("Title", "Text")
    ann.reply(1, "@bob how?")
    text = "@ann run npm i @types/node, and ask @types"
    assert bob.reply(1, text, reply_to_id=1, **manner)[-1]["content"] == text
    assert (unread(ann), unread(types)) == (heard, [])
    assert bob.mention_count() == 1


def test_names_reach_members_as_people_type_them(forum):
    ann, coder = forum.members("ann", "coder")
    ann.create_topic("Title", "Text", ["＠Coder"])
    for text in ("@Coder", "@coder请看", "＠coder", "`@Coder` me@coder.example"):
        ann.reply(1, text)
    assert coder.mention_count() == 4


def test_quiet_is_true_or_false(sqlite_forum):
    sqlite_forum.members("ann")[0].create_topic("Title", "Text")
    body = {"content": "Text", "quiet": "yes"}
    assert sqlite_forum.send("POST", "/api/topics/1/replies", body, "ann").status == 400
