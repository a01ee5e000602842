"""Where a task stands: a word for its badge, and a line that says why, with no commands in it."""

from __future__ import annotations

from datetime import UTC, datetime

from agent_todo_daemon.actions.decisions import is_being_answered, question_in
from agent_todo_daemon.actions.overview import AgentOverview
from agent_todo_daemon.core.handoff import is_held_back
from agent_todo_daemon.core.selection import awaited, is_early, waits_for
from agent_todo_daemon.core.task import STATUSES, Status, Task
from agent_todo_daemon.language import Phrase, shortened
from agent_todo_daemon.web.board.wording import rough_length


def state_of(overview: AgentOverview, task: Task) -> str:
    """Return a key of `names.STATES`."""
    if question_in(task) is not None:
        return "held" if task.held_by else "blocked"
    if task.status not in STATUSES:  # Another program stored it.
        return "unknown"
    if task.is_only_claimed:
        return "claimed"
    if task.shown_status == Status.PENDING and task.wait_since:
        return "waiting"
    if task.shown_status == Status.PENDING:
        now = overview.agent.now()
        plans = (plan for plan in overview.queue.plans_above(task) if not plan.attempts)
        if any(is_early(each, now) for each in (task, *plans)):
            return "scheduled"
    return task.shown_status


def reason_for(overview: AgentOverview, task: Task) -> Phrase | None:
    """Say what an open task is doing or waiting for. A blocked one has its question instead."""
    now = overview.agent.now()
    if task.is_finished or question_in(task) is not None:
        return None
    if task.status not in STATUSES:
        return Phrase("its status was '{status}', which is unknown", status=task.status)
    if task.is_delegated:
        return is_held_back(overview.queue, task, now) or _at_the_receiver(task)
    if task.is_started:
        if task.awaits_verdict:
            return Phrase("the agent replied, and is being asked whether it finished")
        seconds = (now - (task.started_at or now)).total_seconds()
        return Phrase("running for {length}", length=rough_length(seconds))
    if task.wait_since:
        # A copy, in which a file in the workspace goes by its short name.
        shown = Task({"wait": dict(task.stored["wait"])})
        shown.wait_file = task.wait_file.removeprefix(f"{overview.agent.workspace}/")
        return Phrase("waiting until {what}", what=awaited(shown))
    if reason := waits_for(overview.queue, task, now) or _keeping_the_agent(overview, task):
        return reason
    if task.is_only_claimed:
        return Phrase("the agent has not started it yet")
    if ahead := overview.summary.running:
        return Phrase("ready, behind “{title}”", title=shortened(ahead.title, 60))
    return Phrase("ready to start")


def _at_the_receiver(record: Task) -> Phrase:
    if not record.delegated_status:
        return Phrase("on its way to {agent}", agent=record.delegated_to)
    if is_being_answered(record):
        return Phrase("an answer is on its way to {agent}", agent=record.delegated_to)
    return Phrase("with {agent}", agent=record.delegated_to)


def _keeping_the_agent(overview: AgentOverview, task: Task) -> Phrase | None:
    """Say why the agent takes no work at all, if that is so."""
    agent, now, running = overview.agent, overview.agent.now(), overview.summary.running
    if not (agent.policy.enabled and agent.owner_of(task).policy.enabled):
        return Phrase("the agent is disabled in the settings")
    if overview.queue.is_paused:
        return Phrase("the agent is paused")
    if not agent.policy.is_active(now):
        opening = agent.policy.next_opening(now).isoformat()
        return Phrase("the agent's active hours begin at {time}", time=opening)
    if overview.capped_until > now.timestamp() and not (running and running.is_started):
        opening = datetime.fromtimestamp(overview.capped_until, UTC).isoformat()
        return Phrase(
            "the agent has reached max_wakes_per_hour, and waits until {time}", time=opening
        )
    return next((c.text for c in overview.concerns if c.kind in ("wake failed", "budget")), None)
