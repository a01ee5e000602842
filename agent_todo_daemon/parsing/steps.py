"""Splitting the text of `--steps` into steps."""

from __future__ import annotations

import re

_SEPARATORS = ";；\n"
_CLOSING_QUOTE = {'"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "「": "」", "『": "』"}
_FENCES = ("```", "~~~")
_LIST_MARKER = (
    r"(?:[-*+](?:\s+|$)|[•·]\s*"
    r"|\d{1,3}(?:[.)](?:\s+|$|(?=[^ -~]))|[、．）]\s*)|[(（]\d{1,3}[)）]\s*)"
)
_CHECK_BOX = r"(?:\[[ xX]\]\s+)?"


def split_steps(text: str) -> list[str]:
    """Split at each semicolon and line break that is not inside quotes or a code fence."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    has_lines = "\n" in text.strip()
    steps: list[list[str]] = []
    item_indent = None  # Of the list item that the last step began with.
    for piece, begins_line in _pieces(text):
        step = piece.strip()
        indent = len(piece) - len(piece.lstrip())
        marker = re.match(_LIST_MARKER + _CHECK_BOX, step) if has_lines else None
        is_wrapped = item_indent is not None and indent > item_indent and not marker
        is_announced = step.startswith(_FENCES) and steps and steps[-1][-1].endswith((":", "："))
        if step and steps and begins_line and (is_wrapped or is_announced):
            steps[-1].append(step)
        elif step := step[marker.end() if marker else 0 :]:
            steps.append([step])
            if begins_line:
                item_indent = indent if marker else None
    return ["\n".join(lines) for lines in steps]


def _pieces(text: str) -> list[tuple[str, bool]]:
    """Return each piece, and whether it begins a line. A quote never closed is plain text."""
    ends = []
    never_closed = set()  # Remembered so that a text full of them is still read in one pass.
    position = 0
    while position < len(text):
        mark = (
            text[position : position + 3] if text.startswith(_FENCES, position) else text[position]
        )
        if mark in _FENCES:
            fence = text.find(mark, position + 3)
            position = max(position, fence) + 2
        elif mark in _SEPARATORS:
            ends.append(position)
        elif mark in _CLOSING_QUOTE and mark not in never_closed and _opens(text, position):
            closing = _closing_position(text, position)
            if closing is None:
                never_closed.add(mark)
            else:
                position = closing
        position += 1
    return [
        (text[before + 1 : end], before < 0 or text[before] == "\n")
        for before, end in zip([-1, *ends], [*ends, len(text)], strict=True)
    ]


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
