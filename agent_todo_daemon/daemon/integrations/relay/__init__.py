"""The relay: hand-offs between machines, over NATS JetStream."""

from __future__ import annotations

import logging
import math
from collections.abc import Mapping
from functools import partial

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.integrations.relay.broker import BrokerConnection
from agent_todo_daemon.daemon.integrations.relay.channel import RelayChannel
from agent_todo_daemon.daemon.integrations.relay.consumer import Consumer
from agent_todo_daemon.daemon.integrations.relay.presence import Presence
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.settings.sections import RelaySettings

log = logging.getLogger(__name__)

_LONGEST_CATCH_UP = 50.0  # `--once` may run every minute.


class Relay(Integration):
    """Carries hand-offs to and from other machines."""

    def __init__(self, settings: RelaySettings, context: Context) -> None:
        super().__init__("relay")
        self._context = context
        self._host = settings.host
        self._failures: dict[str, AgentTodoError | None] = {}
        self._involved: set[str] = set()
        call_soon = context.background.call_soon
        self._presence = Presence(
            settings.host, lambda error: call_soon(partial(self._note, "twin", error))
        )
        self._consumer = Consumer(lambda message: self._broker.publish(message))
        self._broker: BrokerConnection = BrokerConnection(
            settings,
            self._presence,
            self._consumer.take,
            lambda error: call_soon(partial(self._connection_changed, error)),
        )
        self.channels.append(RelayChannel(self._broker))

    def follow(self, loaded: LoadedConfig, reconcilers: Mapping[str, Reconciler]) -> None:
        self._consumer.follow(loaded)
        self._presence.settings = loaded.registry.origin.settings
        specs = (spec for spec in loaded.registry.specs if spec.policy.enabled)
        self._presence.agents = dict(spec.known_as() for spec in specs)
        self._broker.announce()

    def listen(self) -> None:
        self._broker.start()

    def catch_up(self) -> None:
        self._broker.start()
        self._broker.caught_up.wait(_LONGEST_CATCH_UP)

    def after_pass(self, reconciler: Reconciler, result: PassResult | None) -> float:
        self._involved.discard(reconciler.agent.workspace)
        if result and any(task.relayed for task in result.queue.tasks):
            self._involved.add(reconciler.agent.workspace)
        return math.inf

    def stop(self) -> None:
        self._broker.stop()

    def _connection_changed(self, failure: AgentTodoError | None) -> None:
        if failure is None:
            log.info("relay: connected as %s", self._host)
            self._context.outbox.retry_now("relay")
            for workspace in self._involved:
                self._context.background.ask_for_pass(workspace)
        self._note("connection", failure)

    def _note(self, subject: str, failure: AgentTodoError | None) -> None:
        if failure or self._failures.get(subject):
            self._failures[subject] = failure
            self.faults.update(filter(None, self._failures.values()))
