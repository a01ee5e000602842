"""One agent's wakes: sending each when it is due, and remembering how it went."""

from __future__ import annotations

import logging
import math
import time
from datetime import datetime
from functools import partial

from agent_todo_daemon.actions.heartbeat import Waking
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.wakes import Wake, next_wake
from agent_todo_daemon.daemon.background import Background, Backoff
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import one_line
from agent_todo_daemon.runtimes.command import ring

log = logging.getLogger(__name__)

_LONGEST_RETRY = 120


class RunManager:
    def __init__(self, background: Background, state: AgentState) -> None:
        self._background = background
        self._state = state
        self._backoff = Backoff(_LONGEST_RETRY)
        self.sent_count = self.failed_count = 0
        self._logged_failure = ""

    def waking(self, loaded: LoadedConfig, agent: Agent) -> Waking:
        if loaded.runtime_for(agent.spec) == "off":
            return Waking.IS_OFF
        return Waking.FAILS if self._state.wakes.failure else Waking.WORKS

    def ring_if_due(self, loaded: LoadedConfig, agent: Agent, queue: Queue, now: datetime) -> float:
        """Return when a wake will next be due, in seconds since the epoch."""
        way = loaded.runtime_for(agent.spec)
        self._state.wakes.rewind(now.timestamp())
        wake = way != "off" and next_wake(queue, self._state.wakes, agent.policy, now)
        if not wake:
            self._backoff.reset()
            return math.inf
        if retry := self._backoff.holds_until():
            return max(wake.due, retry)
        if wake.due > now.timestamp():
            return wake.due
        on_sent = partial(self._background.call_soon, partial(self._sent, agent, wake))
        processes = self._background.processes
        work = partial(
            ring, loaded, agent, wake, agent.brief(queue), self._state, processes, on_sent
        )
        self._background.start(way, agent.workspace, work, partial(self._ended, agent))
        return math.inf

    def _sent(self, agent: Agent, wake: Wake) -> None:
        self._state.wakes.note(wake, time.time())
        self._backoff.reset()
        self.sent_count += 1
        self._state.save()
        verb = "reminded of" if wake.is_reminder else "woken for"
        log.info("%s: %s %s", one_line(agent.spec.id), verb, wake.task.short_id)

    def _ended(self, agent: Agent, failure: AgentTodoError | None) -> None:
        if failure and self._background.is_closed:
            return  # We stopped it ourselves.
        text = self._state.wakes.failure = str(failure or "")
        self._state.save()
        if text and text != self._logged_failure:
            log.warning("%s: the wake failed. %s", one_line(agent.spec.id), text)
        self._logged_failure = text
        if failure:
            self._backoff.fail()
            self.failed_count += 1
