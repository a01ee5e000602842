"""The relay: hand-offs between machines, over NATS JetStream."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.core.deliveries import hand_off_state
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.background import Background, Backoff
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.integrations.relay.broker import BrokerConnection
from agent_todo_daemon.daemon.integrations.relay.consumer import Consumer
from agent_todo_daemon.daemon.integrations.relay.handoffs import mark_sent, owed_messages
from agent_todo_daemon.daemon.integrations.relay.messages import Message
from agent_todo_daemon.daemon.integrations.relay.presence import Presence
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import one_line
from agent_todo_daemon.settings.sections import RelaySettings

log = logging.getLogger(__name__)

_LONGEST_RETRY = 30
_LONGEST_CATCH_UP = 50.0  # `--once` may run every minute.


class Relay(Integration):
    def __init__(self, settings: RelaySettings, background: Background) -> None:
        super().__init__("relay")
        self._background = background
        self._host = settings.host
        self._failures: dict[str, AgentTodoError | None] = {}
        self._backoffs = defaultdict[str, Backoff](partial(Backoff, _LONGEST_RETRY))
        self._involved: set[str] = set()
        self._presence = Presence(
            settings.host, lambda error: background.call_soon(partial(self._note, "twin", error))
        )
        self._consumer = Consumer(lambda message: self._broker.publish(message))
        self._broker: BrokerConnection = BrokerConnection(
            settings,
            self._presence,
            self._consumer.take,
            lambda error: background.call_soon(partial(self._link_changed, error)),
        )

    def follow(self, loaded: LoadedConfig, reconcilers: Mapping[str, Reconciler]) -> None:
        self._consumer.follow(loaded)
        self._presence.settings = loaded.registry.origin.settings
        self._presence.agents = dict(
            reconciler.agent.spec.known_as() for reconciler in reconcilers.values()
        )
        self._broker.announce()

    def listen(self) -> None:
        self._broker.start()

    def catch_up(self) -> None:
        self._broker.start()
        self._broker.caught_up.wait(_LONGEST_CATCH_UP)

    def after_pass(self, reconciler: Reconciler, outcome: PassResult | None) -> float:
        workspace, stream = reconciler.agent.workspace, self._broker.stream
        self._involved.discard(workspace)
        if not outcome or not any(task.relayed for task in outcome.queue.tasks):
            return math.inf
        self._involved.add(workspace)
        if not stream:
            return math.inf
        if not (
            owed := owed_messages(reconciler.agent, outcome.queue, stream, reconciler.agent.now())
        ):
            self._note(workspace, None)
            return math.inf
        if retry := self._backoffs[workspace].holds_until():
            return retry
        work = partial(self._send, reconciler.agent_for_background(), owed, stream)
        self._background.start("relay", workspace, work, partial(self._ended, workspace))
        return math.inf

    def stop(self) -> None:
        self._broker.stop()

    def _send(self, agent: Agent, owed: list[tuple[Task, Message]], stream: str) -> None:
        failures = self._broker.send([message for _, message in owed])
        sent = [pair for pair, failure in zip(owed, failures, strict=True) if not failure]
        mark_sent(agent, {task.id: hand_off_state(task) for task, _ in sent}, stream)
        for task, message in sent:
            what = f"{message.kind} of {task.short_id} to {message.receiver}"
            log.info("%s: sent the %s", one_line(agent.spec.id), one_line(what))
        if failure := next(filter(None, failures), None):
            raise failure

    def _ended(self, workspace: str, failure: AgentTodoError | None) -> None:
        if failure:
            self._backoffs[workspace].fail()
        else:
            self._backoffs.pop(workspace, None)
        # While the link is down, its own complaint speaks for all.
        self._note(workspace, failure if self._broker.stream else None)

    def _link_changed(self, failure: AgentTodoError | None) -> None:
        if failure is None:
            log.info("relay: connected as %s", self._host)
            self._backoffs.clear()
            for workspace in self._involved:
                self._background.look(workspace)
        self._note("link", failure)

    def _note(self, subject: str, failure: AgentTodoError | None) -> None:
        if failure or self._failures.get(subject):
            self._failures[subject] = failure
            self.faults.update(filter(None, self._failures.values()))
