"""Logging a problem once, however long it lasts."""

from __future__ import annotations

import logging
from collections.abc import Iterable

from agent_todo_daemon.language import one_line

log = logging.getLogger(__name__)


class FaultLog:
    """With a `subject`, each line names it, and the end of all trouble gets a line too."""

    def __init__(self, subject: str = "") -> None:
        self.standing: list[str] = []
        self._prefix = f"{one_line(subject)}: " if subject else ""

    def lines(self) -> list[str]:
        return [self._prefix + text for text in self.standing]

    def update(self, problems: Iterable[object]) -> None:
        texts = list(dict.fromkeys(map(str, problems)))
        for text in texts:
            if text not in self.standing:
                log.warning("%s%s", self._prefix, text)
        if self._prefix and self.standing and not texts:
            log.info("%sin order again", self._prefix)
        self.standing = texts
