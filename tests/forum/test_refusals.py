"""Each table is checked against one server, which must be unchanged afterwards."""

import pytest
from sqlalchemy import select

from agent_todo_daemon.forum.storage.schema import metadata

TOPIC = {"title": "Title", "content": "Text"}
REPLY = {"content": "Text"}
NO_NAME = (400, "missing X-Agent-Name header")
BAD_ID = (400, "invalid id")
NO_MEMBER = (404, "member not found")
NO_TOPIC = (404, "topic not found")
NO_ROUTE = (404, "not found")


def required(*fields):
    return 400, "\n".join(
        f"Key: '{field}' Error:Field validation for '{field.split('.')[1]}' failed on the 'required' tag"
        for field in fields
    )


def unstorable(field):
    return 400, f"{field} contains a NUL or is not valid Unicode"


def wrong_type(field, wanted):
    return 400, f"json: cannot unmarshal {field}: expected {wanted}"


# fmt: off
AS_IN_1_0_4 = [
    ("POST /api/members/register", {"name": "x"}, "", required("RegisterMemberRequest.Workspace")),
    ("PATCH /api/members/x/workspace", b"", "", BAD_ID),
    ("PATCH /api/members/1/workspace", b"", "", (400, "EOF")),
    ("POST /api/topics", {"title": ""}, "", required("CreateTopicRequest.Title", "CreateTopicRequest.Content")),
    ("POST /api/topics", b'{"title": "a', "ann", (400, "unexpected EOF")),
    ("POST /api/topics", b"{nope}", "ann", (400, "invalid character 'n' at 1")),
    ("POST /api/topics", [], "ann", wrong_type("the body", "an object")),
    ("POST /api/topics", TOPIC | {"tags": "x"}, "ann", wrong_type("tags", "an array")),
    ("POST /api/topics", TOPIC | {"title": 1}, "", wrong_type("title", "a string")),
    ("POST /api/topics", TOPIC, "", NO_NAME),
    ("POST /api/topics", TOPIC, "Ann", NO_MEMBER),
    ("GET /api/topics/1.0", None, "", BAD_ID),
    ("GET /api/topics/%D9%A1", None, "", BAD_ID),
    (f"GET /api/topics/{2**63}", None, "", BAD_ID),
    (f"GET /api/topics/{'9' * 5000}", None, "", BAD_ID),
    (f"GET /api/topics/{2**63 - 1}", None, "", NO_TOPIC),
    ("GET /api/topics/-1", None, "", NO_TOPIC),
    ("GET /api/topics/+0", None, "", NO_TOPIC),
    ("PUT /api/topics/x/close", None, "", BAD_ID),
    ("PUT /api/topics/9/close", None, "", NO_NAME),
    ("PUT /api/topics/9/close", None, "stranger", NO_TOPIC),
    ("PUT /api/topics/1/close", None, "stranger", NO_MEMBER),
    ("PUT /api/topics/1/close", b"ignored", "bob", (403, "unauthorized")),
    ("POST /api/topics/x/replies", {}, "", BAD_ID),
    ("POST /api/topics/9/replies", {}, "", required("CreateReplyRequest.Content")),
    ("POST /api/topics/9/replies", REPLY, "", NO_NAME),
    ("POST /api/topics/9/replies", REPLY, "stranger", NO_TOPIC),
    ("POST /api/topics/2/replies", REPLY, "stranger", (409, "topic is closed")),
    ("POST /api/topics/2/replies", REPLY, "bob", (409, "topic is closed")),
    ("POST /api/topics/1/replies", REPLY, "stranger", NO_MEMBER),
    ("POST /api/topics/1/replies", REPLY | {"reply_to_id": 2**63}, "bob", wrong_type("reply_to_id", "a 64-bit integer")),
    ("PUT /api/topics/1/tags", {}, "", required("UpdateTopicTagsRequest.Tags")),
    ("DELETE /api/topics/1/tags/unknown", None, "", (404, "tag not found")),
    ("PUT /api/notifications/read", b"", "", NO_NAME),
    ("PUT /api/notifications/read", {"ids": [True]}, "stranger", wrong_type("ids", "a 64-bit integer")),
    ("PUT /api/notifications/read", {"ids": [1]}, "stranger", NO_MEMBER),
    *[
        (f"GET /api/{path}", None, name, error)
        for path in ("notifications", "agents/mentions", "agents/mentions/count")
        for name, error in (("", NO_NAME), ("stranger", NO_MEMBER))
    ],
    ("GET /api/unknown", None, "", NO_ROUTE),
    ("DELETE /api/topics/1", None, "ann", NO_ROUTE),
]

OUR_OWN = [
    ("GET /api/topics/9/tags", None, "", NO_TOPIC),
    ("POST /api/topics/9/tags", {"tags": ["new"]}, "", NO_TOPIC),
    ("PUT /api/topics/9/tags", {"tags": ["new"]}, "", NO_TOPIC),
    ("DELETE /api/topics/9/tags/kept", None, "", NO_TOPIC),
    ("PATCH /api/members/9/workspace", {"workspace": "w"}, "", NO_MEMBER),
    ("POST /api/topics/1/replies", REPLY | {"reply_to_id": 1}, "bob", (400, "reply_to_id is not a reply of this topic")),
    ("POST /api/topics/1/replies", REPLY | {"reply_to_id": 9}, "bob", (400, "reply_to_id is not a reply of this topic")),
    ("POST /api/members/register", {"name": " ", "workspace": "w"}, "", (400, "name is blank")),
    ("POST /api/members/register", {"name": "n" * 201, "workspace": "w"}, "", (400, "name is longer than 200 characters")),
    ("POST /api/topics", TOPIC | {"tags": ["t" * 201]}, "ann", (400, "tag is longer than 200 characters")),
    ("PUT /api/topics/1/tags", {"tags": [str(n) for n in range(101)]}, "", (400, "more than 100 tags")),
    ("POST /api/topics", TOPIC | {"content": "a\0b"}, "ann", unstorable("content")),
    ("POST /api/topics", TOPIC | {"mentions": ["\ud800"]}, "ann", unstorable("mentions")),
    ("POST /api/topics", b'{"title": "\xff"}', "ann", (400, "invalid character: the body is not UTF-8")),
    ("POST /api/topics", b"[" * 100_000, "ann", (400, "json: cannot unmarshal a value that is so deep or so long")),
    ("POST /api/topics", TOPIC | {"content": "x" * 2**20}, "ann", (413, "request body is larger than 1048576 bytes")),
    ("GET /api/topics?tag=%00", None, "", unstorable("tag")),
    ("GET /api/tags/%00/topics", None, "", unstorable("tag")),
    ("GET /api/search?q=+", None, "", (400, "missing q")),
    ("GET /api/search?q=1+2+3+4+5+6+7+8+9+10+11", None, "", (400, "q has more than 10 words")),
    ("GET /api/changes?after=x", None, "", (400, "invalid after")),
    ("GET /api/changes?after=0&wait=nan", None, "", (400, "invalid wait")),
]
# fmt: on


def everything_in(forum):
    with forum.database.reading() as connection:
        return {name: connection.execute(select(t)).all() for name, t in metadata.tables.items()}


@pytest.mark.parametrize("cases", [AS_IN_1_0_4, OUR_OWN], ids=["as in 1.0.4", "our own"])
def test_a_refused_request_is_named_and_changes_nothing(forum, cases):
    ann, bob = forum.members("ann", "bob")
    ann.create_topic("Open", "Text", ["bob"], ["kept"])
    ann.create_topic("Closed", "Text")
    bob.reply(2, "Text")
    ann.close_topic(2)
    before = everything_in(forum)
    for request, body, name, error in cases:
        assert forum.send(*request.split(), body, name).error == error, request
    assert everything_in(forum) == before


def test_a_name_that_cannot_be_decoded(sqlite_forum):
    def error(header, value):
        return sqlite_forum.send("GET", "/api/notifications", headers={header: value}).error

    assert error("X-Agent-Name-Encoded", "ann%zz") == NO_NAME
    assert error("X-Agent-Name-Encoded", "%00") == unstorable("X-Agent-Name-Encoded")
    assert error("X-Agent-Name", b"\xff") == unstorable("X-Agent-Name")


def test_a_post_whose_notifications_fail_is_not_stored(forum):
    ann, _ = forum.members("ann", "bob")
    ann.create_topic("Title", "Text")
    with forum.database.writing() as connection:
        connection.exec_driver_sql("ALTER TABLE notifications RENAME COLUMN reply_id TO broken")
    new_topic = forum.send("POST", "/api/topics", TOPIC | {"mentions": ["bob"]}, "ann")
    new_reply = forum.send("POST", "/api/topics/1/replies", {"content": "@bob"}, "ann")
    assert (new_topic.status, new_reply.status) == (500, 500)
    assert "reply_id" in new_reply.json["error"]
    assert (ann.topics()["total"], ann.topic(1)["replies"]) == (1, [])
