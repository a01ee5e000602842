"""Whether the daemon could start what the settings turn on. Nothing is started or asked."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from agent_todo_daemon.daemon.integrations.alerts import service_for
from agent_todo_daemon.extras import needing_extra
from agent_todo_daemon.forum.client import ForumClient
from agent_todo_daemon.settings import Settings
from agent_todo_daemon.settings.sections import RelaySettings, WebSettings
from agent_todo_daemon.web.access import board_access


def checks_of(settings: Settings) -> Iterator[Callable[[], object]]:
    """Each raises the error that the daemon would log."""
    for number, url in enumerate(settings.alerts, start=1):
        if not url.startswith("openclaw:"):
            yield partial(service_for, number, url)
    if settings.forum:
        yield partial(ForumClient, settings.forum.url)
    if settings.web:
        yield partial(_check_web, settings.web)
    if settings.relay:
        yield partial(_check_relay, settings.relay)


def _check_web(settings: WebSettings) -> None:
    board_access(settings)
    with needing_extra("web"):
        import agent_todo_daemon.daemon.integrations.board  # noqa: F401


def _check_relay(settings: RelaySettings) -> None:
    with needing_extra("relay"):
        from agent_todo_daemon.daemon.integrations.relay.connection import tls_context

    tls_context(settings)
