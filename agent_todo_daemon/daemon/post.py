"""The daemon's view of one workspace: whether it needs a look, and what to log about it."""

from __future__ import annotations

import logging
import os
import time

from agent_todo_daemon.errors import AgentTodoError, Busy, DamagedQueue
from agent_todo_daemon.language import one_line
from agent_todo_daemon.paths import fingerprint
from agent_todo_daemon.queue.agent import CACHE, Agent
from agent_todo_daemon.queue.directory import Directory, Member
from agent_todo_daemon.queue.reconcile import Outcome, reconcile
from agent_todo_daemon.workspace.heartbeat import HEARTBEAT
from agent_todo_daemon.workspace.store import TASKS

log = logging.getLogger(__name__)

_FIRST_RETRY = 0.001
_LAST_RETRY = 2.0
# A file caught in the middle of a save, or a lock held by a command, is not worth a word.
_GRACE_FOR_FAULT = 0.5
_GRACE_FOR_LOCK = 10.0


class Complaints:
    """Logs each problem once, for as long as it lasts."""

    def __init__(self, subject: str = "") -> None:
        self.standing: list[str] = []
        self._prefix = f"{one_line(subject)}: " if subject else ""

    def update(self, problems: list[str]) -> None:
        for problem in problems:
            if problem not in self.standing:
                log.warning("%s%s", self._prefix, problem)
        self.standing = problems


class Post:
    """`due` is when to look again, in seconds since the epoch, if nothing changes before."""

    def __init__(self, directory: Directory, member: Member) -> None:
        self.complaints = Complaints(member.id)
        self.due: float | None = None
        self._problems: list[AgentTodoError] = []
        self._troubled_since: float | None = None
        self._has_ready_work = False
        self._is_tick_owed = False
        self.assign(directory, member)

    def assign(self, directory: Directory, member: Member) -> None:
        # With no patience, a held lock is tried again later and stalls no other workspace.
        self.agent = Agent(directory, member, self._problems.append, patience=0)
        self.name = one_line(member.id)
        self.watched = [self.agent.files.path(name) for name in (TASKS, member.policy.inbox)]
        self._swept = self.watched + [self.agent.files.path(name) for name in (HEARTBEAT, CACHE)]
        self._seen: object = None

    def has_changed(self) -> bool:
        return self._seen != self._fingerprints()

    def tick(self) -> bool:
        """Allow a claim, and tell whether that is worth a look."""
        self._is_tick_owed |= self._has_ready_work or self.has_changed()
        return self._is_tick_owed

    def look_once(self) -> None:
        """Make a scheduled pass that no later one follows."""
        self.agent.patience = _GRACE_FOR_LOCK
        self._is_tick_owed = True
        self.look(report_at_once=True)

    def look(self, report_at_once: bool = False) -> None:
        # Taken first, so that a change made during the pass is seen by the next sweep.
        self._seen = self._fingerprints()
        self.due = None
        self._problems.clear()
        try:
            if os.path.lexists(self.agent.workspace):
                may_claim = self._is_tick_owed or self.agent.policy.claim_on_change
                self._note(reconcile(self.agent, self.agent.now(), may_claim))
            self._is_tick_owed = False
        except AgentTodoError as error:
            self._problems.append(error)
        except Exception as error:  # A fault of ours in one workspace must not stop the rest.
            self._problems.append(AgentTodoError("Unexpected {error}", error=repr(error)))
        if self.has_changed():
            self._seen = None  # Or deleting a file that the pass made would look like no change.
        self._handle_problems(report_at_once)

    def _fingerprints(self) -> object:
        found = [fingerprint(path) for path in self._swept]
        return found if any(found) else os.path.isdir(self.agent.workspace)

    def _note(self, outcome: Outcome) -> None:
        self._has_ready_work = outcome.has_ready_work
        self.due = outcome.look_again.timestamp() if outcome.look_again else None
        for event, task in outcome.events:
            reason = f" ({task.blocked_reason})" if event == "blocked" else ""
            log.info(
                "%s: %s %s %s", self.name, event, task.short_id, _shortened(task.title + reason)
            )
        if outcome.redrew_inbox and not outcome.events:
            log.info("%s: wrote %s", self.name, one_line(self.agent.policy.inbox))
        if outcome.wrote_block:
            log.info("%s: wrote the block in %s", self.name, HEARTBEAT)

    def _handle_problems(self, report_at_once: bool) -> None:
        if not self._problems:
            if self.complaints.standing:
                log.info("%s: in order again", self.name)
            self.complaints.update([])
            self._troubled_since = None
            return
        self._troubled_since = self._troubled_since or time.monotonic()
        trouble = time.monotonic() - self._troubled_since
        is_busy = all(isinstance(problem, Busy) for problem in self._problems)
        is_reported = report_at_once or trouble >= (
            _GRACE_FOR_LOCK if is_busy else _GRACE_FOR_FAULT
        )
        if is_reported:
            self.complaints.update([str(problem) for problem in self._problems])
        if is_busy or not is_reported:
            delay = (
                min(max(trouble / 2, _FIRST_RETRY), _LAST_RETRY) if is_busy else _GRACE_FOR_FAULT
            )
            self.due = time.time() + delay
        elif not any(isinstance(problem, DamagedQueue) for problem in self._problems):
            self._seen = None  # A full disk or a missing right can be cured with no file changing.


def _shortened(text: str) -> str:
    return one_line(text if len(text) <= 200 else f"{text[:200]}…")
