"""Why the daemon starts nothing for a task that is ready. Only its own state can tell."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState, Failing
from agent_todo_daemon.core.clock import time_text
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task, takes_work, task_in_run, waits_for
from agent_todo_daemon.core.task import Status, Task
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, as_sentence


def hindrance_of(agent: Agent, queue: Queue, task: Task) -> Phrase | None:
    """Return a sentence for `why`, if the task would otherwise be under way or next in line."""
    now, current = agent.now(), running_task(queue)
    is_ready = task.status == Status.PENDING and not waits_for(queue, task, now)
    if not (task is current or is_ready) or not takes_work(queue, agent.policy, now):
        return None
    state = AgentState(agent.registry.origin.settings, agent.workspace)
    is_at_work = current is not None and current.is_started
    if not is_at_work and (limit := limit_reached(agent, agent.owner_of(task), state)):
        return limit
    if state.is_failing(*([Failing.SIGHT] if is_at_work else Failing)):
        return Phrase("It is held up, as {failure}", failure=as_sentence(state.wakes.failure))
    return _lack_of_slots(agent, task) if task.is_only_claimed and not task.open_run else None


def limit_reached(agent: Agent, spec: AgentSpec, state: AgentState) -> Phrase | None:
    """Say which limit in the settings keeps the agent from being woken now, if one does."""
    now = agent.now()
    if state.spending.is_day_spent(spec, now.date()):
        return Phrase("Agent '{id}' has used up today's max_tokens_per_day.", id=spec.id)
    if (until := state.wakes.capped_until(agent.policy)) > now.timestamp():
        return Phrase(
            "Agent '{id}' has reached max_wakes_per_hour, and is next woken at {time}.",
            id=spec.id,
            time=time_text(agent.policy.local(datetime.fromtimestamp(until, UTC))),
        )
    return None


def _lack_of_slots(agent: Agent, task: Task) -> Phrase | None:
    """The slots are in the daemon's memory, so the runs are counted in the queues."""
    try:
        loaded = load_config(agent.registry.origin)
    except AgentTodoError:
        return None
    specs = loaded.registry.workspaces().values()
    owner = next((s for s in loaded.registry.specs if s.id == agent.owner_of(task).id), None)
    if not owner or not loaded.has_runs(owner):
        return None
    running, limit = 0, loaded.settings.max_runs
    for spec in specs:
        with suppress(AgentTodoError):
            queue = Agent(loaded.registry, spec, lambda _: None).store.read()
            running += task_in_run(queue, agent.now()) is not None
        if running >= limit:
            return Phrase(
                "It waits for another agent's run to end: max_runs is {limit}.", limit=limit
            )
    return None
