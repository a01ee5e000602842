"""What the grammars of both languages look for: the opening words of a commitment."""

from __future__ import annotations

from enum import Enum, auto
from typing import NamedTuple


class Form(Enum):
    """How a sentence commits."""

    FUTURE = auto()  # "I'll fix it", "Update to follow"
    PRESENT = auto()  # "Let me look", "Checking now": the reply itself may go on to do it
    BARE = auto()  # "On it", "One moment": it names no work


class Opening(NamedTuple):
    """Where in a sentence a commitment starts, and where the words for its work do."""

    form: Form
    start: int
    work: int
