"""The forum bridge: mentions become tasks, and what becomes of those is posted as replies."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial

from agent_todo_daemon.actions.reconcile import PassResult
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.discovery import LoadedConfig
from agent_todo_daemon.agents.registry import AgentSpec
from agent_todo_daemon.daemon.context import Context
from agent_todo_daemon.daemon.faults import Backoff
from agent_todo_daemon.daemon.integrations.base import Integration
from agent_todo_daemon.daemon.integrations.forum.channel import ForumChannel
from agent_todo_daemon.daemon.integrations.forum.listener import Listener
from agent_todo_daemon.daemon.integrations.forum.mentions import take_mentions
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.forum.client import ForumClient
from agent_todo_daemon.settings.sections import ForumSettings

_LONGEST_RETRY = 60


@dataclass
class _Account:
    """The members of the forum whose mentions go to one workspace, each with its agent."""

    members: dict[str, AgentSpec]
    has_news: bool = True
    failure: AgentTodoError | None = None
    backoff: Backoff = field(default_factory=partial(Backoff, _LONGEST_RETRY))


class ForumIntegration(Integration):
    """Makes tasks of the agents' mentions. Its channel posts the news of those tasks."""

    def __init__(self, settings: ForumSettings, context: Context) -> None:
        super().__init__("forum")
        self._context = context
        self._forum = ForumClient(settings.url, token=settings.token)
        self._accounts: dict[str, _Account] = {}
        self._workspaces: dict[str, str] = {}
        self._outage: AgentTodoError | None = None
        call_soon = context.background.call_soon
        self._listener = Listener(
            self._forum,
            settings.poll,
            on_news=lambda names: call_soon(partial(self._hear, names)),
            on_outage=lambda error: call_soon(partial(self._note_outage, error)),
        )
        self.channels.append(ForumChannel(self._forum, self._gets_mentions))

    def follow(self, loaded: LoadedConfig, reconcilers: Mapping[str, Reconciler]) -> None:
        before, self._accounts, self._workspaces = self._accounts, {}, {}
        for workspace in reconcilers:
            members = {}
            for spec in loaded.registry.sharing(workspace):
                # Where agents share a name, the first gets its mentions.
                if spec.policy.enabled and (name := spec.forum_name()) not in self._workspaces:
                    members[name], self._workspaces[name] = spec, workspace
            known = before.get(workspace)
            account = known if known and known.members.keys() == members.keys() else _Account({})
            account.members, self._accounts[workspace] = members, account
        self._listener.names = list(self._workspaces)

    def listen(self) -> None:
        self._listener.start()

    def after_pass(self, reconciler: Reconciler, result: PassResult | None) -> float:
        workspace = reconciler.agent.workspace
        account = self._accounts[workspace]
        if not account.has_news:
            return math.inf
        if retry := account.backoff.holds_until():
            return retry
        work = partial(self._take_mentions, reconciler.agent_for_background())
        if self._context.background.start("forum", workspace, work, partial(self._ended, account)):
            account.has_news = False
        return math.inf

    def stop(self) -> None:
        self._listener.stop()

    def _take_mentions(self, agent: Agent) -> None:
        account = self._accounts.get(agent.workspace)
        for name, spec in account.members.items() if account else ():
            take_mentions(self._forum.acting_as(name), agent.open(spec))

    def _gets_mentions(self, agent: Agent) -> bool:
        return self._workspaces.get(agent.spec.forum_name()) == agent.workspace

    def _hear(self, names: Iterable[str]) -> None:
        for workspace in filter(None, map(self._workspaces.get, names)):
            self._accounts[workspace].has_news = True
            self._context.background.ask_for_pass(workspace)

    def _note_outage(self, error: AgentTodoError | None) -> None:
        self._outage = error
        if error is None:  # It may have come back with another database.
            self._context.outbox.retry_now(ForumChannel.name)
            for account in self._accounts.values():
                account.backoff.reset()
            self._hear(self._workspaces)
        self._report()

    def _ended(self, account: _Account, failure: AgentTodoError | None) -> None:
        account.failure = failure
        if failure:
            account.has_news = True
            account.backoff.fail()
        else:
            account.backoff.reset()
        self._report()

    def _report(self) -> None:
        failures = (account.failure for account in self._accounts.values())
        self._context.outbox.note_faults(ForumChannel.name, filter(None, [self._outage, *failures]))
