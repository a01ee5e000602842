"""Markdown's rules for emphasis and links, mended for text that has no spaces between words."""

from __future__ import annotations

import re
from typing import Any

from linkify_it import LinkifyIt  # type: ignore[import-untyped]
from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

from agent_todo_daemon.forum.mentions import UNSPACED

_PUNCTUATION = "—‘’“”…\u3000-\u3004\u3008-\u301f\uff01-\uff0f\uff1a-\uff20\uff5b-\uff65"
_ENDS_A_LINK = re.compile(f"[{_PUNCTUATION}]")
# An address has Chinese after a sign, as in /wiki/中国. After a letter or a digit, it is prose.
_ADDRESS = re.compile(f"(?i)(https?://[!-~]*)((?<=[a-z0-9])[{UNSPACED}])?")
_NEEDS_NO_SPACE = re.compile(f"[{UNSPACED}\u3001-\u303f\uff01-\uff65]")


class _Linkifier(LinkifyIt):  # type: ignore[misc]
    """Ends a bare address where Chinese prose goes on, as it would at a space."""

    def match(self, text: str) -> Any:
        return super().match(_spaced(text))

    def test(self, text: str) -> Any:
        return super().test(_spaced(text))

    def match_at_start(self, text: str) -> Any:
        text = _ENDS_A_LINK.split(text, maxsplit=1)[0]
        address = _ADDRESS.match(text)
        return super().match_at_start(address[1] if address and address[2] else text)


def _spaced(text: str) -> str:
    """Put a space in the place of each character that ends a link, so that positions stay."""
    return _ADDRESS.sub(lambda m: m[1] + " " * bool(m[2]), _ENDS_A_LINK.sub(" ", text))


def chinese_plugin(markdown: MarkdownIt) -> None:
    markdown.linkify = _Linkifier()
    markdown.inline.ruler.before("strikethrough", "unspaced_emphasis", _unspaced_emphasis)


def _unspaced_emphasis(state: StateInline, silent: bool) -> bool:
    """CommonMark wants a space beside a marker that touches punctuation: `**注意：**周五`."""
    start, known = state.pos, len(state.delimiters)
    rule = {"*": emphasis.tokenize, "~": strikethrough.tokenize}.get(state.src[start])
    if not rule or not rule(state, silent):
        return False
    before = state.src[start - 1] if start else " "
    after = state.src[state.pos] if state.pos < state.posMax else " "
    if _NEEDS_NO_SPACE.search(before + after):
        for delimiter in state.delimiters[known:]:
            delimiter.open, delimiter.close = not after.isspace(), not before.isspace()
    return True
