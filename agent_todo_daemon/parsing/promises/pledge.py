"""What a language's grammar reports about one sentence."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Force(Enum):
    FIRM = auto()
    # "Let me check": the rest of the reply may well do it.
    IMMEDIATE = auto()
    # "On it": it names no work, so a sentence that does is better.
    BARE = auto()


class Pledge(NamedTuple):
    start: int
    force: Force
