"""One agent's alerts: sending each to every URL once, through Apprise."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.state import AgentState, digest
from agent_todo_daemon.core.alerts import DAMAGED, Alert
from agent_todo_daemon.daemon.background import Background, Backoff
from agent_todo_daemon.errors import AgentTodoError, Refused

if TYPE_CHECKING:
    from apprise import Apprise

log = logging.getLogger(__name__)

_LONGEST_RETRY = 600


class AlertChannel:
    def __init__(self, background: Background, state: AgentState) -> None:
        self._background = background
        self._state = state
        self._backoffs = defaultdict[str, Backoff](partial(Backoff, _LONGEST_RETRY))

    def told(self, urls: Sequence[str]) -> set[str]:
        """Name the alerts that have reached every URL."""
        everyone = set(map(digest, urls))
        return {name for name, sent in self._state.alerts_sent.items() if everyone <= set(sent)}

    def send_owed(self, agent: Agent, urls: Sequence[str], alerts: list[Alert]) -> float:
        """Return when a failed send is to be tried again, in seconds since the epoch."""
        sent = self._state.alerts_sent
        names = {alert.name for alert in alerts}
        # What a damaged queue owes cannot be known, so nothing is forgotten then.
        if DAMAGED not in names and (stale := sent.keys() - names):
            for name in stale:
                del sent[name]
            self._state.save()
        due = math.inf
        for number, url in enumerate(urls, start=1):
            alert = next((a for a in alerts if digest(url) not in sent.get(a.name, ())), None)
            if alert and (retry := self._backoffs[url].holds_until()):
                due = min(due, retry)
            elif alert:
                work = partial(_send, alert, number, url, agent.policy.language)
                self._background.start(
                    "alert", agent.workspace, work, partial(self._ended, alert, url)
                )
        return due

    def _ended(self, alert: Alert, url: str, failure: AgentTodoError | None) -> None:
        if failure is None:
            self._state.alerts_sent.setdefault(alert.name, []).append(digest(url))
            self._state.save()
            self._backoffs[url].reset()
            log.info("sent an alert: %s", alert.title)
            return
        if not self._backoffs[url].is_failing:
            log.warning("%s (%s)", failure, alert.title)
        self._backoffs[url].fail()


def notifier_for(number: int, url: str) -> Apprise:
    """A URL is named by its place in the list, since any part of it may be a secret."""
    import apprise  # It takes tens of megabytes, which a daemon with no alert to send can save.

    for name in ("apprise", "urllib3"):  # Their own messages quote URLs.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    notifier = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False))
    if not notifier.add(url):
        raise Refused(
            "Apprise does not understand entry {number} of `alerts`.",
            "`apprise --details` lists the forms that it takes.",
            number=number,
        )
    return notifier


def _send(alert: Alert, number: int, url: str, language: str) -> None:
    is_sent = notifier_for(number, url).notify(
        title=f"[agent-todo] {alert.title.render(language)}",
        body=alert.body.render(language).encode(errors="replace").decode(),
        notify_type="warning",
        body_format="text",
    )
    if not is_sent:
        raise Refused(
            "An alert did not reach entry {number} of `alerts`.",
            "It will be sent again.",
            number=number,
        )
