"""One agent's wakes: sending each when it is due, and remembering how it went."""

from __future__ import annotations

import logging
import math
import time
from datetime import datetime
from functools import partial

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.wakes import Wake, next_wake
from agent_todo_daemon.daemon.errands import Backoff, Errands
from agent_todo_daemon.daemon.memory import Memory
from agent_todo_daemon.daemon.ring import ring
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import one_line
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.fleet import Fleet
from agent_todo_daemon.queue.heartbeat import Waking

log = logging.getLogger(__name__)

_LONGEST_RETRY = 120


class Bell:
    def __init__(self, errands: Errands, memory: Memory) -> None:
        self._errands = errands
        self._memory = memory
        self._backoff = Backoff(_LONGEST_RETRY)
        self.sent_count = self.failed_count = 0
        self._logged_failure = ""

    def waking(self, fleet: Fleet, agent: Agent) -> Waking:
        if fleet.way_to_wake(agent.member) == "off":
            return Waking.IS_OFF
        return Waking.FAILS if self._memory.wakes.failure else Waking.WORKS

    def ring_if_due(self, fleet: Fleet, agent: Agent, queue: Queue, now: datetime) -> float:
        """Return when a wake will next be due, in seconds since the epoch."""
        way = fleet.way_to_wake(agent.member)
        self._memory.wakes.rewind(now.timestamp())
        wake = way != "off" and next_wake(queue, self._memory.wakes, agent.policy, now)
        if not wake:
            self._backoff.reset()
            return math.inf
        if retry := self._backoff.holds_until():
            return max(wake.due, retry)
        if wake.due > now.timestamp():
            return wake.due
        on_sent = partial(self._errands.post, partial(self._sent, agent, wake))
        children = self._errands.children
        work = partial(
            ring, fleet, agent, wake, agent.brief(queue), self._memory, children, on_sent
        )
        self._errands.start(way, agent.workspace, work, partial(self._ended, agent))
        return math.inf

    def _sent(self, agent: Agent, wake: Wake) -> None:
        self._memory.wakes.note(wake, time.time())
        self._backoff.reset()
        self.sent_count += 1
        self._memory.save()
        verb = "reminded of" if wake.is_reminder else "woken for"
        log.info("%s: %s %s", one_line(agent.member.id), verb, wake.task.short_id)

    def _ended(self, agent: Agent, failure: AgentTodoError | None) -> None:
        if failure and self._errands.is_closed:
            return  # We stopped it ourselves.
        text = self._memory.wakes.failure = str(failure or "")
        self._memory.save()
        if text and text != self._logged_failure:
            log.warning("%s: the wake failed. %s", one_line(agent.member.id), text)
        self._logged_failure = text
        if failure:
            self._backoff.fail()
            self.failed_count += 1
