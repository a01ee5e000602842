"""Finding the task that led an agent to write a post, so that `max_chain` can end a loop."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import MINUTE, NEVER, after
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.forum.topics import (
    agents_in,
    author_of,
    created,
    is_signed,
    replies_before,
    topic_if_any,
)
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.forum.client import ForumClient
from agent_todo_daemon.forum.shapes import Reply, Topic, TopicDetail

_JUST_AFTER = 2 * MINUTE  # An agent that uses commands may end its task first, and post then.
_SAME_EXCHANGE = 60 * MINUTE
_TOPICS_READ = 3


def cause_of(
    forum: ForumClient, agent: Agent, topic: TopicDetail, reply: Reply | None
) -> Task | None:
    """Return the task whose request the post continues. A person's post has none.

    We cannot read the queue of an agent on another machine. Its post continues the task in which
    our agent last wrote to it.
    """
    post = reply or topic
    writers = (spec for spec in agent.registry.specs if spec.forum_name() == author_of(post))
    if writer := next(writers, None):
        return _task_at(agent.open(writer), created(post))
    own = _own_post_that_led_to(forum, topic, reply)
    return _task_at(agent, created(own)) if own else None


def _task_at(agent: Agent, posted: datetime) -> Task | None:
    moment = min(posted, agent.now())  # The forum's clock may be ahead.
    with suppress(AgentTodoError):  # Another agent's damaged queue holds up no mention.
        found = [
            (began, task)
            for task in agent.store.read().active()
            if agent.owner_of(task).id == agent.spec.id
            for began, ended in _times_at_work(task)
            if began <= moment <= ended
        ]
        if found:
            _, task = max(found, key=lambda each: each[0])
            cause = Task({})  # Without its chat: the forum is open to all members.
            cause.take(task, "id", "request", "chain")
            return cause
    return None


def _times_at_work(task: Task) -> Iterator[tuple[datetime, datetime]]:
    for run in task.runs:
        if run.asked_at:
            yield run.asked_at, after(run.ended_at, _JUST_AFTER) if run.ended_at else NEVER
    if task.heard_at and (began := task.started_at or task.last_attempt_at):
        yield began, NEVER if task.is_started else after(task.heard_at, _JUST_AFTER)


def _own_post_that_led_to(
    forum: ForumClient, topic: TopicDetail, reply: Reply | None
) -> Reply | Topic | None:
    """Return our agent's recent post that another agent answers here, with no person between."""
    post = reply or topic
    author, since = author_of(post), after(created(post), -_SAME_EXCHANGE)
    agents = agents_in(topic)
    earlier: list[Reply | Topic] = [topic, *replies_before(topic, reply)] if reply else []
    for other in reversed(earlier):
        if created(other) < since or author_of(other) not in {*agents, author, forum.name}:
            return None
        if author_of(other) == forum.name and not is_signed(other):
            if author in agents:
                return other
            break
    # They may be opening a new topic each time.
    opened = [
        other
        for other in forum.topics()["topics"]
        if author_of(other) == forum.name and since <= created(other) <= created(post)
    ]
    read = filter(None, (topic_if_any(forum, other["id"]) for other in opened[:_TOPICS_READ]))
    return opened[0] if any(author in agents_in(other) for other in read) else None
