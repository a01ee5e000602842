"""Splitting the text of `--steps` into steps."""

from __future__ import annotations

_SEPARATORS = ";；"
_CLOSING_QUOTE = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "「": "」", "『": "』"}


def split_steps(text: str) -> list[str]:
    """Split at each semicolon that is not inside quotes. A quote never closed is plain text."""
    steps = []
    never_closed = set()  # Remembered so that a text full of them is still read in one pass.
    begin = position = 0
    while position < len(text):
        mark = text[position]
        if mark in _SEPARATORS:
            steps.append(text[begin:position])
            begin = position + 1
        elif mark in _CLOSING_QUOTE and mark not in never_closed and _opens(text, position):
            closing = _closing_position(text, position)
            if closing is None:
                never_closed.add(mark)
            else:
                position = closing
        position += 1
    steps.append(text[begin:])
    return [step.strip() for step in steps if step.strip()]


def _is_word_character(text: str, position: int) -> bool:
    return 0 <= position < len(text) and text[position].isascii() and text[position].isalnum()


def _opens(text: str, position: int) -> bool:
    """Tell a quote from the marks in it's, users' and 27"."""
    return text[position] not in "'\"" or not _is_word_character(text, position - 1)


def _closing_position(text: str, opening: int) -> int | None:
    mark = _CLOSING_QUOTE[text[opening]]
    position = opening
    while (position := text.find(mark, position + 1)) != -1:
        is_apostrophe = mark in "'’" and _is_word_character(text, position + 1)
        if not is_apostrophe and text[position - 1] != "\\":
            return position
    return None
