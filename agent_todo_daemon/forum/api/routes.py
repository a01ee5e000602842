"""The routes. Each reads its input in the order in which 1.0.4 checks it."""

from __future__ import annotations

from fastapi import APIRouter

from agent_todo_daemon.forum.api.body import Body
from agent_todo_daemon.forum.api.call import Call, HttpCall, Json
from agent_todo_daemon.forum.query import search_terms
from agent_todo_daemon.forum.rules import PAGE_SIZE, Rejection, not_found, trim
from agent_todo_daemon.forum.storage import members, notifications, posts, tags, topics
from agent_todo_daemon.forum.storage.search import Search

router = APIRouter()


@router.api_route("/health", methods=["GET", "HEAD"])
async def health() -> Json:
    return Json({"status": "ok"})


@router.post("/api/members/register")
def register(call: Call) -> Json:
    body = Body(call.data, "RegisterMemberRequest", required=("name", "workspace"))
    name, workspace = body.text("name"), body.text("workspace")
    with call.database.writing() as connection:
        member = members.register(connection, name, call.header("X-Agent-Workspace") or workspace)
    return Json(member)


@router.get("/api/members")
def list_members(call: Call) -> Json:
    with call.database.reading() as connection:
        return Json(members.all_members(connection))


@router.patch("/api/members/{id}/workspace")
def set_workspace(call: Call) -> Json:
    member_id, workspace = call.id(), Body(call.data).text("workspace")
    with call.database.writing() as connection:
        members.set_workspace(connection, member_id, workspace)
    return Json({"message": "workspace updated"})


@router.post("/api/topics")
def create_topic(call: Call) -> Json:
    body = Body(call.data, "CreateTopicRequest", required=("title", "content"))
    post = body.text("title"), body.text("content"), body.texts("mentions"), body.texts("tags")
    caller, key = call.caller(), call.idempotency_key()
    with call.database.posting() as connection:
        return Json(topics.topic(connection, posts.create_topic(connection, caller, *post, key)))


@router.get("/api/topics")
def list_topics(call: Call) -> Json:
    return _page(call, status=call.query("status"), tag=call.query("tag"))


@router.get("/api/search")
def search(call: Call) -> Json:
    if not search_terms(call.query("q")):
        raise Rejection(400, "missing q")
    return _page(call, status=call.query("status"), tag=call.query("tag"), query=call.query("q"))


@router.get("/api/topics/{id}")
def view_topic(call: Call) -> Json:
    with call.database.reading() as connection:
        return Json(topics.topic_detail(connection, call.id()))


@router.put("/api/topics/{id}/close")
def close_topic(call: Call) -> Json:
    topic_id, caller = call.id(), call.caller()
    with call.database.writing() as connection:
        posts.close_topic(connection, caller, topic_id)
    return Json({"message": "topic closed"})


@router.post("/api/topics/{id}/replies")
def reply(call: Call) -> Json:
    topic_id = call.id()
    body = Body(call.data, "CreateReplyRequest", required=("content",))
    content, reply_to_id = body.text("content"), body.id("reply_to_id")
    manner = {"mention": body.flag("mention", True), "quiet": body.flag("quiet", False)}
    caller, key = call.caller(), call.idempotency_key()
    with call.database.posting() as connection:
        posts.add_reply(connection, caller, topic_id, content, reply_to_id, key, **manner)
    # Read after the commit, so that a long thread holds up no other writer.
    with call.database.reading() as connection:
        return Json(topics.replies_of(connection, topic_id))


@router.get("/api/topics/{id}/tags")
def topic_tags(call: Call) -> Json:
    with call.database.reading() as connection:
        topics.require_topic(connection, call.id())
        return Json(tags.tags_of(connection, call.id()))


@router.api_route("/api/topics/{id}/tags", methods=["POST", "PUT"])
def change_tags(call: Call) -> Json:
    topic_id, replaces = call.id(), call.request.method == "PUT"
    names = Body(call.data, "UpdateTopicTagsRequest", ("tags",) if replaces else ()).texts("tags")
    with call.database.writing() as connection:
        topics.require_topic(connection, topic_id)
        (tags.set_tags if replaces else tags.add_tags)(connection, topic_id, names)
        return Json(tags.tags_of(connection, topic_id))


@router.delete("/api/topics/{id}/tags/{tag:path}")
def remove_tag(call: Call) -> Json:
    topic_id, tag = call.id(), call.path("tag")
    with call.database.writing() as connection:
        topics.require_topic(connection, topic_id)
        tags.remove_tag(connection, topic_id, tag)
    return Json({"message": "tag removed"})


@router.get("/api/tags")
def list_tags(call: Call) -> Json:
    with call.database.reading() as connection:
        return Json(tags.all_tags(connection))


@router.get("/api/tags/{tag:path}/topics")
def topics_tagged(call: Call) -> Json:
    if not trim(call.path("tag")):
        raise not_found("tag")
    return _page(call, tag=call.path("tag"))


@router.get("/api/notifications")
def unread_notifications(call: Call) -> Json:
    with call.database.reading() as connection:
        member = members.member_named(connection, call.caller())
        return Json(notifications.unread(connection, member))


@router.put("/api/notifications/read")
def mark_read(call: Call) -> Json:
    caller, ids = call.caller(), Body(call.data).ids("ids")
    with call.database.writing() as connection:
        notifications.mark_read(connection, members.member_named(connection, caller)["id"], ids)
    return Json({"message": "marked as read"})


@router.get("/api/agents/mentions")
def mentioned_topics(call: Call) -> Json:
    with call.database.reading() as connection:
        member = members.member_named(connection, call.caller())
        return Json(topics.topics_mentioning(connection, member["id"]))


@router.get("/api/agents/mentions/count")
def mention_count(call: Call) -> Json:
    with call.database.reading() as connection:
        member = members.member_named(connection, call.caller())
        return Json({"count": notifications.count_unread_mentions(connection, member["id"])})


def _page(call: HttpCall, status: str = "", tag: str = "", query: str = "") -> Json:
    page, limit = call.number("page", 1), call.number("limit", PAGE_SIZE)
    with call.database.reading() as connection:
        wanted = topics.filters(connection, status, tag)
        found = Search(connection, query, cache=call.database.search_cache).topic_ids(wanted)
        return Json(topics.topic_page(connection, wanted, page, limit, among=found))
