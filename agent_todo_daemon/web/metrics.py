"""`/metrics`. A scrape reads no file: it shows what the daemon's passes saw."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from agent_todo_daemon.actions.activity import Usage
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.core.clock import LONG_AGO
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.summary import Summary, summarise
from agent_todo_daemon.core.task import DELEGATED, Status

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10, 60, 600)
# Each counter's help, and the events that it counts.
_COUNTERS = {
    "claims": ("Tasks claimed", ("claimed",)),
    "done": ("Tasks finished", ("done",)),
    "failures": (
        "Attempts that failed, failed a check or outlasted their lease",
        ("failed", "check failed", "lease ended"),
    ),
    "wakes": ("Wakes sent", ("woken",)),
    "wake_failures": ("Wakes that failed", ("wake failed",)),
}
_COUNTED = {event for _, events in _COUNTERS.values() for event in events}
# Each counter's help, and the field of `Usage` that it shows.
_RUN_COUNTERS = {
    "runs": ("Runs that have ended", "runs"),
    "run_seconds": ("The time that those runs took", "seconds"),
    "tokens": ("Tokens that runtimes reported for those runs", "tokens"),
    "runs_without_tokens": ("Runs for which the runtime reported no tokens", "unreported"),
}


@dataclass
class _Tally:
    """One workspace's numbers. `costs` is by agent, since several may share the workspace."""

    agent_id: str
    summary: Summary | None = None
    is_troubled: bool = False
    events: Counter[str] = field(default_factory=Counter)
    revisions: dict[str, int] | None = None
    waiting: int = 0
    costs: dict[str, Usage] = field(default_factory=dict)
    open_runs: set[str] = field(default_factory=set)


class Metrics(Collector):
    """Counts on the daemon's loop, and is scraped on the board's thread."""

    def __init__(self) -> None:
        self._tallies: dict[str, _Tally] = {}
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        self._time_to_brief = Histogram(
            "agent_todo_time_to_brief_seconds",
            "From a change in a queue, or the time that a task waited for, to the daemon's brief",
            buckets=_BUCKETS,
            registry=self.registry,
        )

    def observe(
        self,
        agent: Agent,
        queue: Queue | None,
        changed_at: float,
        wakes: tuple[int, int],
        is_troubled: bool,
    ) -> None:
        """Take note of one pass. `wakes` are the numbers sent and failed so far."""
        tally = self._tallies.setdefault(agent.workspace, _Tally(agent.spec.id))
        tally.events["woken"], tally.events["wake failed"] = wakes
        tally.is_troubled = is_troubled
        tally.summary = summarise(queue, agent.now()) if queue else None
        if queue is None:
            return
        is_first_pass = tally.revisions is None
        _count_events(tally, queue)
        _count_runs(tally, agent, queue)
        tally.waiting = sum(bool(task.wait_since) for task in queue.active())
        for event, task in queue.events:
            if event == "claimed" and not is_first_pass:
                since = max(changed_at, (task.not_before or LONG_AGO).timestamp())
                self._time_to_brief.observe(max(time.time() - since, 0))

    def keep_only(self, workspaces: Container[str]) -> None:
        self._tallies = {place: t for place, t in self._tallies.items() if place in workspaces}

    def collect(self) -> Iterator[Metric]:
        # Two agents with one id would make a page that Prometheus refuses.
        tallies = {tally.agent_id: tally for tally in reversed(list(self._tallies.values()))}
        depth = GaugeMetricFamily("agent_todo_tasks", "Open tasks", labels=["agent", "status"])
        age = _gauge(
            "oldest_ready_seconds", "How long the oldest ready task has waited for a claim"
        )
        concerns = _gauge("needs_a_person", "Tasks that are blocked, overdue or left unstarted")
        trouble = _gauge("workspace_fault", "1 while the daemon reports a fault in the workspace")
        waiting = _gauge(
            "waiting_tasks", "Pending tasks that are put aside until something happens"
        )
        for agent_id, tally in tallies.items():
            trouble.add_metric([agent_id], tally.is_troubled)
            if summary := tally.summary:
                for status in (Status.PENDING, Status.RUNNING, Status.BLOCKED, DELEGATED):
                    depth.add_metric([agent_id, status], summary.counts[status])
                since = summary.oldest_ready_since
                age.add_metric([agent_id], max(time.time() - since.timestamp(), 0) if since else 0)
                concerns.add_metric([agent_id], len(summary.concerns))
                waiting.add_metric([agent_id], tally.waiting)
        yield from (depth, age, concerns, waiting, trouble)
        for name, (meaning, events) in _COUNTERS.items():
            counter = _counter(name, meaning)
            for agent_id, tally in tallies.items():
                counter.add_metric([agent_id], sum(tally.events[event] for event in events))
            yield counter
        costs = {name: totals for t in tallies.values() for name, totals in t.costs.items()}
        for name, (meaning, attribute) in _RUN_COUNTERS.items():
            counter = _counter(name, meaning)
            for agent_id, totals in costs.items():
                counter.add_metric([agent_id], getattr(totals, attribute))
            yield counter


def _gauge(name: str, meaning: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"agent_todo_{name}", meaning, labels=["agent"])


def _counter(name: str, meaning: str) -> CounterMetricFamily:
    return CounterMetricFamily(f"agent_todo_{name}", meaning, labels=["agent"])


def _count_events(tally: _Tally, queue: Queue) -> None:
    """Commands change a queue too, so the count is taken from the tasks' histories."""
    if tally.revisions is None:
        events = [event for event, _ in queue.events]
    else:
        events = [
            str(entry.get("event"))
            for task in queue.tasks
            if (unseen := task.revision - tally.revisions.get(task.id, 0)) > 0
            and not task.delegated_to
            for entry in task.history[-unseen:]
        ]
    tally.events.update(event for event in events if event in _COUNTED)
    tally.revisions = {task.id: task.revision for task in queue.tasks}


def _count_runs(tally: _Tally, agent: Agent, queue: Queue) -> None:
    """One pass stores a run and a later one ends it, so each is seen open first."""
    specs = agent.registry.sharing(agent.workspace)
    costs = {spec.id: tally.costs.get(spec.id) or Usage() for spec in specs}
    runs = [run for task in queue.active() if "runs" in task.stored for run in task.runs[-2:]]
    for run in runs:
        if run.outcome and run.id in tally.open_runs:
            costs.get(run.agent_id, costs[specs[0].id]).add_run(run)
    tally.costs, tally.open_runs = costs, {run.id for run in runs if not run.outcome}
