"""Alerts: each goes once to every entry of `alerts`, through Apprise or to a chat."""

from __future__ import annotations

import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from agent_todo_daemon.chats.sending import AlertChat
from agent_todo_daemon.core.alerts import forget_alert, owed_alerts
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.outbox import Delivery, Outcome, Rejected, Retry, Sent, Source
from agent_todo_daemon.digests import digest
from agent_todo_daemon.errors import AgentTodoError, Refused

if TYPE_CHECKING:
    from apprise import NotifyBase

READ_TIMEOUT = 60.0
# Discord, Slack, Mattermost and Matrix all notify a whole room, or a role, for one of these.
_PING = re.compile(r"@(?=(?:everyone|here|channel|all|room)\b)|<(?=[@!])", re.IGNORECASE)
_ROOM_FOR_MARKUP = 20
_LONGEST_IN_A_CHAT = 1900  # One message, even on Discord.


class AlertText(NamedTuple):
    """An alert in the owner's language."""

    name: str
    title: str
    body: str


class Alerts(Integration):
    """One channel for each entry, so that a slow or broken one holds up no other."""

    def __init__(self, urls: Sequence[str], context: Context) -> None:
        super().__init__("alerts")
        for number, url in enumerate(urls, start=1):
            transmit = partial(_through_apprise, number, url)
            if url.startswith("openclaw:"):
                transmit = partial(_to_chat, context, AlertChat(url))
            self.channels.append(AlertChannel(number, urls, transmit))


class AlertChannel:
    """The alerts for one entry. The daemon's state says which entries have an alert already."""

    longest_retry = 600.0

    def __init__(
        self, number: int, urls: Sequence[str], transmit: Callable[[AlertText], None]
    ) -> None:
        self.name = f"alert {number}"
        self._own = digest(urls[number - 1])
        self._all = set(map(digest, urls))
        self._transmit = transmit

    def pending(self, source: Source) -> list[Delivery[AlertText]]:
        state, language = source.state, source.agent.policy.language
        of_tasks = owed_alerts(source.queue, source.agent.spec.id) if source.queue else []
        texts = [
            AlertText(alert.name, alert.title.render(language), alert.body.render(language))
            for alert in (*source.alerts, *of_tasks)
        ]
        texts += [AlertText(name, *parts) for name, parts in state.messages.items()]
        # What a damaged queue owes cannot be known, so nothing is forgotten then.
        if source.queue and (stale := state.alerts_sent.keys() - {text.name for text in texts}):
            for name in stale:
                del state.alerts_sent[name]
            state.save()
        lasting = {alert.name for alert in source.alerts}
        return [
            Delivery(text.name, f"an alert: {text.title}", text)
            for text in texts
            # One that all have is still to be acknowledged, unless its cause must end first.
            if self._own not in (sent := set(state.alerts_sent.get(text.name, ())))
            or (self._all <= sent and text.name not in lasting)
        ]

    def send(self, source: Source, deliveries: list[Delivery[AlertText]]) -> Iterator[Outcome]:
        sent = source.state.alerts_sent
        for delivery in deliveries:
            if self._own in sent.get(delivery.key, ()):
                yield Sent(is_needless=True)
                continue
            try:
                self._transmit(delivery.payload)
            except AgentTodoError as error:
                yield Retry(error)
            else:  # Saved at once, since no receiver of alerts discards a duplicate.
                sent.setdefault(delivery.key, []).append(self._own)
                source.state.save()
                yield Sent()

    def acknowledge(
        self,
        source: Source,
        queue: Queue,
        delivery: Delivery[AlertText],
        outcome: Sent | Rejected,
        now: datetime,
    ) -> None:
        state = source.state
        if self._all <= set(state.alerts_sent.get(delivery.key, ())):
            forget_alert(queue, delivery.key)
            if delivery.key in state.messages:
                state.messages = {n: m for n, m in state.messages.items() if n != delivery.key}
                state.save()


def service_for(number: int, url: str) -> NotifyBase:
    """A URL is named by its place in the list, since any part of it may be a secret."""
    import apprise  # It takes tens of megabytes, which a daemon with no alert to send can save.

    for name in ("apprise", "urllib3"):  # Their own messages quote URLs.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    service = apprise.Apprise.instantiate(url, asset=apprise.AppriseAsset(async_mode=False))
    if not service:
        raise Refused(
            "Apprise does not understand entry {number} of `alerts`.",
            "`apprise --details` lists the forms that it takes.",
            number=number,
        )
    return service


def _through_apprise(number: int, url: str, alert: AlertText) -> None:
    import apprise

    service = service_for(number, url)
    if not re.search("[?&]rto=", url):
        service.socket_read_timeout = READ_TIMEOUT
    title = _fitted(_without_pings(f"[agent-todo] {alert.title}"), service.title_maxlen or 100)
    # Many services put the title into the body, and count both.
    room = max(service.body_maxlen - len(title) - _ROOM_FOR_MARKUP, service.body_maxlen // 3)
    began = time.monotonic()
    is_sent = apprise.Apprise(service).notify(
        title=title,
        body=_fitted(_without_pings(alert.body), room),
        notify_type="warning",
        body_format="text",
    )
    # A receiver that took the request and is slow to answer has the alert all the same.
    longest_wait = service.socket_read_timeout
    has_timed_out = time.monotonic() - began >= longest_wait > service.socket_connect_timeout
    if not is_sent and not has_timed_out:
        raise Refused(
            "An alert did not reach entry {number} of `alerts`.",
            "It will be sent again.",
            number=number,
        )


def _to_chat(context: Context, chat: AlertChat, alert: AlertText) -> None:
    text = _without_pings(f"[agent-todo] {alert.title}\n{alert.body}")
    chat.send(context.openclaw.gateway, _fitted(text, _LONGEST_IN_A_CHAT))


def _without_pings(text: str) -> str:
    return _PING.sub("\\g<0>\u200b", text.encode(errors="replace").decode())


def _fitted(text: str, limit: int) -> str:
    """Cut the middle, since an alert ends with what to do. Services count in UTF-16 units."""
    limit -= min(sum(ord(character) > 0xFFFF for character in text), limit // 2)
    if len(text) <= limit:
        return text
    tail = limit // 3
    return f"{text[: limit - tail - 1]}…{text[len(text) - tail :]}"
