"""The one runner that sends what queues owe: alerts, forum posts, chat and relay messages."""

from __future__ import annotations

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from typing import Any, Generic, Protocol, TypeVar

from agent_todo_daemon.actions.reconcile import News
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.alerts import Alert
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.background import Background
from agent_todo_daemon.daemon.faults import Backoff, FaultLog
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, one_line

log = logging.getLogger(__name__)

Payload = TypeVar("Payload")


@dataclass(frozen=True)
class Source:
    """One workspace as a pass left it. `queue` is None if the pass could not read it.

    `agent` may be used on any thread. `alerts` are those that no task owes.
    """

    agent: Agent
    state: AgentState
    queue: Queue | None
    alerts: Sequence[Alert] = ()

    def sender_of(self, record: Task) -> AgentSpec:
        """Return which of the workspace's agents made this hand-off."""
        first, *guests = self.agent.registry.sharing(self.agent.workspace)
        return next((spec for spec in guests if spec.id == record.created_by_agent_id), first)


@dataclass(frozen=True)
class Delivery(Generic[Payload]):
    """One thing to send. `key` stays the same while it is owed. `label` names it in the log."""

    key: str
    label: str
    payload: Payload


@dataclass(frozen=True)
class Sent:
    """The receiver has it. If it `is_needless`, nothing had to be sent, and nothing is logged."""

    is_needless: bool = False


@dataclass(frozen=True)
class Retry:
    """The outcome of a delivery that is to be sent again later."""

    error: AgentTodoError


@dataclass(frozen=True)
class Rejected:
    """The receiver will never take it."""

    reason: Phrase


Outcome = Sent | Retry | Rejected


class Channel(Protocol[Payload]):
    """A kind of receiver. After a crash the daemon sends again, so `send` must find duplicates."""

    name: str
    longest_retry: float

    def pending(self, source: Source) -> list[Delivery[Payload]]:
        """List what the workspace owes. This runs on the loop's thread, and must not wait."""

    def send(self, source: Source, deliveries: list[Delivery[Payload]]) -> Iterable[Outcome]:
        """Give an outcome for each, in order, on a thread. An error has the rest tried again."""

    def acknowledge(
        self,
        source: Source,
        queue: Queue,
        delivery: Delivery[Payload],
        outcome: Sent | Rejected,
        now: datetime,
    ) -> None:
        """Make it no longer pending, in the next pass's transaction. This may be repeated."""


@dataclass
class _Route:
    """How sending goes from one workspace through one channel. All are by the delivery's key."""

    failing: dict[str, tuple[Backoff, AgentTodoError]] = field(default_factory=dict)
    unacknowledged: dict[str, News] = field(default_factory=dict)


class Outbox:
    """Sends each delivery until it is taken or rejected. One that fails holds up no other."""

    def __init__(self, background: Background) -> None:
        self._background = background
        self._channels: list[Channel[Any]] = []
        self._routes: dict[str, dict[str, _Route]] = {}
        self._faults: dict[str, FaultLog] = {}
        self._other_faults: dict[str, list[AgentTodoError]] = {}

    def follow(self, channels: Iterable[Channel[Any]], workspaces: Iterable[str]) -> None:
        before, self._channels = self._channels, list(channels)
        names = [channel.name for channel in self._channels]
        self._routes = {
            workspace: {name: route for name, route in routes.items() if name in names}
            for workspace in workspaces
            if (routes := self._routes.get(workspace))
        }
        self._faults = {name: self._faults.get(name) or FaultLog(name) for name in names}
        for channel in self._channels:
            if channel not in before:  # Its settings have changed, which may be the cure.
                self._other_faults.pop(channel.name, None)
                self.retry_now(channel.name)
            self._report(channel.name)

    def note_faults(self, name: str, faults: Iterable[AgentTodoError]) -> None:
        """Report these with a channel's own, so that an outage that both meet is logged once."""
        self._other_faults[name] = list(faults)
        self._report(name)

    def faults(self) -> list[str]:
        return [line for faults in self._faults.values() for line in faults.lines()]

    def acknowledgements(self, workspace: str) -> list[News]:
        """Return what the next pass is to write into the queue."""
        routes = self._routes.get(workspace, {}).values()
        return [news for route in routes for news in route.unacknowledged.values()]

    def note_written(self, workspace: str, written: Sequence[News]) -> None:
        for route in self._routes.get(workspace, {}).values():
            left = route.unacknowledged.items()
            route.unacknowledged = {key: news for key, news in left if news not in written}

    def retry_now(self, name: str) -> None:
        """A receiver is back, so nothing for it need wait any longer."""
        for workspace, routes in self._routes.items():
            for backoff, _ in routes[name].failing.values() if name in routes else ():
                backoff.reset()
                self._background.ask_for_pass(workspace)

    def send(self, source: Source) -> float:
        """Start sending what is due. Return when more will be, in seconds since the epoch."""
        return min((self._send(channel, source) for channel in self._channels), default=math.inf)

    def _send(self, channel: Channel[Any], source: Source) -> float:
        workspace = source.agent.workspace
        pending = {delivery.key: delivery for delivery in channel.pending(source)}
        if not pending and channel.name not in self._routes.get(workspace, {}):
            return math.inf
        route = self._routes.setdefault(workspace, {}).setdefault(channel.name, _Route())
        if source.queue and route.failing.keys() - pending.keys():
            route.failing = {key: value for key, value in route.failing.items() if key in pending}
            self._report(channel.name)
        held = {k: until for k, (b, _) in route.failing.items() if (until := b.holds_until())}
        due = [
            d for key, d in pending.items() if key not in held and key not in route.unacknowledged
        ]
        places = {key: place for place, key in enumerate(route.failing)}
        due.sort(key=lambda delivery: places.get(delivery.key, -1))
        if due:
            outcomes: list[Outcome] = []
            self._background.start(
                channel.name,
                workspace,
                lambda: outcomes.extend(channel.send(source, due)),
                partial(self._ended, channel, source, route, due, outcomes),
            )
        return min(held.values(), default=math.inf)

    def _ended(
        self,
        channel: Channel[Any],
        source: Source,
        route: _Route,
        deliveries: list[Delivery[Any]],
        outcomes: list[Outcome],
        failure: AgentTodoError | None,
    ) -> None:
        name = one_line(source.agent.spec.id)
        ended = list(zip(deliveries, outcomes, strict=False))
        if failure:  # The one that met the error goes last next time, in case it is the cause.
            rest = deliveries[len(outcomes) :]
            ended += [(delivery, Retry(failure)) for delivery in (*rest[1:], *rest[:1])]
        for delivery, outcome in ended:
            backoff, _ = route.failing.pop(delivery.key, (Backoff(channel.longest_retry), None))
            if isinstance(outcome, Retry):
                backoff.fail()
                route.failing[delivery.key] = backoff, outcome.error
                continue
            route.unacknowledged[delivery.key] = partial(
                _acknowledge, channel, source, delivery, outcome
            )
            if isinstance(outcome, Rejected):
                log.warning(
                    "%s: could not send %s: %s", name, one_line(delivery.label), outcome.reason
                )
            elif not outcome.is_needless:
                log.info("%s: sent %s", name, one_line(delivery.label))
        self._report(channel.name)

    def _report(self, name: str) -> None:
        if name in self._faults and not self._background.is_closed:
            routes = (routes[name] for routes in self._routes.values() if name in routes)
            own = [error for route in routes for _, error in route.failing.values()]
            self._faults[name].update([*self._other_faults.get(name, ()), *own])


def _acknowledge(
    channel: Channel[Any],
    source: Source,
    delivery: Delivery[Any],
    outcome: Sent | Rejected,
    queue: Queue,
    now: datetime,
) -> None:
    channel.acknowledge(source, queue, delivery, outcome, now)
