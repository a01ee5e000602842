"""`agent-todo status`: the whole fleet on one screen."""

from __future__ import annotations

import sys
import time
from contextlib import suppress
from datetime import datetime

from agent_todo_daemon.actions.overview import AgentOverview, overview_of
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.agents.daemon_status import known_hosts, standing_faults
from agent_todo_daemon.agents.instance import running_daemon
from agent_todo_daemon.agents.locate import Locator
from agent_todo_daemon.agents.queue_cache import QueueCache
from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.cli.call import NOTHING_MORE, Call, Reply
from agent_todo_daemon.cli.output import as_json, print_reply
from agent_todo_daemon.cli.screen import Snapshot, plain_text
from agent_todo_daemon.core.clock import exact_time_text, time_text

_WATCH_SECONDS = 1.0
_LARGE_FLEET = 20


def status(call: Call) -> Reply:
    if sys.stdout.isatty() and not call.args.json:
        from agent_todo_daemon.cli import terminal

        terminal.show(lambda: _snapshot(call), _WATCH_SECONDS if call.args.watch else None)
        return NOTHING_MORE
    if not call.args.watch:
        return _reply(call)
    with suppress(KeyboardInterrupt):
        while print_reply(as_json(_reply(call).value) if call.args.json else _reply(call).text):
            time.sleep(_WATCH_SECONDS)
    return NOTHING_MORE


def _reply(call: Call) -> Reply:
    snapshot = _snapshot(call)
    return Reply(_as_data(snapshot)) if call.args.json else Reply(None, plain_text(snapshot))


def _snapshot(call: Call) -> Snapshot:
    """The settings are looked at again each time, for `--watch`."""
    args = call.args
    locator = Locator(call.warn, args.workspace, args.agent, args.config)
    registry = locator.registry()
    call.settings_language = registry.default_policy.language
    is_narrowed, specs = locator.is_narrowed, locator.specs_in_view()
    settings = registry.origin.settings
    daemon = running_daemon(settings)
    cache = QueueCache(settings) if len(specs) >= _LARGE_FLEET else None
    agents = [
        overview_of(Agent(registry, spec, call.warn), AgentState(settings, spec.workspace), cache)
        for spec in specs
    ]
    if cache:
        cache.save()
    return Snapshot(
        daemon=daemon,
        faults=standing_faults(settings) if daemon else [],
        agents=agents,
        hosts=[] if is_narrowed else known_hosts(registry),
        unresolved={} if is_narrowed else registry.unresolved,
        language=call.language,
    )


def _as_data(snapshot: Snapshot) -> dict[str, object]:
    pid = int(snapshot.daemon) if snapshot.daemon and snapshot.daemon.isdecimal() else None
    return {
        "daemon": {"running": snapshot.daemon is not None, "pid": pid, "faults": snapshot.faults},
        "agents": [_agent_data(state, snapshot.language) for state in snapshot.agents],
        "unresolved": list(snapshot.unresolved),
        "hosts": [
            {"host": host.name, "last_seen": host.last_seen, "agents": list(host.agents)}
            for host in snapshot.hosts
        ],
    }


def _agent_data(state: AgentOverview, language: str) -> dict[str, object]:
    def when(seconds: float | None) -> str | None:
        return exact_time_text(datetime.fromtimestamp(seconds).astimezone()) if seconds else None

    task, since = state.summary.running, state.summary.running_since
    return {
        "agent_id": state.agent_id,
        "label": state.label,
        "workspace": state.agent.workspace,
        "activity": state.activity,
        "counts": state.summary.counts,
        "running": task
        and {"id": task.id, "title": task.title, "since": since and exact_time_text(since)},
        "next_run": state.next_run and time_text(state.next_run),
        "last_wake": when(state.last_wake),
        "needs_a_person": [
            {
                "kind": concern.kind,
                "task_id": concern.task and concern.task.id,
                "text": concern.text.render(language),
            }
            for concern in state.concerns
        ],
    }
