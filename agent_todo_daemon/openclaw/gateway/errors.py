"""The three ways in which a call to the gateway fails."""

from __future__ import annotations

from typing import Any

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase, shortened


class GatewayError(Refused):
    """A call gave no result."""

    def __init__(self, cause: Phrase, remedy: Phrase | str = "") -> None:
        super().__init__("{cause}", "{remedy}", cause=cause, remedy=remedy)


class Unreachable(GatewayError):
    """The call was not sent."""

    def __init__(self, detail: object, remedy: Phrase | None = None) -> None:
        super().__init__(
            Phrase("OpenClaw's gateway cannot be reached: {detail}.", detail=detail),
            remedy or Phrase("`openclaw gateway status` tells whether the gateway runs."),
        )


class NotAdmitted(Unreachable):
    """The gateway is there, but does not take our credentials or our device."""

    def __init__(self, detail: object) -> None:
        super().__init__(
            detail,
            Phrase("Check `gateway.auth` in OpenClaw's config, and `openclaw devices list`."),
        )


class Unanswered(GatewayError):
    """The call may have been sent, and may have had its effect."""

    def __init__(self, method: str) -> None:
        super().__init__(Phrase("OpenClaw's gateway did not answer `{method}`.", method=method))


class Rejected(GatewayError):
    """The gateway answered with an error. `code` is "" where the program does not print it."""

    def __init__(self, method: str, message: str, code: str = "", payload: Any = None) -> None:
        super().__init__(
            Phrase(
                "OpenClaw's gateway refused `{method}`: {detail}",
                method=method,
                detail=shortened(message, 500),
            )
        )
        self.message = message
        self.code = code
        self.payload = payload
