"""One workspace's `wake` commands: running each when it is due, and dealing with how it ends."""

from __future__ import annotations

import logging
import math
import time
from datetime import datetime
from functools import partial

from agent_todo_daemon.actions.reconcile import News, PassResult
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.agents.state import AgentState, OpenWake
from agent_todo_daemon.core import lifecycle
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.runs import awaited_pids
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.core.task import new_id
from agent_todo_daemon.core.wakes import Wake, hung_at, is_since, next_wake
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.daemon.live_run import LiveRun
from agent_todo_daemon.language import Phrase, one_line, shortened
from agent_todo_daemon.runtimes.base import Accepted, Ended, Ending, RunEvent, RunRequest
from agent_todo_daemon.runtimes.command import CommandRuntime

log = logging.getLogger(__name__)

_LONGEST_RETRY = 120
_LONGEST_ERROR = 500


class WakeManager:
    """Runs the command that tells an agent to look at its queue. It starts no task itself."""

    def __init__(self, agent: Agent, state: AgentState, context: Context) -> None:
        self.agent = agent
        self.started_count = self.failed_count = 0
        self._state = state
        self._context = context
        self._backoff = Backoff(_LONGEST_RETRY)
        self._live: LiveRun | None = None
        self._is_end_given = False
        self._is_retry_asked = False
        self._awaited_pids: set[int] = set()

    @property
    def is_busy(self) -> bool:
        return self._live is not None

    @property
    def has_live_command(self) -> bool:
        return self._live is not None and not self._live.ended

    def news(self) -> list[News]:
        """A command that failed or was killed cannot finish the task that it started."""
        live, wake = self._live, self._state.open_wake
        self._is_end_given = bool(live and live.ended)
        if not (live and live.ended and wake):
            return []
        # The status of one that an earlier daemon started cannot be known.
        is_clean = live.ended.ending is Ending.REPLIED and not live.is_reattached
        if is_clean or live.ended.ending is Ending.UNAVAILABLE:
            return []
        stopped = Phrase("the wake command was stopped").render(self.agent.policy.language)
        return [partial(self._fail_attempt, wake.began, live.ended.error or stopped)]

    def update(self, result: PassResult | None) -> float:
        """Act on a pass. Return when the next is needed, in seconds since the epoch."""
        if result is None:
            return math.inf
        if self._is_end_given:
            self._live, self._state.open_wake, self._is_end_given = None, None, False
            self._state.save()
        self._is_retry_asked |= result.is_retry_asked
        queue, wake = result.queue, self._state.open_wake
        if not wake:
            return self._wake_if_due(queue, self.agent.now())
        self._awaited_pids = awaited_pids(queue)
        live = self._live or self._reattach(wake)
        if (stop_at := hung_at(queue, wake.began, self.agent.policy)) > time.time():
            return stop_at
        if not live.ended and not live.is_stop_asked:
            self._note_failure(wake.agent_id, Phrase("the wake command hung, and was stopped"))
            live.stop()
        return math.inf

    def stop_command(self) -> None:
        if self._live:
            self._live.stop()

    def _fail_attempt(self, began: float, reason: str, queue: Queue, now: datetime) -> None:
        task = running_task(queue)
        if task and task.is_started and not task.open_run and is_since(task.started_at, began):
            lifecycle.fail(queue, task, reason, self.agent.policy, now)

    def _wake_if_due(self, queue: Queue, now: datetime) -> float:
        task, wakes = running_task(queue), self._state.wakes
        is_asked, self._is_retry_asked = self._is_retry_asked, False
        spec = self.agent.owner_of(task) if task else self.agent.spec
        is_ours = self._context.loaded.runtime_for(spec) == "command" and spec.policy.enabled
        wakes.rewind(now.timestamp())
        wake = next_wake(queue, wakes, self.agent.policy, now) if is_ours else None
        if not wake or wake.task.open_run or self._context.background.is_closed:
            self._backoff.reset()
            return math.inf
        due = max(wake.due, self._backoff.holds_until() or 0)
        if is_asked and not wake.is_reminder:
            due = wakes.capped_until(self.agent.policy)
        if due > now.timestamp():
            return due
        self._start(spec, wake, queue)
        return math.inf

    def _start(self, spec: AgentSpec, wake: Wake, queue: Queue) -> None:
        self._state.open_wake = record = OpenWake(new_id(), spec.id, time.time())
        self._state.save()
        brief = self.agent.brief(queue, wake.task)
        request = self._request(record, wake.task.id, brief)
        self._live = LiveRun(request, self._context.background, partial(self._on_event, wake))
        self._live.start(self._runtime(spec))

    def _reattach(self, record: OpenWake) -> LiveRun:
        log.info("%s: an earlier wake command may be still running", one_line(record.agent_id))
        self._live = LiveRun(
            self._request(record, "", ""), self._context.background, lambda _: None
        )
        self._live.reattach(self._runtime(self.agent.spec))
        return self._live

    def _request(self, record: OpenWake, task_id: str, message: str) -> RunRequest:
        return RunRequest(
            run_id=record.id,
            agent_id=record.agent_id,
            workspace=self.agent.workspace,
            task_id=task_id,
            message=message,
            session="",
            folder=self._state.folder,
            spared=lambda: self._awaited_pids,
        )

    def _runtime(self, spec: AgentSpec) -> CommandRuntime:
        return self._context.command_runtime(spec, spec.policy.wake_command)

    def _on_event(self, wake: Wake, event: RunEvent) -> None:
        agent_id = self.agent.owner_of(wake.task).id
        if isinstance(event, Accepted):
            self._state.wakes.note(wake, time.time())
            self._backoff.reset()
            self.started_count += 1
            verb = "reminded of" if wake.is_reminder else "woken for"
            log.info("%s: %s %s", one_line(agent_id), verb, wake.task.short_id)
        elif isinstance(event, Ended) and event.error:
            error = shortened(event.error, _LONGEST_ERROR)
            self._note_failure(agent_id, Phrase("the wake failed. {error}", error=error))
        elif isinstance(event, Ended) and event.ending is not Ending.STOPPED:
            self._state.note_failure("")
        self._state.save()

    def _note_failure(self, agent_id: str, failure: Phrase) -> None:
        text = failure.render(self.agent.policy.language)
        if text != self._state.wakes.failure or not self.failed_count:
            log.warning("%s: %s", one_line(agent_id), failure)
        self._state.note_failure(text)
        self._state.save()
        self._backoff.fail()
        self.failed_count += 1
