"""ASGI middleware that decides which requests reach an application at all."""

from __future__ import annotations

import base64
import hmac

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from agent_todo_daemon.web.access import Access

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


class Guards:
    """Checks the host, the site, the token and the size, and adds `SECURITY_HEADERS`.

    An application may replace one of those headers by setting it. `realm` names the login.
    """

    def __init__(self, app: ASGIApp, access: Access, realm: str) -> None:
        self._app = app
        self._access = access
        self._realm = realm

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            await self._guard(scope, receive, _with_security_headers(send))
        else:
            await send({"type": "websocket.close"})

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers, limit = Headers(scope=scope), self._access.body_limit
        refusal = self._refusal(scope["method"], headers)
        body, size = bytearray(), 0
        stated_size = int(headers.get("content-length", 0))
        is_worth_reading = stated_size <= limit * _DRAIN_FACTOR
        while is_worth_reading:
            message = await receive()
            if message["type"] == "http.disconnect":
                return
            size += len(chunk := message.get("body", b""))
            if not refusal and size <= limit:
                body += chunk
            is_worth_reading = message.get("more_body", False) and size <= limit * _DRAIN_FACTOR
        if not refusal and max(size, stated_size) > limit:
            refusal = _error(413, f"request body is larger than {limit} bytes")
        await (refusal or self._app)(scope, _replaying(bytes(body), receive), send)

    def _refusal(self, method: str, headers: Headers) -> JSONResponse | None:
        if not self._access.allows_host(headers.get("host", "")):
            return _error(403, "host not allowed")
        if method not in _SAFE_METHODS and _is_cross_site(headers):
            return _error(403, "cross-site request refused")
        token = self._access.token.encode()
        offered = _offered_tokens(headers.get("authorization", ""))
        if token and not any(hmac.compare_digest(token, offer) for offer in offered):
            challenge = {"WWW-Authenticate": f'Basic realm="{self._realm}"'}
            return _error(401, "missing or wrong token", challenge)
        return None


def _is_cross_site(headers: Headers) -> bool:
    """A browser sends at least one of the two headers with a post. Other clients send neither."""
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = headers.get("origin")
    return origin is not None and origin.partition("://")[2].lower() != headers["host"].lower()


def _offered_tokens(authorization: str) -> list[bytes]:
    scheme, _, credentials = authorization.partition(" ")
    offer = credentials.strip().encode("latin-1")
    if scheme.lower() == "bearer":
        return [offer]
    try:
        login = base64.b64decode(offer) if scheme.lower() == "basic" else b""
    except ValueError:
        return []
    # A URL may carry it as the password, or as a user with no password.
    return [login.partition(b":")[2], login.removesuffix(b":")]


def _error(status: int, text: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": text}, status, headers, "application/json; charset=utf-8")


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
