"""Posting a finished task's result to its topic, once."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from datetime import datetime
from http import HTTPStatus

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO
from agent_todo_daemon.core.deliveries import forum_topic
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.forum.mentions import (
    MENTION_KEY,
    SIGNATURE,
    add_task_for,
    created,
    is_ours,
    topic_if_any,
)
from agent_todo_daemon.daemon.outbox import Delivery, Outcome, Rejected, Retry, Sent, Source
from agent_todo_daemon.forum.client import ApiError, ForumClient
from agent_todo_daemon.forum.mentions import mentioned_names
from agent_todo_daemon.forum.shapes import Reply
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.workspace.encoding import to_bytes

_REFUSED_FOR_GOOD = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.CONFLICT,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


class ForumChannel:
    """The outbox's channel for results. A post is signed with its task's id, and so found again."""

    name = "forum"
    longest_retry = 60.0

    def __init__(self, forum: ForumClient, take_mentions: Callable[[Agent], None]) -> None:
        self._forum = forum
        self._take_mentions = take_mentions

    def pending(self, source: Source) -> list[Delivery[Task]]:
        tasks = [task for task in source.queue.tasks if task.post_owed] if source.queue else []
        return [Delivery(t.id, f"the result of {t.short_id} to {t.source}", t) for t in tasks]

    def send(self, source: Source, deliveries: list[Delivery[Task]]) -> Iterator[Outcome]:
        agent = source.agent
        self._take_mentions(agent)  # On 1.0.4, a reply marks its author's mentions as read.
        forum = self._forum.acting_as(agent.spec.forum_name())
        for delivery in deliveries:
            try:
                yield _post(forum, agent, delivery.payload)
            except ApiError as error:
                is_final = error.status in _REFUSED_FOR_GOOD
                yield Rejected(Phrase("{text}", text=error.text)) if is_final else Retry(error)

    def acknowledge(
        self,
        source: Source,
        queue: Queue,
        delivery: Delivery[Task],
        outcome: Sent | Rejected,
        now: datetime,
    ) -> None:
        """If the forum will never take it, the task's history says why."""
        if (task := queue.lookup(delivery.key)) and task.post_owed:
            task.post_owed = False
            if isinstance(outcome, Rejected):
                reason = outcome.reason.render(source.agent.policy.language)
                queue.record(task, "not posted", now, reason)
            else:
                queue.record(task, "posted", now)


def _post(forum: ForumClient, agent: Agent, task: Task) -> Outcome:
    topic = topic_if_any(forum, int(forum_topic(task.source) or 0))
    if not topic:
        return Rejected(Phrase("topic not found"))
    signature = SIGNATURE.format(id=task.short_id)
    own = [reply for reply in topic["replies"] if _is_by(reply, forum.name)]
    if not any(reply["content"].endswith(signature) for reply in own):
        began = task.started_at or task.last_attempt_at or task.created_at
        recent = [r["content"].strip() for r in own if _is_since(r, began) and not is_ours(r)]
        if task.result.strip() in recent or (recent and not task.result.strip()):
            return Rejected(Phrase("the agent replied there itself"))
        text = _text(task, agent.policy.language) + signature
        key = f"agent-todo {task.id}"
        topic["replies"] = forum.reply(topic["id"], text, key=key, mention=False)
    # On 1.0.4, our post has marked as read any mention that came just before it.
    for reply in topic["replies"]:
        is_news = _is_since(reply, task.completed_at) and not _is_by(reply, forum.name)
        if is_news and forum.name in mentioned_names(reply["content"]) and not is_ours(reply):
            add_task_for(agent, topic, reply)
    return Sent()


def _text(task: Task, language: str) -> str:
    headline = Phrase("✅ Finished: {title}", title=task.title).render(language)
    is_answer = task.key.startswith(MENTION_KEY) and task.result
    parts = [task.result] if is_answer else [headline, task.result]
    text = "".join(f"{part}\n\n" for part in parts if part)
    return to_bytes(text).decode().replace("\0", "\ufffd")


def _is_by(reply: Reply, name: str) -> bool:
    return "author" in reply and reply["author"]["name"] == name


def _is_since(reply: Reply, moment: datetime | None) -> bool:
    return created(reply) >= (moment or LONG_AGO).replace(microsecond=0)
