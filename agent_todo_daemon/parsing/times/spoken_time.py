"""What a promise says about when it is to be kept."""

from __future__ import annotations

from datetime import datetime
from types import SimpleNamespace


class SpokenTime(SimpleNamespace):
    """A start, a deadline, both, or a repeat in its stored form; and the words that said it.

    `is_unclear` means that a time is named but cannot be read for sure. Only `phrase` is then set.
    """

    def __init__(
        self,
        phrase: str,
        not_before: datetime | None = None,
        deadline: datetime | None = None,
        repeat: str = "",
        is_unclear: bool = False,
    ) -> None:
        self.phrase = phrase
        self.not_before = not_before
        self.deadline = deadline
        self.repeat = repeat
        self.is_unclear = is_unclear
