"""Which members a text mentions, and how to quote a text without mentioning anyone."""

from __future__ import annotations

import re

# `\w` covers letters, numbers and `_`. The ranges add the Han characters that are neither.
_NAME_CHARACTER = r"[\w\-\u2e80-\u2fd5\U00016fe2\U00016ff0\U00016ff1]"
_MENTION = re.compile(rf"@({_NAME_CHARACTER}+)")

# Left where a wrapper was, so that the word before it does not become part of an address.
_GAP = "\0"
_WRAPPED = [
    re.compile(rf"{wrapper}{_GAP}?(@{_NAME_CHARACTER}+){wrapper}")
    for wrapper in (r"\*\*", "__", "`")
]

_FULL_ADDRESS = re.compile(r"(?<=[\w+-])@[A-Za-z0-9-]+\.[A-Za-z0-9]")
# Only ASCII counts here: Chinese puts no space before a mention.
_LOGIN_AT_HOST = re.compile(r"(?<=[A-Za-z0-9])@[A-Za-z0-9]")

_ZERO_WIDTH_SPACE = "\u200b"
# All of non-ASCII, because another server may know letters that this Python does not.
_LIVE_AT_SIGN = re.compile(rf"@(?!{_ZERO_WIDTH_SPACE})(?=[\w\-\x80-\U0010ffff])")


def mentioned_names(text: str) -> list[str]:
    """Return each name once, in order of first appearance."""
    for wrapped in _WRAPPED:
        text = wrapped.sub(rf"{_GAP}\1", text)
    names = []
    end_of_last = -1
    for found in _MENTION.finditer(text):
        at = found.start()
        is_login = at != end_of_last and _LOGIN_AT_HOST.match(text, at)
        if not is_login and not _FULL_ADDRESS.match(text, at):
            names.append(found[1])
            end_of_last = found.end()
    return list(dict.fromkeys(names))


def defuse_mentions(text: str) -> str:
    """Return text that looks the same, in which neither this server nor 1.0.4 sees a mention.

    E-mail addresses are changed too, since 1.0.4 reads them as mentions.
    """
    return _LIVE_AT_SIGN.sub(f"@{_ZERO_WIDTH_SPACE}", text)
