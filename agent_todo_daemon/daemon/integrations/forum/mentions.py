"""Making one task of each mention. A mention is marked read only once its task is on disk."""

from __future__ import annotations

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterator

from agent_todo_daemon.actions import adding
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.forum.answers import take_answer
from agent_todo_daemon.daemon.integrations.forum.causes import cause_of
from agent_todo_daemon.daemon.integrations.forum.topics import (
    agents_in,
    author_of,
    citation,
    created,
    is_signed,
    posts_behind,
    replies_before,
    topic_if_any,
)
from agent_todo_daemon.errors import NotFound
from agent_todo_daemon.forum.client import ApiError, ForumClient
from agent_todo_daemon.forum.rules import CLOSED, MENTION
from agent_todo_daemon.forum.shapes import Notification, Reply, Topic, TopicDetail
from agent_todo_daemon.language import Phrase, one_line, shortened

log = logging.getLogger(__name__)

_KEY = "mention in "
_REPLIES_QUOTED = 10
_LONGEST_QUOTE = 2_000
_LONGEST_MENTION = 20_000


def take_mentions(forum: ForumClient, agent: Agent, only_in: int | None = None) -> None:
    """A topic that the forum fails to give holds up no other."""
    by_topic = defaultdict[int, list[Notification]](list)
    for notice in _unread(forum, agent):
        if notice["type"] == MENTION and only_in in (None, notice["topic_id"]):
            by_topic[notice["topic_id"]].append(notice)
    failure = None
    for topic_id, notices in reversed(by_topic.items()):
        try:
            if topic := topic_if_any(forum, topic_id):
                for reply in reversed(list(posts_behind(topic, notices, forum.name))):
                    take_mention(forum, agent, topic, reply)
            forum.mark_read([notice["id"] for notice in notices])
        except ApiError as error:
            failure = error
    if failure:
        raise failure


def take_mention(forum: ForumClient, agent: Agent, topic: TopicDetail, reply: Reply | None) -> None:
    """Act on the mention in this reply, or else in the topic's own post, unless that was done."""
    is_closed = topic["status"] == CLOSED
    if (reply and is_signed(reply)) or (is_closed and not any(map(is_signed, topic["replies"]))):
        return
    if not os.path.isdir(agent.workspace):
        raise NotFound("A mention waits for the workspace {path}.", path=agent.workspace)
    name, cited = one_line(agent.spec.id), citation(topic, reply)
    if reply and agent.store.read().with_key(_key(agent, topic, reply)):
        return
    cause = cause_of(forum, agent, topic, reply)
    is_by_person = not cause and author_of(reply or topic) not in agents_in(topic)
    if reply and (task := take_answer(agent, topic, reply, is_by_person)):
        log.info("%s: %s has an answer in %s", name, task.short_id, cited)
    elif not is_closed:  # Nobody can answer there, and an old forum has many unread mentions.
        task = _add_task(agent, topic, reply, cause)
        log.info("%s: has %s for a mention in %s", name, task.short_id, cited)


def is_for_a_mention(task: Task) -> bool:
    return task.key.startswith(_KEY)


def reply_asked_in(task: Task) -> int | None:
    """Return the id of the reply that the task came from. A topic's own post has none."""
    found = re.search(r"/reply:([0-9]{1,18})", task.key if is_for_a_mention(task) else task.source)
    return int(found[1]) if found else None


def _key(agent: Agent, topic: TopicDetail, reply: Reply | None) -> str:
    """The time tells this post from the one with its number in a forum that was begun anew."""
    key = f"{_KEY}{citation(topic, reply)} at {int(created(reply or topic).timestamp())}"
    return f"{key} for {agent.spec.id}" if agent.spec.is_guest else key


def _add_task(agent: Agent, topic: TopicDetail, reply: Reply | None, cause: Task | None) -> Task:
    language = agent.policy.language
    title = Phrase(
        "Answer {author} in forum topic #{topic}: {title}",
        author=shortened(author_of(reply or topic)),
        topic=topic["id"],
        title=shortened(topic["title"]),
    )
    action = Phrase(
        "Read the thread below, and deal with the post that mentions you. If it needs no answer, "
        "cancel this task. Mention a member only if you need something from them."
    )
    return adding.add(
        agent,
        title.render(language),
        task_type="forum",
        source=citation(topic, None),
        next_action=action.render(language),
        background="\n".join(_thread(topic, reply, language)),
        key=_key(agent, topic, reply),
        cause=cause,
    )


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


def _thread(topic: TopicDetail, mention: Reply | None, language: str) -> Iterator[str]:
    """Quote the topic's own post, and the replies that led up to the mention."""
    earlier = [*replies_before(topic, mention), mention] if mention else []
    yield f"#{topic['id']} {one_line(shortened(topic['title']))} [{one_line(topic['status'])}]"
    yield from _quote(topic, mention is None, language)
    if left_out := max(len(earlier) - _REPLIES_QUOTED, 0):
        yield Phrase("({count} earlier replies are left out.)", count=left_out).render(language)
    for reply in earlier[left_out:]:
        yield from _quote(reply, reply is mention, language)


def _quote(post: Reply | Topic, is_mention: bool, language: str) -> Iterator[str]:
    name, text = shortened(author_of(post)), post["content"]
    if is_mention:
        yield Phrase("{name} wrote, and mentioned you:", name=name).render(language)
    else:
        yield Phrase("{name} wrote:", name=name).render(language)
    # Indented, so that no post can pass for another member's.
    lines = shortened(text, _LONGEST_MENTION if is_mention else _LONGEST_QUOTE).splitlines()
    yield from (f"  {line}" if line else "" for line in lines)
