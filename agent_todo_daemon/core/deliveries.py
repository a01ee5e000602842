"""What a task has yet to send to the world outside its queue. It all shows in its own fields."""

from __future__ import annotations

import re

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.task import Status, Task

OFFERED = "offered"
WITHDRAWN = "withdrawn"

BLOCKED_ALERT = "blocked"
SPENT_ALERT = "out of attempts"
OVERDUE_ALERT = "overdue"
SILENT_ALERT = "silent"

# The other notices are named after a status, or are `SPENT_ALERT`.
STARTED_NOTICE = "started"
STALLED_NOTICE = "stalled"


def hand_off_state(task: Task) -> str:
    """Name the state that the other side of a hand-off should know of, or give ""."""
    if task.delegated_by:
        return f"{task.revision} {task.status}"
    if not task.delegated_to:
        return ""
    if not task.is_finished:
        return OFFERED
    return WITHDRAWN if task.status == Status.CANCELLED != task.delegated_status else ""


def owes_delivery(task: Task) -> bool:
    return (state := hand_off_state(task)) != "" and state != task.delivered


def owes_anything(task: Task) -> bool:
    """Tell whether a finished task must stay where a pass will see it."""
    return bool(task.post_owed or task.notices_owed or task.open_run) or owes_delivery(task)


def owe_alert(task: Task, kind: str, policy: Policy) -> None:
    """The revision tells this alert from a later one of its kind."""
    if policy.has_alerts:
        drop_alerts(task, kind)
        task.alerts_owed = [*task.alerts_owed, f"{kind}@{task.revision}"]


def drop_alerts(task: Task, *kinds: str) -> None:
    task.alerts_owed = [alert for alert in task.alerts_owed if kind_of(alert) not in kinds]


def owe_notice(task: Task, kind: str, policy: Policy) -> None:
    """Have whoever asked in a chat or a topic told. This news outdates any that is unsent."""
    if task.chat:
        is_news = kind != STARTED_NOTICE
    else:  # A result for the forum is `post_owed`.
        is_news = policy.has_forum and kind != Status.DONE and bool(forum_topic(task.source))
    task.notices_owed = [f"{kind}@{task.revision}"] if is_news else []


def kind_of(owed: str) -> str:
    return owed.partition("@")[0]


def forum_topic(source: str) -> str | None:
    match = re.fullmatch(r"forum:#([0-9]{1,18})(?:/reply:\d+)?", source)
    return match[1] if match else None
