"""The forum bridge: mentions become tasks, and results become replies."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.background import Background, Backoff
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.integrations.forum.listener import Listener
from agent_todo_daemon.daemon.integrations.forum.mentions import take_mentions
from agent_todo_daemon.daemon.integrations.forum.results import Span, post_result, time_on
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.forum.client import ForumClient
from agent_todo_daemon.settings.sections import ForumSettings

_LONGEST_RETRY = 60


@dataclass
class _Account:
    """One agent as a member of the forum."""

    name: str
    has_news: bool = True
    failure: AgentTodoError | None = None
    backoff: Backoff = field(default_factory=partial(Backoff, _LONGEST_RETRY))


class ForumIntegration(Integration):
    def __init__(self, settings: ForumSettings, background: Background) -> None:
        super().__init__("forum")
        self._background = background
        self._forum = ForumClient(settings.url, token=settings.token)
        self._accounts: dict[str, _Account] = {}
        self._workspaces: dict[str, str] = {}
        self._outage: AgentTodoError | None = None
        self._listener = Listener(
            self._forum,
            settings.poll,
            on_news=lambda names: background.call_soon(partial(self._hear, names)),
            on_outage=lambda error: background.call_soon(partial(self._note_outage, error)),
        )

    def follow(self, loaded: LoadedConfig, reconcilers: Mapping[str, Reconciler]) -> None:
        before, self._accounts, self._workspaces = self._accounts, {}, {}
        for workspace, reconciler in reconcilers.items():
            name = reconciler.agent.spec.forum_name()
            known = before.get(workspace)
            self._accounts[workspace] = known if known and known.name == name else _Account(name)
            # Where agents share a name, the first gets its mentions.
            self._workspaces.setdefault(name, workspace)
        self._listener.names = list(self._workspaces)

    def listen(self) -> None:
        self._listener.start()

    def after_pass(self, reconciler: Reconciler, outcome: PassResult | None) -> float:
        workspace = reconciler.agent.workspace
        account = self._accounts[workspace]
        queue = outcome.queue if outcome else Queue([])
        owed = [(task, time_on(task, queue)) for task in queue.tasks if task.post_owed]
        if not owed and not account.has_news:
            return math.inf
        if retry := account.backoff.holds_until():
            return retry
        forum = self._forum.acting_as(account.name)
        takes_mentions = self._workspaces[account.name] == workspace
        work = partial(_visit, forum, reconciler.agent_for_background(), owed, takes_mentions)
        if self._background.start("forum", workspace, work, partial(self._ended, account)):
            account.has_news = False
        return math.inf

    def stop(self) -> None:
        self._listener.stop()

    def _hear(self, names: Iterable[str]) -> None:
        for workspace in filter(None, map(self._workspaces.get, names)):
            self._accounts[workspace].has_news = True
            self._background.look(workspace)

    def _note_outage(self, error: AgentTodoError | None) -> None:
        self._outage = error
        if error is None:  # It may have come back with another database.
            for workspace, account in self._accounts.items():
                account.has_news = True
                account.backoff.reset()
                self._background.look(workspace)
        self._complain()

    def _ended(self, account: _Account, failure: AgentTodoError | None) -> None:
        account.failure = failure
        if failure:
            account.has_news = True
            account.backoff.fail()
        else:
            account.backoff.reset()
        self._complain()

    def _complain(self) -> None:
        failures = (account.failure for account in self._accounts.values())
        self.faults.update(filter(None, [self._outage, *failures]))


def _visit(
    forum: ForumClient, agent: Agent, owed: list[tuple[Task, Span]], takes_mentions: bool
) -> None:
    # First, since a reply marks its author's mentions in that topic as read.
    if takes_mentions:
        take_mentions(forum, agent)
    for task, span in owed:
        post_result(forum, agent, task, span)
