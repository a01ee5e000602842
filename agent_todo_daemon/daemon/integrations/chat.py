"""Tells each chat what became of its tasks, through OpenClaw's gateway and at no cost in turns."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats import sending, store, texts
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.core.deliveries import STALLED_NOTICE, kind_of
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.outbox import Delivery, Outcome, Rejected, Retry, Sent, Source
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase, shortened

# After downtime every overdue task has stalled, and most are about to start.
_CATCH_UP_SECONDS = 10


class Notice(NamedTuple):
    """One entry of a task's `notices_owed`. One that is no news is only acknowledged."""

    task: Task
    owed: str
    is_news: bool


class ChatIntegration(Integration):
    """Tells chats of their tasks.

    It is always on, since a task can owe its chat a word after the plugin is gone.
    """

    def __init__(self, _: object, context: Context) -> None:
        super().__init__("chat")
        self._channel = ChatChannel(context)
        self.channels.append(self._channel)
        context.on_gateway_connected.append(lambda: context.outbox.retry_now(ChatChannel.name))

    def after_pass(self, reconciler: Reconciler, result: PassResult | None) -> float:
        until = self._channel.caught_up_at
        is_holding = result and time.time() < until and any(map(_owes_stall, result.queue.active()))
        return until if is_holding else math.inf


class ChatChannel:
    """Results, questions, final failures and stalls, each to the chat that its task came from."""

    name = "chat"
    longest_retry = 60.0

    def __init__(self, context: Context) -> None:
        self._gateway = context.openclaw.gateway
        self._chats = Chats(context.loaded.registry.origin.settings)
        self.caught_up_at = 0 if context.is_once else time.time() + _CATCH_UP_SECONDS

    def pending(self, source: Source) -> list[Delivery[Notice]]:
        if (queue := source.queue) is None:
            return []
        is_catching_up = time.time() < self.caught_up_at and not queue.is_paused
        return [
            Delivery(
                f"{source.agent.workspace} {task.id} {owed}",
                f"a message to the chat of {task.short_id} ({kind_of(owed)})",
                Notice(task, owed, texts.is_news(queue, task, kind_of(owed))),
            )
            for task in queue.active()
            for owed in task.notices_owed
            if task.chat and not (_owes_stall(task) and (is_catching_up or task.open_run))
        ]

    def send(self, source: Source, deliveries: list[Delivery[Notice]]) -> Iterator[Outcome]:
        for delivery in deliveries:
            try:
                yield self._send(source.agent, delivery)
            except sending.Undeliverable as error:
                yield Rejected(error.cause)
            except AgentTodoError as error:
                yield Retry(error)

    def acknowledge(
        self,
        source: Source,
        queue: Queue,
        delivery: Delivery[Notice],
        outcome: Sent | Rejected,
        now: datetime,
    ) -> None:
        notice = delivery.payload
        if (task := queue.lookup(notice.task.id)) and notice.owed in task.notices_owed:
            task.notices_owed = [owed for owed in task.notices_owed if owed != notice.owed]
            if isinstance(outcome, Rejected):
                reason = outcome.reason.render(source.agent.policy.language)
                queue.record(task, "not delivered", now, reason)
                if task.is_finished:  # A blocked one has an alert of its own.
                    _tell_the_owner(source, task, reason)

    def _send(self, agent: Agent, delivery: Delivery[Notice]) -> Outcome:
        task, owed, is_news = delivery.payload
        if not is_news:
            return Sent(is_needless=True)
        if not (turn := self._chats.turn(task.chat)):
            return Rejected(Phrase("the record of its chat is lost"))
        owner = agent.owner_of(task)
        text = texts.notice(task, kind_of(owed), turn, owner.policy, agent.now())
        self._chats.admit(turn.chat.id, owner.id)  # So that an answer finds the task.
        sending.send_once(self._gateway, self._chats, turn.chat, turn.session, text, delivery.key)
        with self._chats.editing(turn.chat.id) as chat:
            store.note_said(chat, owner.id, text)
            store.note_news(chat, text)
        return Sent()


def _owes_stall(task: Task) -> bool:
    return STALLED_NOTICE in map(kind_of, task.notices_owed)


def _tell_the_owner(source: Source, task: Task, reason: str) -> None:
    policy, state = source.agent.policy, source.state
    if not policy.has_alerts:
        return
    agent_id = source.agent.spec.id
    title = Phrase("{agent}: a chat was not told", agent=agent_id)
    body = Phrase(
        'What became of task {id} "{title}" could not be sent to its chat ({reason}). '
        "`agent-todo --agent {agent} show {id}` has it.",
        agent=agent_id,
        id=task.short_id,
        title=shortened(task.title),
        reason=reason,
    )
    text = [part.render(policy.language) for part in (title, body)]
    state.messages = state.messages | {f"undelivered:{task.id}": text}
    state.save()
