"""The `digest` setting: `log` in brief, sent to `alerts` on a schedule."""

from __future__ import annotations

import time
from datetime import UTC, datetime
from functools import partial

from agent_todo_daemon.actions.activity import activity_since, digest_of
from agent_todo_daemon.agents.daemon_status import last_digest, save_last_digest
from agent_todo_daemon.daemon.reconciler import Reconciler
from agent_todo_daemon.daemon.reconcilers import Reconcilers
from agent_todo_daemon.errors import AgentTodoError
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.parsing.cron import next_run

_TIME_TO_SAVE = 2  # An event has its time a moment before it can be read.


class Digest:
    """Writes each digest into the first workspace's state, from where it goes out as an alert."""

    def __init__(self, reconcilers: Reconcilers) -> None:
        self._reconcilers = reconcilers
        self._since: float | None = None

    def send_if_due(self) -> None:
        context = self._reconcilers.context
        settings, registry = context.loaded.settings, context.loaded.registry
        first = next(iter(self._reconcilers), None)
        if not (settings.digest and settings.alerts and first):
            return
        now = int(time.time()) - _TIME_TO_SAVE * (not context.is_once)
        self._since = self._since or last_digest(registry.origin.settings)
        if self._since is None or self._since > now + _TIME_TO_SAVE:
            self._save(now)
            return
        policy = registry.default_policy
        since = datetime.fromtimestamp(self._since, policy.zone())
        if next_run(settings.digest, since).timestamp() > now:
            return
        agents = [reconciler.agent_for_background() for reconciler in self._reconcilers]
        texts: list[str] = []

        def write() -> None:
            activity = activity_since(agents, since, until=datetime.fromtimestamp(now, UTC))
            texts.append(digest_of(activity, policy.language))

        title = Phrase("what happened since {time}", time=f"{since:%Y-%m-%d %H:%M}")
        then = partial(self._written, first, now, title.render(policy.language), texts)
        context.background.start("alert digest", first.agent.workspace, write, then)

    def _written(
        self, first: Reconciler, now: int, title: str, texts: list[str], _: AgentTodoError | None
    ) -> None:
        if any(texts):
            first.state.messages = first.state.messages | {f"digest:{now}": [title, texts[0]]}
            first.state.save()
        self._save(now)

    def _save(self, now: int) -> None:
        self._since = now
        save_last_digest(self._reconcilers.context.loaded.registry.origin.settings, now)
