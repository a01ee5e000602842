"""How a client shows that it has the token: in a header, or by a browser's signing in."""

from __future__ import annotations

import base64
import hmac
import re
import secrets
import time
from urllib.parse import parse_qsl, quote, urlencode

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response

from agent_todo_daemon.language import Phrase
from agent_todo_daemon.web.access import Access, split_authority
from agent_todo_daemon.web.pages import render_page

SIGN_IN, SIGN_OUT = "/sign-in", "/sign-out"
SESSION_SECONDS = 30 * 24 * 3600

_SESSION = re.compile(r"(([0-9]{1,12})\.[0-9a-f]{32})\.([0-9a-f]{64})")
# A browser reads `//host` and `/\host` as another site.
_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")
_TOKEN_FIELD = "access_token"

_WORDS = {
    "sign_in": Phrase("Sign in"),
    "token": Phrase("Token"),
    "wrong_token": Phrase("That is not the token."),
    "form_is_kept": Phrase("What you typed is kept, and will be sent when you sign in."),
}


class SignIn:
    """Checks the token and keeps browsers' sessions.

    A session is a cookie signed with the token, so it outlives a restart and ends with the token.
    """

    def __init__(self, access: Access, realm: str) -> None:
        self._token = access.token.encode()
        self._token_name = access.token_name
        self._realm = realm
        self._ended: set[str] = set()

    def has_token(self, request: Request) -> bool:
        return any(map(self._is_token, _offers(request.headers.get("authorization", ""))))

    def session(self, request: Request) -> str | None:
        found = _SESSION.fullmatch(request.cookies.get(self._cookie_name(request), ""))
        if not found or not hmac.compare_digest(found[3], self._signature(found[1])):
            return None
        return found[1] if int(found[2]) > time.time() and found[1] not in self._ended else None

    def challenge(self, request: Request, body: bytes) -> Response:
        """The sign-in page, in place of the one that was asked for."""
        query = request.scope["query_string"].decode("latin-1")
        target = quote(request.scope["path"], errors="replace") + (f"?{query}" if query else "")
        # A form may have no fields, and only one that has some is sent on after signing in.
        stand_in = [("resent", "yes")] if request.method == "POST" else []
        return self._page(request, target, _fields(body) or stand_in)

    def answer(self, request: Request, body: bytes) -> Response:
        """Serve `SIGN_IN` and `SIGN_OUT`."""
        if request.method != "POST":
            return RedirectResponse("/", 303)
        if request.scope["path"] == SIGN_OUT:
            return self._sign_out(request)
        target = request.query_params.get("next", "")
        target = target if _OWN_ADDRESS.fullmatch(target) else "/"
        fields = _fields(body)
        kept = [(name, value) for name, value in fields if name != _TOKEN_FIELD]
        if not self._is_token(dict(fields).get(_TOKEN_FIELD, "").strip().encode()):
            return self._page(request, target, kept, was_wrong=True)
        # 307 makes the browser send the form that was interrupted on to where it was going.
        response = RedirectResponse(target, 307 if kept else 303)
        session = f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(16)}"
        response.set_cookie(
            self._cookie_name(request),
            f"{session}.{self._signature(session)}",
            max_age=SESSION_SECONDS,
            httponly=True,
            secure=request.headers.get("origin", "").startswith("https:"),
        )
        return response

    def _sign_out(self, request: Request) -> Response:
        if session := self.session(request):
            self._ended.add(session)
        # Back would otherwise show the pages that the browser has kept.
        response = RedirectResponse("/", 303, {"Clear-Site-Data": '"cache"'})
        response.delete_cookie(self._cookie_name(request))
        return response

    def _page(
        self, request: Request, target: str, kept: list[tuple[str, str]], was_wrong: bool = False
    ) -> Response:
        page = render_page(
            request,
            "sign_in.html",
            _WORDS,
            401,
            realm=self._realm,
            action=f"{SIGN_IN}?{urlencode({'next': target})}",
            token_field=_TOKEN_FIELD,
            hint=Phrase("It is the value of {name} on the server.", name=self._token_name),
            kept=kept,
            was_wrong=was_wrong,
        )
        # A challenge for Basic would make the browser show its own prompt.
        page.headers["WWW-Authenticate"] = f'Bearer realm="{self._realm}"'
        return page

    def _is_token(self, offer: bytes) -> bool:
        return hmac.compare_digest(self._token, offer)

    def _signature(self, session: str) -> str:
        return hmac.new(self._token, f"{self._realm} {session}".encode(), "sha256").hexdigest()

    def _cookie_name(self, request: Request) -> str:
        # All of a host's ports share its cookies.
        return f"{self._realm}-{split_authority(request.headers['host'])[1] or 'session'}"


def _fields(body: bytes) -> list[tuple[str, str]]:
    return parse_qsl(body.decode(errors="replace"), keep_blank_values=True)[:100]


def _offers(authorization: str) -> list[bytes]:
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
