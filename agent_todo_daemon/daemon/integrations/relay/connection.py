"""Connecting to the broker with the user's credentials, and keeping those out of messages."""

from __future__ import annotations

import re
import ssl
from collections.abc import Awaitable, Callable
from urllib.parse import unquote

from nats.aio.client import Client

from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import shortened
from agent_todo_daemon.settings.sections import RelaySettings

_PING_SECONDS = 20  # A connection that died without a word is noticed after three of these.
_NKEY_SEED = re.compile(r"\bS[A-Z2-7]{57}\b")  # People paste it where its file should be named.


async def connect(
    client: Client, settings: RelaySettings, on_error: Callable[[Exception], Awaitable[None]]
) -> None:
    await client.connect(
        list(settings.url),
        name=f"agent-todo-daemon on {settings.host}",
        error_cb=on_error,
        # The connection begins anew instead, as the broker may come back without its streams.
        allow_reconnect=False,
        max_reconnect_attempts=1,
        reconnect_time_wait=0,
        connect_timeout=5,
        ping_interval=_PING_SECONDS,
        user=settings.user or None,
        password=settings.password or None,
        token=settings.token or None,
        user_credentials=settings.credentials or None,
        nkeys_seed=settings.nkey or None,
        tls=tls_context(settings),
    )


def explain(error: BaseException, settings: RelaySettings) -> AgentTodoError:
    if isinstance(error, AgentTodoError):
        return error
    detail = str(error) or type(error).__name__
    logins = [url.partition("://")[2].rpartition("@")[0] for url in settings.url]
    in_urls = [login.partition(":")[2] or login for login in logins]
    # The client takes what comes before a / in a password for a port, and quotes it.
    cut_short = [re.split("[/?#]", secret)[0] for secret in in_urls]
    secrets = [settings.password, settings.token, *in_urls, *map(unquote, in_urls), *cut_short]
    for secret in filter(None, secrets):
        detail = detail.replace(secret, "***")
    detail = _NKEY_SEED.sub("***", detail)
    return Refused(
        "The broker cannot be used: {detail}.",
        "Hand-offs to other machines wait, and are sent when it can.",
        detail=shortened(detail),
    )


def tls_context(settings: RelaySettings) -> ssl.SSLContext | None:
    if not (settings.tls_ca or settings.tls_cert):
        return None
    try:
        context = ssl.create_default_context(cafile=settings.tls_ca or None)
        if settings.tls_cert:
            # With no password given, OpenSSL would ask for one on the terminal.
            context.load_cert_chain(settings.tls_cert, settings.tls_key or None, password="")
    except OSError as error:
        raise Refused(
            "The files for TLS cannot be used: {detail}.",
            "Check tls_ca, tls_cert and tls_key under `relay`.",
            detail=error.strerror or error,
        ) from None
    return context
