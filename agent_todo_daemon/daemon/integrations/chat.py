"""Tells each chat what became of its tasks, through OpenClaw's gateway and at no cost in turns."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats import sending, store, texts
from agent_todo_daemon.chats.store import Chats
from agent_todo_daemon.core.deliveries import kind_of
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.outbox import Delivery, Outcome, Rejected, Retry, Sent, Source
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase


class Notice(NamedTuple):
    """One entry of a task's `notices_owed`. One that is no news is only acknowledged."""

    task: Task
    owed: str
    is_news: bool


class ChatIntegration(Integration):
    """It is always on, since a task can owe its chat a word after the plugin is gone."""

    def __init__(self, _: object, context: Context) -> None:
        super().__init__("chat")
        self.channels.append(ChatChannel(context))
        context.on_gateway_connected.append(lambda: context.outbox.retry_now(ChatChannel.name))


class ChatChannel:
    """Results, questions, final failures and stalls, each to the chat that its task came from."""

    name = "chat"
    longest_retry = 60.0

    def __init__(self, context: Context) -> None:
        self._gateway = context.openclaw.gateway
        self._chats = Chats(context.loaded.registry.origin.settings)

    def pending(self, source: Source) -> list[Delivery[Notice]]:
        if (queue := source.queue) is None:
            return []
        return [
            Delivery(
                f"{source.agent.workspace} {task.id} {owed}",
                f"a message to the chat of {task.short_id} ({kind_of(owed)})",
                Notice(task, owed, texts.is_news(queue, task, kind_of(owed))),
            )
            for task in queue.tasks
            for owed in task.notices_owed
            if task.chat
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
                queue.record(
                    task, "not delivered", now, outcome.reason.render(source.agent.policy.language)
                )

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
