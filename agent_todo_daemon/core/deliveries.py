"""What a task still owes to the world outside its queue. It all shows in the task's own fields."""

from __future__ import annotations

from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.task import CANCELLED, Task

OFFERED = "offered"
WITHDRAWN = "withdrawn"

BLOCKED_ALERT = "blocked"
SPENT_ALERT = "out of attempts"
OVERDUE_ALERT = "overdue"
SILENT_ALERT = "silent"


def hand_off_state(task: Task) -> str:
    """Name the state that the other side of a hand-off should know of, or give ""."""
    if task.delegated_by:
        return f"{task.revision} {task.status}"
    if task.is_delegated:
        return OFFERED
    is_withdrawn = task.status == CANCELLED and task.delegated_status != CANCELLED
    return WITHDRAWN if task.delegated_to and is_withdrawn else ""


def owes_delivery(task: Task) -> bool:
    return hand_off_state(task) not in ("", task.delivered)


def owes_anything(task: Task) -> bool:
    """Tell whether a finished task must stay where a pass will see it."""
    return task.post_owed or owes_delivery(task)


def owe_alert(task: Task, kind: str, policy: Policy) -> None:
    """The revision tells this alert from a later one of its kind."""
    if policy.has_alerts:
        drop_alerts(task, kind)
        task.alerts_owed = [*task.alerts_owed, f"{kind}@{task.revision}"]


def drop_alerts(task: Task, *kinds: str) -> None:
    if task.alerts_owed:
        task.alerts_owed = [alert for alert in task.alerts_owed if kind_of(alert) not in kinds]


def kind_of(alert: str) -> str:
    return alert.partition("@")[0]
