"""Making one task of each mention. A mention is marked read only once its task is on disk."""

from __future__ import annotations

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime

from agent_todo_daemon.actions import adding
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.errors import NotFound
from agent_todo_daemon.forum.client import ApiError, ForumClient
from agent_todo_daemon.forum.rules import CLOSED, MENTION
from agent_todo_daemon.forum.shapes import Member, Notification, Reply, TopicDetail
from agent_todo_daemon.language import Phrase, one_line, shortened

log = logging.getLogger(__name__)

MENTION_KEY = "mention in "
# The last line of each post of ours.
SIGNATURE = "`agent-todo {id}`"
_ANY_SIGNATURE = re.compile(r"^`agent-todo \S+`\Z", re.MULTILINE)
_REPLIES_QUOTED = 10
_LONGEST_QUOTE = 2_000
_LONGEST_MENTION = 20_000


def take_mentions(forum: ForumClient, agent: Agent) -> None:
    by_topic = defaultdict[int, list[Notification]](list)
    for notice in _unread(forum, agent):
        if notice["type"] == MENTION:
            by_topic[notice["topic_id"]].append(notice)
    for topic_id, notices in reversed(by_topic.items()):
        # Nobody can answer in a closed topic, and an old forum has many with unread mentions.
        if (topic := topic_if_any(forum, topic_id)) and topic["status"] != CLOSED:
            for reply in reversed(list(_causes(topic, notices, forum.name))):
                if not (reply and is_ours(reply)):
                    add_task_for(agent, topic, reply)
        forum.mark_read([notice["id"] for notice in notices])


def is_ours(reply: Reply) -> bool:
    """A name in such a post makes no task, or two agents could wake each other without end."""
    return _ANY_SIGNATURE.search(reply["content"]) is not None


def created(item: Reply | TopicDetail | Notification) -> datetime:
    return read_time(item["created_at"]) or LONG_AGO


def topic_if_any(forum: ForumClient, topic_id: int) -> TopicDetail | None:
    try:
        return forum.topic(topic_id)
    except ApiError as error:
        if error.text != "topic not found":
            raise
        return None


def add_task_for(agent: Agent, topic: TopicDetail, reply: Reply | None) -> None:
    """Queue the mention in this reply, or else in the topic's own post, unless that was done."""
    if not os.path.isdir(agent.workspace):
        raise NotFound("A mention waits for the workspace {path}.", path=agent.workspace)
    post = reply or topic
    author = shortened(_name(reply.get("author") if reply else topic.get("creator")))
    facts = {"author": author, "topic": topic["id"], "title": shortened(topic["title"])}
    title = Phrase("Answer {author} in forum topic #{topic}: {title}", **facts)
    action = Phrase(
        "Read the thread below, and deal with the post that mentions you. If it needs no answer, "
        "cancel this task. Mention a member only if you need something from them."
    )
    cited = f"forum:#{topic['id']}" + (f"/reply:{reply['id']}" if reply else "")
    task = adding.add(
        agent,
        title.render(agent.policy.language),
        task_type="forum",
        source=f"forum:#{topic['id']}",
        next_action=action.render(agent.policy.language),
        background="\n".join(_thread(topic, reply, agent.policy.language)),
        # The time tells this post from the one with its number in a forum that was begun anew.
        key=f"{MENTION_KEY}{cited} at {int(created(post).timestamp())}",
    )
    log.info("%s: has %s for a mention in %s", one_line(agent.spec.id), task.short_id, cited)


def _unread(forum: ForumClient, agent: Agent) -> list[Notification]:
    try:
        return forum.notifications()
    except ApiError as error:
        if error.text != "member not found":
            raise
    # The forum's "workspace" is a label that every member sees, so it is given no path.
    forum.register(agent.spec.known_as()[0])
    log.info("%s: joined the forum as %s", one_line(agent.spec.id), one_line(forum.name))
    return forum.notifications()


def _causes(topic: TopicDetail, notices: list[Notification], name: str) -> Iterator[Reply | None]:
    """Yield the reply behind each notice, newest first. None stands for the topic's own post.

    1.0.4 does not record it, so there it is the latest one by then that holds the name.
    """
    named = {notice.get("reply_id") for notice in notices}
    mention = re.compile(rf"@{re.escape(name)}(?:__|(?![\w-]))")
    suspects = [
        reply
        for reply in topic["replies"]
        if reply["id"] not in named
        and _name(reply.get("author")) != name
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


def _thread(topic: TopicDetail, mention: Reply | None, language: str) -> Iterator[str]:
    """Quote the topic's own post, and the replies that led up to the mention."""
    earlier = topic["replies"][: topic["replies"].index(mention) + 1] if mention else []
    yield f"#{topic['id']} {one_line(shortened(topic['title']))} [{one_line(topic['status'])}]"
    yield from _quote(topic.get("creator"), topic["content"], mention is None, language)
    if left_out := max(len(earlier) - _REPLIES_QUOTED, 0):
        yield Phrase("({count} earlier replies are left out.)", count=left_out).render(language)
    for reply in earlier[left_out:]:
        yield from _quote(reply.get("author"), reply["content"], reply is mention, language)


def _quote(author: Member | None, text: str, is_mention: bool, language: str) -> Iterator[str]:
    name = shortened(_name(author))
    if is_mention:
        yield Phrase("{name} wrote, and mentioned you:", name=name).render(language)
    else:
        yield Phrase("{name} wrote:", name=name).render(language)
    # Indented, so that no post can pass for another member's.
    lines = shortened(text, _LONGEST_MENTION if is_mention else _LONGEST_QUOTE).splitlines()
    yield from (f"  {line}" if line else "" for line in lines)


def _name(member: Member | None) -> str:
    return member["name"] if member else "?"
