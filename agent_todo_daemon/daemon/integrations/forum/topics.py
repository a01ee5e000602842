"""Reading a topic: who wrote a post and when, and which post caused a notification."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime

from agent_todo_daemon.core.clock import LONG_AGO
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.forum.client import ApiError, ForumClient
from agent_todo_daemon.forum.shapes import Notification, Reply, Topic, TopicDetail
from agent_todo_daemon.forum.signatures import signature_in


def topic_if_any(forum: ForumClient, topic_id: int) -> TopicDetail | None:
    try:
        return forum.topic(topic_id)
    except ApiError as error:
        if error.text != "topic not found":
            raise
        return None


def author_of(post: Reply | Topic) -> str:
    member = post.get("author") or post.get("creator")
    return str(member["name"]) if isinstance(member, dict) else "?"


def created(item: Reply | Topic | Notification) -> datetime:
    return read_time(item["created_at"]) or LONG_AGO


def is_signed(post: Reply | Topic) -> bool:
    """Tell whether a daemon posted this for a task. A name in such a post makes no task."""
    return signature_in(post["content"]) is not None


def agents_in(topic: TopicDetail) -> set[str]:
    """Return the members that a daemon has posted for in this topic."""
    return {author_of(reply) for reply in topic["replies"] if is_signed(reply)}


def citation(topic: TopicDetail, reply: Reply | None) -> str:
    return f"forum:#{topic['id']}" + (f"/reply:{reply['id']}" if reply else "")


def replies_before(topic: TopicDetail, reply: Reply | None) -> list[Reply]:
    return topic["replies"][: topic["replies"].index(reply)] if reply else []


def posts_behind(
    topic: TopicDetail, notices: list[Notification], name: str
) -> Iterator[Reply | None]:
    """Yield the reply behind each notice, newest first. None stands for the topic's own post.

    1.0.4 does not record it, so there it is the latest one by then that holds the name.
    """
    named = {notice.get("reply_id") for notice in notices}
    mention = re.compile(rf"@{re.escape(name)}(?:__|(?![\w-]))")
    suspects = [
        reply
        for reply in topic["replies"]
        if reply["id"] not in named
        and author_of(reply) != name
        and mention.search(reply["content"])
    ]
    for notice in notices:
        if reply_id := notice.get("reply_id"):
            yield next((reply for reply in topic["replies"] if reply["id"] == reply_id), None)
            continue
        noticed = created(notice)
        while suspects and created(suspects[-1]) > noticed:
            suspects.pop()
        yield suspects.pop() if suspects else None
