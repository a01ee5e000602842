"""The relay: hand-offs between machines, over NATS JetStream."""

from __future__ import annotations

import logging
import math
from collections import defaultdict
from collections.abc import Mapping
from functools import partial

from agent_todo_daemon.core.debts import hand_off_state
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.errands import Backoff, Errands
from agent_todo_daemon.daemon.post import Post
from agent_todo_daemon.daemon.relay.intake import Intake
from agent_todo_daemon.daemon.relay.letters import Letter
from agent_todo_daemon.daemon.relay.link import Link
from agent_todo_daemon.daemon.relay.mail import mark_sent, owed_letters
from agent_todo_daemon.daemon.relay.presence import Presence
from agent_todo_daemon.daemon.sideline import Sideline
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import one_line
from agent_todo_daemon.queue.agent import Agent
from agent_todo_daemon.queue.fleet import Fleet
from agent_todo_daemon.queue.reconcile import Outcome
from agent_todo_daemon.settings.sections import RelaySettings

log = logging.getLogger(__name__)

_LONGEST_RETRY = 30
_LONGEST_CATCH_UP = 50.0  # `--once` may run every minute.


class Relay(Sideline):
    def __init__(self, settings: RelaySettings, errands: Errands) -> None:
        super().__init__("relay")
        self._errands = errands
        self._host = settings.host
        self._failures: dict[str, AgentTodoError | None] = {}
        self._backoffs = defaultdict[str, Backoff](partial(Backoff, _LONGEST_RETRY))
        self._involved: set[str] = set()
        self._presence = Presence(
            settings.host, lambda error: errands.post(partial(self._note, "twin", error))
        )
        self._intake = Intake(lambda letter: self._link.publish(letter))
        self._link: Link = Link(
            settings,
            self._presence,
            self._intake.take,
            lambda error: errands.post(partial(self._link_changed, error)),
        )

    def follow(self, fleet: Fleet, posts: Mapping[str, Post]) -> None:
        self._intake.follow(fleet)
        self._presence.settings = fleet.directory.origin.settings
        self._presence.agents = dict(post.agent.member.known_as() for post in posts.values())
        self._link.announce()

    def listen(self) -> None:
        self._link.start()

    def catch_up(self) -> None:
        self._link.start()
        self._link.caught_up.wait(_LONGEST_CATCH_UP)

    def after_look(self, post: Post, outcome: Outcome | None) -> float:
        workspace, stream = post.agent.workspace, self._link.stream
        self._involved.discard(workspace)
        if not outcome or not any(task.relayed for task in outcome.queue.tasks):
            return math.inf
        self._involved.add(workspace)
        if not stream:
            return math.inf
        if not (owed := owed_letters(post.agent, outcome.queue, stream, post.agent.now())):
            self._note(workspace, None)
            return math.inf
        if retry := self._backoffs[workspace].holds_until():
            return retry
        work = partial(self._send, post.agent_for_errand(), owed, stream)
        self._errands.start("relay", workspace, work, partial(self._ended, workspace))
        return math.inf

    def stop(self) -> None:
        self._link.stop()

    def _send(self, agent: Agent, owed: list[tuple[Task, Letter]], stream: str) -> None:
        failures = self._link.send([letter for _, letter in owed])
        sent = [pair for pair, failure in zip(owed, failures, strict=True) if not failure]
        mark_sent(agent, {task.id: hand_off_state(task) for task, _ in sent}, stream)
        for task, letter in sent:
            what = f"{letter.kind} of {task.short_id} to {letter.receiver}"
            log.info("%s: sent the %s", one_line(agent.member.id), one_line(what))
        if failure := next(filter(None, failures), None):
            raise failure

    def _ended(self, workspace: str, failure: AgentTodoError | None) -> None:
        if failure:
            self._backoffs[workspace].fail()
        else:
            self._backoffs.pop(workspace, None)
        # While the link is down, its own complaint speaks for all.
        self._note(workspace, failure if self._link.stream else None)

    def _link_changed(self, failure: AgentTodoError | None) -> None:
        if failure is None:
            log.info("relay: connected as %s", self._host)
            self._backoffs.clear()
            for workspace in self._involved:
                self._errands.look(workspace)
        self._note("link", failure)

    def _note(self, subject: str, failure: AgentTodoError | None) -> None:
        if failure or self._failures.get(subject):
            self._failures[subject] = failure
            self.complaints.update(filter(None, self._failures.values()))
