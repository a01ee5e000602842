"""Hides the words that the writer shows but does not say: code, quotations and drafts."""

from __future__ import annotations

import re

from agent_todo_daemon.parsing.promises.cues import Cue, any_of, fold
from agent_todo_daemon.parsing.promises.markdown import Kind, Line

_INSIDE_A_PARAGRAPH = r"\n(?!\n)"
_QUOTED = re.compile(
    r"``[^`\n]*+(?:`[^`\n]++)*+``|`[^`\n]++`|<code>[^<]*+</code>|https?://[!-~]*[\w/]"
    r"|“[^“”]*+”|「[^「」]*+」|『[^『』]*+』|《[^《》\n]*+》|«[^«»]*+»|＂[^＂\n]*+＂"
    rf'|(?<!\d)"(?:[^"\n]|{_INSIDE_A_PARAGRAPH})*+"'
    # An apostrophe inside a word closes nothing.
    r"|(?<!\w)['‘](?:[^'‘’\n]|(?<=\w)['’](?=\w))++['’]"
    r'|(?:[“「]|(?<![^\s:：])")[^\n]*+',
    re.ASCII,
)
_CLOSES_A_SENTENCE = re.compile(r"""[.!?]["”'’] [A-Z]|[。！？][”」』"](?![的这這，。])""")

_REPORTS = any_of(r"""
    said says wrote writes replied responded commented posted told_\w+ reads asked quote transcript
    (?:message|note|reply|email|comment|response|update)_from (?:his|her|their)_\w+ forwarded
    \w+'s_(?:reply|message|note|email|comment|words|response|update)
    examples? template sample draft wording you_(?:could|can|might)_(?:say|send|write|reply|use)
    suggested_\w+ (?:out-of-office|message|email)_text latest_in minutes something_like translat\w+
""")
_REPORTS_IN_CHINESE = any_of("""
    说 写道 回复 留言 原[话文] 表示 提到 来信 转[发述] 示例 例[句如] 比如 模板 范本 草稿 话术
    文案 这[样么][写回] 译文 翻译 聊天记录 纪要 拟好 的消息 的邮件
""")
_INTRODUCES_OTHER_WORDS = Cue(
    _REPORTS + r"\b[^.:]{0,40}:$",
    rf"(?<!来){_REPORTS_IN_CHINESE}(?!明)[^.,:]{{0,6}}(?:,[^.:]{{1,12}})?:$",
)
_OPENS_A_LETTER = Cue("hi hello hey dear subject", "尊敬的 你好 各位 主题 .{1,6}你?好[,:!]")


def hide_quoted(lines: list[Line]) -> list[str]:
    """Return each line's text, at its own length, with quotations and inline code blotted out."""
    return _QUOTED.sub(_blot, "\n".join(line.text for line in lines)).split("\n")


def _blot(found: re.Match[str]) -> str:
    blotted = re.sub(r"[^\n]", "▒", found[0])
    if _CLOSES_A_SENTENCE.match(found.string, found.end() - 2) and not blotted.endswith("\n"):
        return blotted[:-1] + "。"
    return blotted


def without_shown_blocks(lines: list[Line]) -> list[Line]:
    """Turn what follows "She wrote:" or "A draft:" into the block quote that it is."""
    own = list(lines)
    place = 0
    while place < len(own):
        introduces = _INTRODUCES_OTHER_WORDS.search(fold(own[place].text[-80:]))
        place += 1
        if introduces:
            end = _end_of_block(own, place)
            own[place:end] = [Line(Kind.QUOTE)] * (end - place)
            place = end
    return own


def _end_of_block(lines: list[Line], start: int) -> int:
    end = len(lines)
    first = next((n for n in range(start, end) if lines[n].kind is not Kind.BLANK), end)
    if first == end or lines[first].kind in (Kind.CODE, Kind.QUOTE):
        return start
    if lines[first].text.startswith(('"', "“", "「")):
        return start
    is_long = lines[first].kind is Kind.RULE or _OPENS_A_LETTER.match(fold(lines[first].text))
    closer = Kind.RULE if is_long else Kind.BLANK
    return next((n for n in range(first + 1, end) if lines[n].kind is closer), end)
