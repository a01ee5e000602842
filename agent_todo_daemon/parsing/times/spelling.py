"""One spelling for text that can be typed in many ways, and the value of Chinese numerals."""

from __future__ import annotations

import re
import unicodedata

from agent_todo_daemon.errors import Refused

MAX_LENGTH = 200

_CHINESE_DIGITS = "零一二两三四五六七八九"
CHINESE_NUMBER = rf"(?:\d{{1,24}}+|[{_CHINESE_DIGITS}十廿百千]{{1,12}}+)"

_PLAIN_FORMS = str.maketrans(
    "後週點時個禮這號鐘內兩現於遲為開間過裡裏鍾頭從結來幾約兒當準標雙數給會將議課飯節連續"
    "東國紐倫敦歐舊磯圖溫華臺灣韓爾蘭協調計預訂爭儘盡們請說證聲註腳樣線報誌氣層處發議見關邊還"
    "辦車飛機場檢認繼隨務戶與並較遠該幫讓組樓條項麼屆設總覆復業啟動轉〇’−–〜",
    "后周点时个礼这号钟内两现于迟为开间过里里钟头从结来几约儿当准标双数给会将议课饭节连续"
    "东国纽伦敦欧旧矶图温华台湾韩尔兰协调计预订争尽尽们请说证声注脚样线报志气层处发议见关边还"
    "办车飞机场检认继随务户与并较远该帮让组楼条项么届设总复复业启动转零'--~",
)


def normalise(text: str) -> str:
    """Return the text in lower case, half width and simplified characters, with no spare space."""
    if len(text) > MAX_LENGTH:
        raise Refused(
            "A time can have at most {limit} characters.",
            "Give the time alone, with no other words.",
            limit=MAX_LENGTH,
        )
    return fold(text)[0].rstrip(".。! ")


def fold(text: str) -> tuple[str, list[int]]:
    """Return the plain spelling, and for each of its characters the place in `text`."""
    plain: list[str] = []
    places: list[int] = []
    is_after_space = False
    for place, written in enumerate(text):
        for character in unicodedata.normalize("NFKC", written).lower().translate(_PLAIN_FORMS):
            if not character.isspace():
                if is_after_space and plain and (plain[-1] + character).isascii():
                    plain.append(" ")
                    places.append(place - 1)
                plain.append(character)
                places.append(place)
            is_after_space = character.isspace()
    return "".join(plain), places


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
