"""One spelling for text that can be typed in many ways, and the value of Chinese numerals."""

from __future__ import annotations

import re
import unicodedata

from agent_todo_daemon.errors import Refused

MAX_LENGTH = 200

_CHINESE_DIGITS = "零一二两三四五六七八九"
CHINESE_NUMBER = rf"(?:\d++|[{_CHINESE_DIGITS}十廿百千]++)"

_PLAIN_FORMS = str.maketrans(
    "後週點時個禮這號鐘內兩現於遲為開間過裡裏鍾〇’−–",
    "后周点时个礼这号钟内两现于迟为开间过里里钟零'--",
)
_SPACE_BESIDE_CHINESE = re.compile(r" (?=[^\x00-\x7f])|(?<=[^\x00-\x7f]) ")


def normalise(text: str) -> str:
    """Return the text in lower case, half width and simplified characters, with no spare space."""
    if len(text) > MAX_LENGTH:
        raise Refused(
            "A time can have at most {limit} characters.",
            "Give the time alone, with no other words.",
            limit=MAX_LENGTH,
        )
    plain = unicodedata.normalize("NFKC", text).lower().translate(_PLAIN_FORMS)
    return _SPACE_BESIDE_CHINESE.sub("", " ".join(plain.split())).rstrip(".。! ")


def whole_number(numeral: str) -> int:
    """Return the value of `15` or `十五`, or raise ValueError."""
    if numeral.isascii():
        return int(numeral)
    # 两三 means "two or three", which cn2an would read as 23.
    if re.fullmatch(f"(?!零)[{_CHINESE_DIGITS}]{{2,3}}", numeral):
        raise ValueError(numeral)
    import cn2an  # Takes a third of a second, so only numerals pay for it.

    try:
        return int(cn2an.cn2an(numeral, "normal"))
    except KeyError:  # What cn2an raises for some malformed numerals, such as 廿十五.
        raise ValueError(numeral) from None
