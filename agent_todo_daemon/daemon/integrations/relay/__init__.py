"""The relay: hand-offs between machines, over NATS JetStream."""

from __future__ import annotations

import logging
import math
import os
from collections.abc import Mapping
from functools import partial

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.integrations.relay.broker import BrokerConnection
from agent_todo_daemon.daemon.integrations.relay.channel import RelayChannel
from agent_todo_daemon.daemon.integrations.relay.consumer import Consumer
from agent_todo_daemon.daemon.integrations.relay.messages import host_of
from agent_todo_daemon.daemon.integrations.relay.presence import Presence
from agent_todo_daemon.daemon.integrations.relay.repeats import repeat_time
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
        # The workspaces that have hand-offs, and when each next repeats an offer to each machine.
        self._involved: dict[str, dict[str, float]] = {}
        self._places: dict[str, str] = {}
        self._received: dict[str, set[str]] = {}  # The open tasks from afar, by workspace.
        self._lost: dict[str, set[str]] = {}
        call_soon = context.background.call_soon
        self._presence = Presence(
            settings.host,
            on_twin=lambda error: call_soon(partial(self._note, "twin", error)),
            on_heard=lambda host, is_new_mark: call_soon(partial(self._heard, host, is_new_mark)),
        )
        self._consumer = Consumer(lambda message: self._broker.publish(message))
        self._broker: BrokerConnection = BrokerConnection(
            settings,
            self._presence,
            self._consumer.take,
            lambda error: call_soon(partial(self._connection_changed, error)),
        )
        self.channels.append(RelayChannel(self._broker, self._presence))

    def follow(self, loaded: LoadedConfig, reconcilers: Mapping[str, Reconciler]) -> None:
        self._consumer.follow(loaded)
        self._presence.settings = loaded.registry.origin.settings
        specs = (spec for spec in loaded.registry.specs if spec.policy.enabled)
        self._presence.agents = dict(spec.known_as() for spec in specs)
        places = {spec.id: spec.workspace for spec in loaded.registry.specs}
        if places != self._places:
            self._places = places
            self._presence.renew_mark()
        self._broker.announce()

    def listen(self) -> None:
        self._broker.start()

    def catch_up(self) -> None:
        self._broker.start()
        self._broker.caught_up.wait(_LONGEST_CATCH_UP)

    def after_pass(self, reconciler: Reconciler, result: PassResult | None) -> float:
        workspace = reconciler.agent.workspace
        if result:
            relayed = [task for task in result.queue.active() if task.relayed]
            self._note_involvement(workspace, relayed)
            self._notice_losses(workspace, relayed, [t for t in result.queue.lost if t.relayed])
        elif not os.path.isdir(workspace):
            self._notice_losses(workspace, [], [])
        return math.inf

    def stop(self) -> None:
        self._broker.stop()

    def _note_involvement(self, workspace: str, relayed: list[Task]) -> None:
        repeats: dict[str, float] = {}
        for task in relayed:
            host = host_of(task.delegated_to)
            repeats[host] = min(repeat_time(task, self._presence), repeats.get(host, math.inf))
        if relayed:
            self._involved[workspace] = repeats
        else:
            self._involved.pop(workspace, None)

    def _heard(self, host: str, is_new_mark: bool) -> None:
        for workspace, repeats in self._involved.items():
            if is_new_mark or self._presence.heard_at(host) >= repeats.get(host, math.inf):
                self._context.background.ask_for_pass(workspace)

    def _notice_losses(self, workspace: str, relayed: list[Task], lost: list[Task]) -> None:
        """Have the senders ask when a task has vanished, and again when it has been restored."""
        has_vanished = self._received.get(workspace, set()) - {task.id for task in relayed}
        lost_ids = {task.id for task in lost}
        if has_vanished or lost_ids != self._lost.get(workspace, set()):
            self._presence.renew_mark()
            self._broker.announce()
        self._received[workspace] = {t.id for t in relayed if t.delegated_by and not t.is_finished}
        self._lost[workspace] = lost_ids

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
