"""The outbox's channel for what tasks tell their forum topics."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from datetime import datetime
from http import HTTPStatus

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO
from agent_todo_daemon.core.deliveries import forum_topic
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.forum.mentions import (
    is_for_a_mention,
    reply_asked_in,
    take_mention,
    take_mentions,
)
from agent_todo_daemon.daemon.integrations.forum.posts import Post, owed_posts
from agent_todo_daemon.daemon.integrations.forum.topics import (
    author_of,
    created,
    is_signed,
    topic_if_any,
)
from agent_todo_daemon.daemon.outbox import Delivery, Outcome, Rejected, Retry, Sent, Source
from agent_todo_daemon.digests import digest
from agent_todo_daemon.forum.client import ApiError, ForumClient
from agent_todo_daemon.forum.mentions import mentioned_names
from agent_todo_daemon.forum.shapes import Reply, TopicDetail
from agent_todo_daemon.forum.signatures import STARTED, signature_in
from agent_todo_daemon.language import Phrase

_ADDRESSEES = re.compile(r"\A(?:@\S+ )+")
_TOO_LONG_FOR_CHANCE = 40  # A shorter result may be part of a reply that says something else.
_REFUSED_FOR_GOOD = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.CONFLICT,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


class ForumChannel:
    """Posts as the task's agent. A post is signed, and so is found again after a crash.

    `gets_mentions` tells whether an agent's mentions are its own, and not a namesake's.
    """

    name = "forum"
    longest_retry = 60.0

    def __init__(self, forum: ForumClient, gets_mentions: Callable[[Agent], bool]) -> None:
        self._forum = forum
        self._gets_mentions = gets_mentions

    def pending(self, source: Source) -> list[Delivery[Post]]:
        posts = owed_posts(source.queue, source.agent.policy.language) if source.queue else ()
        return [
            Delivery(
                f"{post.task.id} {post.notice or digest(post.text)}",
                f"the {'news' if post.notice else 'result'} of {post.task.short_id} "
                f"to {post.task.source}",
                post,
            )
            for post in posts
        ]

    def send(self, source: Source, deliveries: list[Delivery[Post]]) -> Iterator[Outcome]:
        for delivery in deliveries:
            task = delivery.payload.task
            spec = source.sender_of(task) if task.delegated_to else source.agent.owner_of(task)
            try:
                yield self._send(source.agent.open(spec), delivery.payload)
            except ApiError as error:
                is_final = error.status in _REFUSED_FOR_GOOD
                yield Rejected(Phrase("{text}", text=error.text)) if is_final else Retry(error)

    def acknowledge(
        self,
        source: Source,
        queue: Queue,
        delivery: Delivery[Post],
        outcome: Sent | Rejected,
        now: datetime,
    ) -> None:
        """If the forum will never take a result, the task's history says why."""
        post = delivery.payload
        if not (task := queue.lookup(post.task.id)):
            return
        if post.notice:
            task.notices_owed = [notice for notice in task.notices_owed if notice != post.notice]
        elif task.post_owed and task.result == post.task.result:  # Else it was done anew.
            task.post_owed = False
            if isinstance(outcome, Rejected):
                reason = outcome.reason.render(source.agent.policy.language)
                queue.record(task, "not posted", now, reason)
            else:
                queue.record(task, "posted", now)

    def _send(self, agent: Agent, post: Post) -> Outcome:
        """On 1.0.4 a reply marks its author's mentions as read, so they are taken on both sides."""
        if not post.text:
            return Sent(is_needless=True)
        forum, gets_mentions = (
            self._forum.acting_as(agent.spec.forum_name()),
            self._gets_mentions(agent),
        )
        topic_id = int(forum_topic(post.task.source) or 0)
        if gets_mentions:
            take_mentions(forum, agent, only_in=topic_id)
        if not (topic := topic_if_any(forum, topic_id)):
            return Rejected(Phrase("topic not found"))
        own = [reply for reply in topic["replies"] if author_of(reply) == forum.name]
        if not any(_is_this(reply, post) for reply in own):
            if not post.notice and _has_said_it(own, post.task):
                return Rejected(Phrase("the agent replied there itself"))
            topic["replies"] = _reply(forum, topic, post, agent.policy.language)
        for reply in topic["replies"] if gets_mentions else ():
            is_news = _is_since(reply, post.task.updated_at) and author_of(reply) != forum.name
            if is_news and forum.name in mentioned_names(reply["content"]):
                take_mention(forum, agent, topic, reply)
        return Sent()


def _reply(forum: ForumClient, topic: TopicDetail, post: Post, language: str) -> list[Reply]:
    asked_in = reply_asked_in(post.task)
    text = f"{_opening(topic, post, language)}{post.text}\n\n{post.signature}"
    return forum.reply(
        topic["id"],
        text,
        reply_to_id=asked_in if any(r["id"] == asked_in for r in topic["replies"]) else None,
        key=f"agent-todo {post.task.id} {digest(text)}",
        mention=False,
        quiet=post.signature.kind == STARTED,
    )


def _opening(topic: TopicDetail, post: Post, language: str) -> str:
    """The API cannot link a reply to the topic's own post. Say so, if others have posted since."""
    is_to_topic = is_for_a_mention(post.task) and not reply_asked_in(post.task)
    if not is_to_topic or all(map(is_signed, topic["replies"])):
        return ""
    opening = Phrase("In reply to the opening post, by {name}:", name=author_of(topic))
    return f"{opening.render(language)}\n\n"


def _is_this(reply: Reply, post: Post) -> bool:
    """A task that was reopened has a second result under the same signature."""
    is_same = post.notice or f" {_words(reply['content'])}".endswith(
        f" {_words(post.text)} {post.signature}"
    )
    return bool(is_same) and signature_in(reply["content"]) == post.signature


def _has_said_it(own: list[Reply], task: Task) -> bool:
    """Tell whether the agent has posted its result itself. With none, any reply stands for it."""
    result = _ADDRESSEES.sub("", _words(task.result))
    began = (task.claimed_at if result else task.started_at) or task.claimed_at or task.created_at
    said = [_words(r["content"]) for r in own if _is_since(r, began) and not is_signed(r)]
    if task.delegated_to:
        return False
    if len(result) >= _TOO_LONG_FOR_CHANCE or not result:
        return any(result in text for text in said)
    return any(result == _ADDRESSEES.sub("", text) for text in said)


def _words(text: str) -> str:
    """Earlier releases put U+200B after each @."""
    return " ".join(text.replace("\u200b", "").split())


def _is_since(reply: Reply, moment: datetime | None) -> bool:
    return created(reply) >= (moment or LONG_AGO)
