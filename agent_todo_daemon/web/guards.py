"""ASGI middleware that decides which requests reach an application at all."""

from __future__ import annotations

import asyncio
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent_todo_daemon.language import Phrase
from agent_todo_daemon.web.access import Access, is_loopback, split_authority
from agent_todo_daemon.web.pages import render_page, wants_a_page
from agent_todo_daemon.web.peers import OwnerCheck
from agent_todo_daemon.web.sign_in import SIGN_IN, SIGN_OUT, SignIn

SECURITY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; "
        "base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    # With `no-referrer`, our own forms would be sent with `Origin: null`.
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}

_SAFE_METHODS = ("GET", "HEAD", "OPTIONS")
# A client that is cut off while it sends sees a reset and no answer, so a refused body is read
# and dropped, up to this many times the limit.
_DRAIN_FACTOR = 32
_PROXY_HEADERS = ("forwarded", "via", "x-real-ip")
_JSON = "application/json; charset=utf-8"


@dataclass
class Connection:
    """What the guards have learnt of one TCP connection. Its requests find it in their state."""

    is_the_owners: bool = False


class Guards:
    """Checks the host, the site, the caller and the size, and adds `SECURITY_HEADERS`.

    An application may replace one of those headers by setting it. `realm` names the server.
    While no token is set, only this process's user gets in, except to the paths in `monitoring`.
    """

    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        realm: str,
        owner_check: OwnerCheck | None,
        monitoring: Collection[str],
    ) -> None:
        self._app = app
        self._access = access
        self._realm = realm
        self._owner_check = owner_check
        self._monitoring = monitoring
        self._sign_in = SignIn(access, realm) if access.token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            request = Request(scope, receive)
            try:
                body = await _read_body(request, self._access.body_limit)
            except ClientDisconnect:
                return
            answer = await self._own_answer(request, body) or self._app
            await answer(scope, _replaying(body or b"", receive), _with_security_headers(send))
        else:
            await send({"type": "websocket.close"})

    async def _own_answer(self, request: Request, body: bytes | None) -> Response | None:
        """Return None if the application may have the request. `body` is None if too large."""
        if not self._access.allows_host(request.headers.get("host", "")):
            cause = Phrase("This server does not answer to that host name.")
            remedy = Phrase("Use its own address, or add the name to its allowed hosts.")
            return self._refuse(request, 403, "host not allowed", cause, remedy)
        if request.method not in _SAFE_METHODS and _is_cross_site(request.headers):
            cause = Phrase("Another site sent this form, so nothing was done.")
            remedy = Phrase("Open this server's own page and send it from there.")
            return self._refuse(request, 403, "cross-site request refused", cause, remedy)
        # The pages that turn people away need the stylesheet too.
        path = request.scope["path"]
        if not path.startswith("/static/") and path != "/favicon.ico":
            if self._sign_in:
                answer = self._demand_token(self._sign_in, request, body or b"")
            else:
                answer = await self._demand_owner(request)
            if answer:
                return answer
        if body is None:
            limit = self._access.body_limit
            cause = Phrase("That is more than the limit of {limit} bytes.", limit=limit)
            remedy = Phrase("Go back, and send a shorter text.")
            text = f"request body is larger than {limit} bytes"
            return self._refuse(request, 413, text, cause, remedy)
        return None

    def _demand_token(self, sign_in: SignIn, request: Request, body: bytes) -> Response | None:
        if request.scope["path"] in (SIGN_IN, SIGN_OUT):
            return sign_in.answer(request, body)
        request.state.is_signed_in = bool(sign_in.session(request))
        if request.state.is_signed_in or sign_in.has_token(request):
            return None
        if wants_a_page(request):
            return sign_in.challenge(request, body)
        challenge = {"WWW-Authenticate": f'Basic realm="{self._realm}"'}
        return JSONResponse({"error": "missing or wrong token"}, 401, challenge, _JSON)

    async def _demand_owner(self, request: Request) -> Response | None:
        if request.scope["path"] in self._monitoring:
            return None
        if _came_through_a_proxy(request.headers):
            cause = Phrase("This request came through a proxy, which hides who sent it.")
        elif not self._owner_check:
            cause = Phrase("This system does not tell which user a connection belongs to.")
        elif not await _is_the_owners(request, self._owner_check):
            cause = Phrase("With no token set, only the user who runs this server may use it.")
        else:
            return None
        remedy = Phrase(
            "Put a secret into {name} and restart the server. Make one with: openssl rand -hex 24",
            name=self._access.token_name,
        )
        text = f"{cause.render('en')} {remedy.render('en')}"
        return self._refuse(request, 403, text, cause, remedy)

    def _refuse(
        self, request: Request, status: int, text: str, cause: Phrase, remedy: Phrase
    ) -> Response:
        """A program gets `text`, and a person the cause and the remedy."""
        if wants_a_page(request):
            return render_page(
                request, "refused.html", {}, status, realm=self._realm, cause=cause, remedy=remedy
            )
        return JSONResponse({"error": text}, status, media_type=_JSON)


async def _read_body(request: Request, limit: int) -> bytes | None:
    if int(request.headers.get("content-length", 0)) > limit * _DRAIN_FACTOR:
        return None
    body, size = bytearray(), 0
    async for chunk in request.stream():
        size += len(chunk)
        if size <= limit:
            body += chunk
        elif size > limit * _DRAIN_FACTOR:
            break
    return bytes(body) if size <= limit else None


async def _is_the_owners(request: Request, check: OwnerCheck) -> bool:
    connection: Connection = request.state.connection
    client, server = request.scope["client"], request.scope["server"]
    if client and server and not connection.is_the_owners:
        with suppress(OSError):
            connection.is_the_owners = await asyncio.to_thread(check, client, server)
    return connection.is_the_owners


def _came_through_a_proxy(headers: Headers) -> bool:
    """A proxy that the owner runs would otherwise lend the owner's rights to all its callers."""
    is_forwarded = any(
        name in _PROXY_HEADERS or name.startswith("x-forwarded-") for name in headers
    )
    return is_forwarded or not is_loopback(split_authority(headers["host"])[0])


def _is_cross_site(headers: Headers) -> bool:
    """A browser sends at least one of the two headers with a post. Other clients send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers["host"].lower()


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body, "more_body": False}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _with_security_headers(send: Send) -> Send:
    async def secured(message: Message) -> None:
        if message["type"] == "http.response.start":
            message.setdefault("headers", [])
            headers = MutableHeaders(scope=message)
            for name, value in SECURITY_HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return secured
