"""The report on a task, ready to post where the task came from."""

from __future__ import annotations

from agent_todo_daemon.core.deliveries import forum_topic
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.language import Phrase, one_line

# Scripts look for these tags, so they are the same in every language.
_FORUM_TAG = "【回帖内容】"
_CHAT_TAG = "【回消息内容】"
_GENERAL_TAG = "【通用汇报】"


def topic_to_post_in(queue: Queue, task: Task, policy: Policy) -> str | None:
    """Return the topic that the bridge tells of this task's result.

    A plan speaks for its steps, and a receiver for its sender, unless it is on another machine,
    which may have another forum or none.
    """
    is_spoken_for = task.delegated_by if task.relayed else task.delegated_to
    if not policy.has_forum or is_spoken_for:
        return None
    is_step = any(plan.source == task.source for plan in queue.plans_above(task))
    return None if is_step else forum_topic(task.source)


def render_report(task: Task, language: str, waiting: Phrase | None = None) -> str:
    topic = forum_topic(task.source)
    is_chat = task.source.startswith("chat:")
    is_general = not topic and not is_chat
    is_done = task.status == Status.DONE
    # Each row has a key for scripts, which the general report uses, and a label for readers.
    rows = [
        ("topic", Phrase("Topic: "), f"#{topic}" if topic else ""),
        ("source", Phrase("Source: "), "" if topic else task.source),
        ("status", Phrase("Status: "), "" if is_done else task.shown_status),
        ("waiting", Phrase("Waiting: "), waiting.render(language) if waiting else ""),
        ("completed_at", Phrase("Finished at: "), task.text_of("completed_at") if is_done else ""),
        ("result", Phrase("Result: "), task.result if is_done else ""),
        ("reason", Phrase("Reason: "), "" if is_done else _reason(task)),
        ("success_criteria", Phrase("Success criteria: "), task.success_criteria),
    ]
    lines = [
        _FORUM_TAG if topic else _CHAT_TAG if is_chat else _GENERAL_TAG,
        f"✅ {one_line(task.title)}" if is_general and is_done else _headline(task, language),
    ]
    for key, label, value in rows:
        if value:
            lines.append(f" - {f'{key}: ' if is_general else label.render(language)}{_hang(value)}")
    return "\n".join(lines)


def _headline(task: Task, language: str) -> str:
    if task.status == Status.DONE:
        return Phrase("✅ Finished: {title}", title=task.title).render(language)
    if task.status == Status.CANCELLED:
        return Phrase("❌ Cancelled: {title}", title=task.title).render(language)
    return Phrase("⏳ Still open: {title}", title=task.title).render(language)


def _reason(task: Task) -> str:
    return task.result if task.status == Status.CANCELLED else task.blocked_reason


def _hang(text: str) -> str:
    """Keep the lines of a long result, marked so that none can pass for a row."""
    return "\n   | ".join(map(one_line, text.splitlines()))
