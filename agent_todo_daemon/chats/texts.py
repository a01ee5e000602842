"""What a chat is told. None of it may name a task of another chat, as `why` does."""

from __future__ import annotations

import re
from datetime import datetime, timedelta

from agent_todo_daemon.chats.records import Turn
from agent_todo_daemon.core import deliveries
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import FOLLOW_UP, Status, Task
from agent_todo_daemon.language import Phrase, shortened

CANCELLED_IN_CHAT = "cancelled in its chat"  # The result of such a task. Never translated.

_LATE = timedelta(minutes=10)
# OpenClaw splits a text to fit the channel. These keep one result from flooding a room.
_LONGEST_TEXT, _LONGEST_ON_IRC = 12_000, 2000
_SAYS_NOTHING = ("", "NO_REPLY", "HEARTBEAT_OK")
_ATTACHMENT = re.compile(r"\b(MEDIA):", re.IGNORECASE)


def receipt(task: Task, policy: Policy, now: datetime) -> str:
    """One line. The promise finder knows it by the clock and by `/todo cancel`."""
    if task.repeat:
        from agent_todo_daemon.parsing.repeats import describe

        line = Phrase(
            "⏰ Scheduled: {repeat}, first at {time}. To stop it: /todo cancel {id}",
            repeat=describe(task.repeat, policy.language),
            time=_time(start_of(task) or now, policy, now),
            id=task.short_id,
        )
    elif (start := start_of(task)) and start > now:
        time = _time(start, policy, now)
        line = Phrase(
            "⏰ Scheduled for {time}. To cancel: /todo cancel {id}", time=time, id=task.short_id
        )
    else:
        line = Phrase("⏰ Queued to start now. To cancel: /todo cancel {id}", id=task.short_id)
    return line.render(policy.language)


def not_scheduled(language: str) -> str:
    line = Phrase("⚠️ This could not be scheduled. `agent-todo doctor` tells the owner why.")
    return line.render(language)


def listing(task: Task, policy: Policy, now: datetime) -> str:
    start = task.wait_until or start_of(task)
    if task.shown_status == Status.BLOCKED:
        state = Phrase("needs an answer: {reason}", reason=shortened(task.blocked_reason))
    elif start and start > now and not task.is_started:
        state = Phrase("at {time}", time=_time(start, policy, now))
    elif task.is_started or task.is_delegated:
        state = Phrase("in progress")
    else:
        state = Phrase("waiting")
    line = Phrase("- {id} {title} ({state})", id=task.short_id, title=_title(task), state=state)
    return line.render(policy.language)


def is_news(queue: Queue, task: Task, kind: str) -> bool:
    """A plan reports for its steps, and `/todo cancel` has its own answer."""
    if kind not in (Status.DONE, Status.CANCELLED):
        return True
    plan = queue.lookup(task.parent_id) if task.parent_id else None
    if plan and plan.chat == task.chat and plan.status != Status.DONE:
        return False
    return kind == Status.DONE or (task.result != CANCELLED_IN_CHAT and task.task_type != FOLLOW_UP)


def notice(task: Task, kind: str, turn: Turn, policy: Policy, now: datetime) -> str:
    """The last line is how the promise finder knows it, and how a reply to it finds its task."""
    before, text, after = _notice_parts(task, kind, policy, now)
    limit = _LONGEST_ON_IRC if turn.chat.channel == "irc" else _LONGEST_TEXT
    if len(text) > limit:
        cut = Phrase("(shortened; `agent-todo show {id}` has it all)", id=task.short_id)
        text = f"{text[: limit * 3 // 4]}\n… {cut.render(policy.language)} …\n{text[-limit // 4 :]}"
    opening, closing = (part.render(policy.language) if part else "" for part in (before, after))
    whole = "\n\n".join(filter(None, (opening, text, closing, f"— agent-todo {task.short_id}")))
    return whole if "read" in (turn.tools or ()) else without_attachments(whole)


def without_attachments(text: str) -> str:
    """OpenClaw would attach the file that a `MEDIA:` line names, whoever wrote the line."""
    return _ATTACHMENT.sub(r"\1 :", text)


def _notice_parts(
    task: Task, kind: str, policy: Policy, now: datetime
) -> tuple[Phrase | None, str, Phrase | None]:
    """Return the agent's own words, with ours before and after them."""
    values = {"title": _title(task), "id": task.short_id}
    if kind == Status.DONE:
        is_empty = task.result.strip() in _SAYS_NOTHING
        done = Phrase("✅ Done: {title}", **values) if is_empty else None
        return done, "" if is_empty else task.result, _lateness(task, policy, now)
    if kind == Status.CANCELLED:
        return Phrase("This was dropped: {title}", **values), task.result, None
    if kind == deliveries.STALLED_NOTICE:
        stalled = Phrase("⏳ This is due, but could not be started yet: {title}", **values)
        return stalled, "", Phrase("It stays queued, and you will hear when it is done.")
    if kind == deliveries.SPENT_ALERT:
        retry = Phrase("To have it tried again: /todo answer {id} YOUR ADVICE", **values)
        return Phrase("❌ This failed: {title}", **values), task.blocked_reason, retry
    how = Phrase("Reply to this message, or: /todo answer {id} YOUR ANSWER", **values)
    return Phrase("❓ About: {title}", **values), task.blocked_reason, how


def _lateness(task: Task, policy: Policy, now: datetime) -> Phrase | None:
    """Time that went into the work, or into a wait that was meant, does not make it late."""
    due = start_of(task)
    if not due or not task.completed_at or task.not_before == task.retry_at == due:
        return None
    was_held = task.waits or any(entry.get("event") == "unblocked" for entry in task.history)
    delay = timedelta() if was_held else (task.last_attempt_at or due) - due
    if delay + (now - task.completed_at) < _LATE:
        return None
    return Phrase("(This comes late: it was due at {time}.)", time=_time(due, policy, now))


def start_of(task: Task) -> datetime | None:
    return max(filter(None, (task.scheduled_for, task.not_before)), default=None)


def _time(moment: datetime, policy: Policy, now: datetime) -> str:
    moment, now = moment.astimezone(policy.zone()), now.astimezone(policy.zone())
    return f"{moment:%H:%M %Z}" if moment.date() == now.date() else f"{moment:%Y-%m-%d %H:%M %Z}"


def _title(task: Task) -> str:
    return shortened(task.title, 100)
