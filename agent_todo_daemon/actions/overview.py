"""What each agent is doing, for `status` and the board. It takes no lock and writes nothing."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.queue_cache import QueueCache
from agent_todo_daemon.agents.state import AgentState, Spending
from agent_todo_daemon.core import upkeep
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.summary import Concern, Summary, summarise
from agent_todo_daemon.core.wakes import WakeLog
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import LANGUAGES, Phrase, shortened
from agent_todo_daemon.parsing.cron import next_run

# In the order in which a person wants to see them.
ACTIVITIES = {
    "unreadable": Phrase("unreadable"),
    "working": Phrase("working"),
    "claimed": Phrase("claimed"),
    "paused": Phrase("paused"),
    "idle": Phrase("idle"),
    "disabled": Phrase("disabled"),
}
_DAYS_SEARCHED = 366


@dataclass(frozen=True)
class AgentOverview:
    """One agent at a glance. An unreadable `queue` is empty.

    `last_wake` is in epoch seconds, as is `capped_until`, when the hourly cap next allows a wake.
    """

    agent: Agent
    agent_id: str
    label: str
    queue: Queue
    summary: Summary
    concerns: list[Concern]
    next_run: datetime | None
    last_wake: float | None
    capped_until: float
    tokens_today: int

    @property
    def activity(self) -> str:
        """One fixed word for what the agent is doing."""
        if any(concern.kind == "unreadable" for concern in self.concerns):
            return "unreadable"
        if not self.agent.policy.enabled:
            return "disabled"
        if self.queue.is_paused:
            return "paused"
        if running := self.summary.running:
            return "working" if running.is_started else "claimed"
        return "idle"

    def urgency(self) -> tuple[bool, int, bool]:
        """Sort key: what needs a person, then what is under way."""
        is_empty = all(task.is_finished for task in self.queue.tasks)
        return not self.concerns, list(ACTIVITIES).index(self.activity), is_empty


def overview_of(
    agent: Agent, state: AgentState | None, cache: QueueCache | None = None
) -> AgentOverview:
    now = agent.now()
    wakes, spending = (state.wakes, state.spending) if state else (WakeLog(), Spending())
    troubles = []
    try:
        queue = cache.read(agent) if cache else agent.store.read()
        upkeep.expire_leases(queue, agent.policy, now)
    except AgentTodoError as error:
        queue = Queue([])
        troubles.append(Concern("unreadable", error.phrase))
    if loss := agent.store.loss(queue):
        troubles.append(Concern("deleted", loss.phrase))
    summary = summarise(queue, now)
    if wakes.failure and (summary.running or summary.oldest_ready_since):
        troubles.append(Concern("wake failed", _failure_text(wakes.failure)))
    tokens_today = 0
    for spec in agent.registry.sharing(agent.workspace):
        tokens_today += (spent := spending.on(now.date(), spec.id))
        if spending.is_day_spent(spec, now.date()):
            text = Phrase(
                "today's token budget is spent ({spent} of {limit}), so work resumes tomorrow",
                spent=f"{spent:,}",
                limit=f"{spec.policy.max_tokens_per_day:,}",
            )
            troubles.append(Concern("budget", text))
    is_served = agent.policy.enabled and not queue.is_paused
    policy = agent.policy
    return AgentOverview(
        agent,
        *agent.spec.known_as(),
        queue,
        summary,
        concerns=troubles + summary.concerns,
        next_run=_next_run(
            policy.schedule, policy.timezone, policy.active_hours, now.replace(microsecond=0)
        )
        if is_served
        else None,
        last_wake=wakes.last or None,
        capped_until=wakes.capped_until(policy),
        tokens_today=tokens_today,
    )


def _failure_text(failure: str) -> Phrase:
    """The daemon keeps a failure in the settings' language, and the reader may have another."""
    for ours in (Phrase("the provider refuses: {error}"), Phrase("no run can start: {error}")):
        for language in LANGUAGES:
            opening = Phrase(ours.template, error="").render(language)
            if failure.startswith(opening):
                return Phrase(ours.template, error=shortened(failure.removeprefix(opening), 400))
    return Phrase("{failure}", failure=shortened(failure, 400))


@lru_cache(maxsize=64)
def _next_run(schedule: str, timezone: str, active_hours: str, now: datetime) -> datetime | None:
    """Return the first tick inside the active hours. Most agents share one."""
    policy = Policy(timezone=timezone, active_hours=active_hours)
    after = now
    for _ in range(_DAYS_SEARCHED):
        run = next_run(schedule, after.astimezone(policy.zone()))
        if policy.is_active(run):
            return policy.local(run)
        after = datetime.fromtimestamp(policy.next_opening(run).timestamp() - 1, now.tzinfo)
    return None
