"""One JSON request to a forum, and the ways in which it can fail."""

from __future__ import annotations

import base64
import http.client
import ipaddress
import json
import re
import urllib.request
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase

_LONGEST_ERROR_TEXT = 300


class Unreachable(AgentTodoError):
    """No usable answer came. A post may have been stored all the same."""

    def __init__(self, url: str, detail: object) -> None:
        super().__init__(
            "{cause}",
            "{remedy}",
            cause=Phrase("Cannot reach the forum at {url}: {detail}.", url=url, detail=detail),
            remedy=Phrase("Check the address, or start the forum with: agent-forum serve"),
        )


class ApiError(AgentTodoError):
    """The server answered with a failure. `text` is its own, such as `topic is closed`."""

    def __init__(self, status: int, text: str) -> None:
        cause = Phrase("The forum answered {status}: {text}.", status=status, text=text)
        super().__init__("{cause}", cause=cause)
        self.status = status
        self.text = text


class Transport:
    """Sends requests to one forum.

    `url` is the address without its credentials, and so is safe to show.
    """

    def __init__(self, url: str, token: str) -> None:
        parts, self.url = _split(url)
        self._headers = {"User-Agent": "agent-forum"}
        if parts.username or parts.password or token:
            login = unquote_to_bytes(f"{parts.username or ''}:{parts.password or ''}")
            login += token.encode(errors="replace") if login == b":" else b""
            self._headers["Authorization"] = f"Basic {base64.b64encode(login).decode()}"
        # With no handler for redirects, credentials and posts go to this address alone.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler())
        self._opener.add_handler(urllib.request.UnknownHandler())
        if not _is_this_machine(parts.hostname or ""):
            self._opener.add_handler(urllib.request.ProxyHandler())

    def exchange(
        self, method: str, target: str, body: object, headers: dict[str, str], timeout: float
    ) -> object:
        """Return the parsed answer, or None if it is not JSON."""
        request = urllib.request.Request(
            self.url + target, headers=self._headers | headers, method=method
        )
        if body is not None:
            # A lone surrogate becomes a JSON escape, for the server to judge.
            request.data = json.dumps(body, ensure_ascii=False).encode(errors="backslashreplace")
            request.add_header("Content-Type", "application/json")
        try:
            with self._opener.open(request, timeout=timeout) as response:
                status, reason, data = response.status, response.reason, response.read()
        except (OSError, ValueError, http.client.HTTPException) as error:
            cause = getattr(error, "reason", error)
            raise Unreachable(self.url, getattr(cause, "strerror", None) or cause) from None
        try:
            answer = json.loads(data)
        except (ValueError, RecursionError):
            answer = None
        if not 200 <= status < 300:
            text = answer.get("error") if isinstance(answer, dict) else None
            raise ApiError(status, str(text or reason)[:_LONGEST_ERROR_TEXT])
        return answer


def _split(url: str) -> tuple[SplitResult, str]:
    try:
        parts = urlsplit(url.strip())
        url.encode()
        host = parts.netloc.rpartition("@")[2]
        # An `@` further on means that a `/` in the password cut the address short.
        is_plain = not (parts.query or parts.fragment or "@" in parts.path)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if is_web and is_plain and not re.search(r"[\x00-\x20\x7f]", host):
            return parts, f"{parts.scheme}://{host}{quote(parts.path.rstrip('/'), safe='/%')}"
    except ValueError:
        pass
    raise Refused(
        "The forum's address is not usable.",
        "Write it as http://HOST:PORT or http://:TOKEN@HOST:PORT, with the token percent-encoded.",
    )


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host.removesuffix('.')}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified
