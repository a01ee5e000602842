"""A plan's steps, each depending on the one before."""

from __future__ import annotations

from datetime import datetime

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import STEPS, Task

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

# Stored words, which scripts written for 1.2.1 may compare, so they are never translated.
PLAN_ACTION = "Break down and complete plan: {title}"
_STEP_TITLE = "{title} / step {number}: {step}"
_STEP_CRITERIA = "Step {number}/{count} completed for plan: {title}"


def add_steps(queue: Queue, plan: Task, texts: Sequence[str], now: datetime) -> None:
    before: list[str] = []
    for number, text in enumerate(texts, start=1):
        step = Task.new().take_for(STEPS, plan)
        step.title = _STEP_TITLE.format(title=plan.title, number=number, step=text)
        step.next_action = text
        step.success_criteria = _STEP_CRITERIA.format(
            number=number, count=len(texts), title=plan.title
        )
        step.parent_id = plan.id
        step.depends_on, before = before, [step.id]
        queue.record(step, "added", now)
