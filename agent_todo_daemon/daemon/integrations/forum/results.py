"""Posting a finished task's result to its topic, once."""

from __future__ import annotations

import logging
import math
import re
from http import HTTPStatus

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.report import forum_topic
from agent_todo_daemon.core.task import Task, epoch_seconds
from agent_todo_daemon.daemon.integrations.forum.mentions import (
    MENTION_KEY,
    add_task_for,
    topic_if_any,
)
from agent_todo_daemon.forum.client import ApiError, ForumClient
from agent_todo_daemon.forum.mentions import defuse_mentions, mentioned_names
from agent_todo_daemon.forum.shapes import Reply, TopicDetail
from agent_todo_daemon.language import Phrase, one_line
from agent_todo_daemon.workspace.encoding import to_bytes

log = logging.getLogger(__name__)

Span = tuple[float, float]

# The last line of each post of ours. It tells them from the agent's own, and from each other.
_SIGNATURE = "`agent-todo {id}`"
_ANY_SIGNATURE = re.compile(r"^`agent-todo \S+`\Z", re.MULTILINE)
_REFUSED_FOR_GOOD = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.CONFLICT,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


def time_on(task: Task, queue: Queue) -> Span:
    """Return the time in which a reply by the agent stands in for this task's result.

    It ends when another task for that topic starts, whose replies are then its own.
    """
    if task.delegated_to:
        return math.inf, math.inf
    began = epoch_seconds(task.started_at or task.last_attempt_at or task.created_at)
    topic = forum_topic(task.source)
    starts = (epoch_seconds(t.started_at) for t in queue.tasks if forum_topic(t.source) == topic)
    return began, min((start for start in starts if start > began), default=math.inf)


def post_result(forum: ForumClient, agent: Agent, task: Task, span: Span) -> None:
    """If the forum will never take it, the task's history says why, and keeps the result."""
    topic = topic_if_any(forum, int(forum_topic(task.source) or 0))
    obstacle = _post(forum, agent, task, span, topic) if topic else Phrase("topic not found")
    event, note = (
        ("not posted", obstacle.render(agent.policy.language)) if obstacle else ("posted", "")
    )
    now = agent.now()
    with agent.edit(now) as queue:
        if (stored := queue.lookup(task.id)) and stored.post_owed:
            stored.clear("post_owed")
            queue.record(stored, event, now, note)
    where = f"{task.source} ({obstacle})" if obstacle else task.source
    log.info("%s: %s %s to %s", one_line(agent.spec.id), event, task.short_id, one_line(where))


def _post(
    forum: ForumClient, agent: Agent, task: Task, span: Span, topic: TopicDetail
) -> Phrase | None:
    """Return why the result was not posted, if it was not."""
    signature = _SIGNATURE.format(id=task.short_id)
    own = [reply for reply in topic["replies"] if _is_by(reply, forum.name)]
    if not any(reply["content"].endswith(signature) for reply in own):
        in_time = (r for r in own if _is_since(r, span[0]) and not _is_since(r, span[1]))
        if any(not _ANY_SIGNATURE.search(reply["content"]) for reply in in_time):
            return Phrase("the agent replied there itself")
        try:
            text = _text(task, agent.policy.language) + signature
            topic["replies"] = forum.reply(topic["id"], text, key=f"agent-todo {task.id}")
        except ApiError as error:
            if error.status not in _REFUSED_FOR_GOOD:
                raise
            return Phrase("{text}", text=error.text)
    # Our post has marked as read any mention that came just before it.
    finished = epoch_seconds(task.completed_at)
    for reply in topic["replies"]:
        is_news = _is_since(reply, finished) and not _is_by(reply, forum.name)
        if is_news and forum.name in mentioned_names(reply["content"]):
            add_task_for(agent, topic, reply)
    return None


def _text(task: Task, language: str) -> str:
    headline = Phrase("✅ Finished: {title}", title=task.title).render(language)
    is_answer = task.key.startswith(MENTION_KEY) and task.result
    parts = [task.result] if is_answer else [headline, task.result]
    text = "".join(f"{part}\n\n" for part in parts if part)
    # A mention in it would wake an agent whose answer could wake this one, without end.
    return defuse_mentions(to_bytes(text).decode().replace("\0", "\ufffd"))


def _is_by(reply: Reply, name: str) -> bool:
    return "author" in reply and reply["author"]["name"] == name


def _is_since(reply: Reply, moment: float) -> bool:
    return epoch_seconds(reply["created_at"]) >= moment
