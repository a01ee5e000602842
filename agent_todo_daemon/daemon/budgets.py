"""Token budgets. The limits come from the settings, and the sums from the daemon's own state."""

from __future__ import annotations

from datetime import datetime, time, timedelta

from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import Spending
from agent_todo_daemon.core.alerts import Alert
from agent_todo_daemon.core.clock import time_text
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase


def next_day(spec: AgentSpec, now: datetime) -> datetime:
    return datetime.combine(now.date() + timedelta(days=1), time(), spec.policy.zone())


def day_alert(spending: Spending, spec: AgentSpec, now: datetime) -> Alert:
    return Alert(
        f"budget:{spec.id}:{now.date()}",
        Phrase("{agent}: today's token budget is spent", agent=spec.id),
        Phrase(
            "Its runs have used {spent} tokens today, and max_tokens_per_day is {limit}. Work "
            "resumes at {time}, or when you raise that limit.",
            spent=spending.on(now.date(), spec.id),
            limit=spec.policy.max_tokens_per_day,
            time=time_text(next_day(spec, now)),
        ),
    )


def refuse_if_task_spent(spending: Spending, spec: AgentSpec, task: Task) -> None:
    if spending.is_task_spent(spec, task.id):
        raise Refused(
            "Its runs have used {spent} tokens, and max_tokens_per_task is {limit}.",
            "It resumes once you raise that limit and unblock it.",
            spent=spending.tasks[task.id],
            limit=spec.policy.max_tokens_per_task,
        )
