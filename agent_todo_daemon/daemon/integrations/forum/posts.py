"""What a task tells its topic: that it has begun, its question, its giving up and its result."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from agent_todo_daemon.core import deliveries
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.daemon.integrations.forum.mentions import is_for_a_mention
from agent_todo_daemon.forum import signatures
from agent_todo_daemon.forum.signatures import Signature
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.workspace.encoding import to_bytes


class Post(NamedTuple):
    """A reply that a task owes its topic.

    `notice` is the entry of `notices_owed`, or "" for the result. With no `text`, another task or
    agent speaks for this one.
    """

    task: Task
    notice: str
    text: str
    signature: Signature


def owed_posts(queue: Queue, language: str) -> Iterator[Post]:
    for task in queue.active():
        if task.notices_owed and not task.chat:
            yield from (_notice(queue, task, notice, language) for notice in task.notices_owed)
        if task.post_owed:
            yield Post(task, "", _result(task, language), Signature(task.short_id))


def _result(task: Task, language: str) -> str:
    if is_for_a_mention(task) and task.result.strip():
        return _paragraphs(task.result)
    headline = Phrase("✅ Finished: {title}", title=task.title)
    return _paragraphs(headline.render(language), task.result)


def _notice(queue: Queue, task: Task, notice: str, language: str) -> Post:
    kind, _, revision = notice.partition("@")
    plans = [plan for plan in queue.plans_above(task) if plan.source == task.source]
    if kind == deliveries.STARTED_NOTICE:  # Said once for a whole plan, and never for a series.
        whole = plans[-1] if plans else task
        signature = Signature(whole.short_id, signatures.STARTED)
        parts = [] if whole.series_id else [_started(whole)]
    elif kind == Status.CANCELLED:
        signature = Signature(task.short_id, signatures.CANCELLED, revision)
        parts = [] if plans else [_cancelled(task), task.result]
    else:
        is_question = not (task.held_by or task.is_stranded or kind == deliveries.SPENT_ALERT)
        said = signatures.QUESTION if is_question else signatures.STOPPED
        signature = Signature(task.short_id, said, revision)
        parts = _blocked(task, is_question)
    texts = [part.render(language) if isinstance(part, Phrase) else part for part in parts]
    return Post(task, notice, "" if _is_spoken_for(task) else _paragraphs(*texts), signature)


def _is_spoken_for(task: Task) -> bool:
    """The receiver of a hand-off speaks, unless it is gone or on another machine."""
    if task.relayed:
        return bool(task.delegated_by)
    return bool(task.delegated_to and task.delivered and not task.is_stranded)


def _started(task: Task) -> Phrase | str:
    if is_for_a_mention(task):
        return Phrase("⏳ I am working on this.")
    return Phrase("⏳ Started: {title}", title=task.title)


def _cancelled(task: Task) -> Phrase | str:
    if is_for_a_mention(task):
        return Phrase("❌ I will do no more on this.")
    return Phrase("❌ Cancelled: {title}", title=task.title)


def _blocked(task: Task, is_question: bool) -> list[Phrase | str]:
    # The record of a hand-off has the receiver's reason as its result.
    reason = task.result if task.is_delegated else task.blocked_reason
    if is_question:
        headline = Phrase("❓ I need an answer to go on.")
        how = Phrase("Reply to this post to answer.")
    else:
        headline = Phrase("⚠️ I have stopped work on this.")
        how = Phrase("Reply to this post to have me go on.")
    about = "" if is_for_a_mention(task) else Phrase("Task: {title}", title=task.title)
    return [headline, about, reason, how]


def _paragraphs(*parts: str) -> str:
    """A forum stores no NUL and no broken Unicode. All else stays as it was written."""
    text = "\n\n".join(part for part in parts if part.strip())
    return to_bytes(text).decode().replace("\0", "\ufffd")
