"""Judges a reply as a whole: does the agent owe work that it can go on with, or does it wait?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from agent_todo_daemon.parsing.promises.commitments import LATER, REPORTS, Commitment, commitment_in
from agent_todo_daemon.parsing.promises.cues import Cue, Form
from agent_todo_daemon.parsing.promises.markdown import Kind
from agent_todo_daemon.parsing.promises.sentences import Sentence
from agent_todo_daemon.parsing.promises.waiting import (
    APART,
    LACKS,
    NEEDS_IT,
    Ask,
    ask_in,
    is_only_offered,
)

# How many sentences after a commitment may show that it was kept on the spot.
_SENTENCES_AHEAD = 4
_JOB = r"(?:cron|reminder|task(?!_list|_run)|automation|timer|alarm|(?:scheduled|recurring)_job)"
_JOB_IN_CHINESE = "(?:定时|提醒(?![你一])|闹钟|cron|排程|倒?计时|计划任务|[队伫]列)"
_COVERED = Cue(
    rf"""
    {_JOB}s?(?:_\S+){{0,4}}?_(?:created|scheduled|set(?!_up_wrong)|queued|added|saved|in_place|active|already)
    (?:^\W*|'ve_|have_|i_|[,—]_|already_)(?:created|scheduled|set|queued|added|put|moved)_(?:\S+_){{0,5}}?{_JOB}
    (?:scheduled|queued|handled|covered)_(?:as|in|via|with|by)_(?:\S+_){{0,3}}{_JOB} (?:in|via)_cron
    already_(?:scheduled|queued) [io]n_(?:the|my)_(?:task_queue|queue_as|schedule) timer'?s?_running
    (?:^\W*|i've_)(?:scheduled|queued)(?=(?:_it)?\W*$|_for|:|_\W|_an?_(?:\S+_)?job) cron_job_will
    """,
    f"""
    {_JOB_IN_CHINESE}[^,]{{0,6}}(?:已经?[设建创加排添生保开]|[设建排加定][置定立]?[好完]|改到|还在)
    (?:(?:已|早就)[^,]{{0,6}}(?:[设建加增排在记]|set)|[设建加][置定立]?好?了)[^,]{{0,20}}{_JOB_IN_CHINESE}
    已经?(?:创建|添加|登记)[^,]{{0,3}}(?:任务|待办) 已入队
    """,
)
_DENIED = Cue(r"not no never \w+n't failed i'll will_be", "没 未 无法 我[会来将]")
# The reply takes in a preference or a reproach, so an "I'll" with nothing particular is a habit.
_TAKES_NOTE = Cue(
    r"noted memory preferences? user\.md point_taken lesson correction rather_than anything",
    "记[住下低忆] 偏好 教训 指正 批评 有道理 (?<![到届小及准同])时我会 之前我会先",
)
_PARTICULAR = Cue(
    r"i\S*_(?:\w+_){1,2}(?:the|an?|your|both|all|th[eo]se|it\W*$) now and make_sure",
    "把 一[下份版遍]",
)
_RESULT = Cue(
    r"""
    (?:ok\w*\W+)?(?:done|fixed|found|yes|here(?:'s|_is|_are|_it_is|_you_go))(?!_by|_in_\d) turns_out
    all_(?:done|set) that_worked it_was i_(?:found|see) looks_like results?:
    (?:actually\W+)?never_?mind
    """,
    "好了 搞定 完成了 [找查看]到了 [改修查看跑][好完]了 已(?:完成|修复) 结果[如是:] 算了",
)
_LOOKS = Cue(
    r"look check(?!_out) dig research investigate read have send_(?:you|\w+_over) take_an?\w*",
    "[查看] 排查 研究 整理 分析 把[^,]{1,12}[发给]你",
)
_HARD_TO_UNDO = Cue(
    r"""
    (?:delet|remov|wip|purg|eras|clos|terminat|overwrit|replac|revok|rotat|disabl|archiv|renam)(?:e|ing)
    drop(?!_(?:you|the_link)) clear empty cancel kill reset ban block merge push deploy publish pay
    buy sell transfer order book submit sign renew restart reboot revert roll_back (?:up|down)grade
    apply
    (?:send|email|post)(?!_you|.*\b(?:here|to_you|over|when|once|to(?:day|night|morrow)|this|by)\b)
    """,
    "[删清退付买卖订销消] 关[掉闭] 复[盖写] 替换 重启 回滚 合并(?!后) 上线 发[布到] 部署 提交 下单",
)
_OFFERS_CHOICES = Cue(r"(?:if|options?|either|choose|could)\b.*:$", "(?:如果|选项|可选|可以).*:$")


def owed(sentences: list[Sentence], is_scheduled: bool | None) -> Iterator[tuple[int, Commitment]]:
    """Yield the commitments that still stand when the reply ends, each with its sentence's place.

    `is_scheduled` says whether a task or a job covers the work. With None, the words decide.
    """
    # A sentence that is said again is read once, unless it may lead into another list.
    places = {n if ":" in one.plain[-1:] else one.written: n for n, one in enumerate(sentences)}
    found = {n: one for n in sorted(places.values()) if (one := commitment_in(sentences[n].plain))}
    said = [sentence.plain for sentence in sentences] if found else []
    last = {ask: place for place, plain in enumerate(said) if (ask := ask_in(plain))}
    is_covered = any(map(_is_covered, said)) if is_scheduled is None else is_scheduled
    takes_note, offers = any(map(_TAKES_NOTE.search, said)), any(map(_OFFERS_CHOICES.search, said))
    lacks = any(map(LACKS.search, said))
    for place, commitment in found.items():
        words = said[place]
        if lacks and NEEDS_IT.search(words) and not REPORTS.search(words):
            continue
        is_apart = APART.search(words) and last.get(Ask.DECISION, -1) < place
        is_held = _waits(commitment, place, last) or (is_covered and "also" not in words)
        is_offered = is_only_offered(commitment) or (offers and sentences[place].kind is Kind.ITEM)
        is_general = not any(cue.search(words) for cue in (LATER, REPORTS, _PARTICULAR))
        is_habit = takes_note and is_general and commitment.form is Form.FUTURE
        stands = (is_apart or not is_held) and not is_offered and not is_habit
        if stands and not _is_kept(sentences, place, commitment):
            yield place, commitment


def list_under(sentences: list[Sentence], place: int) -> list[Sentence]:
    """Return the sentences of the list that the sentence at `place` leads into."""
    lead_in = sentences[place]
    if not (lead_in.plain.endswith((":", "following.", "几件事.")) or lead_in.kind is Kind.HEADING):
        return []
    indent = lead_in.indent + 1 if lead_in.kind is Kind.ITEM else 0
    rest = (sentences[n] for n in range(place + 1, len(sentences)))
    return list(takewhile(lambda item: item.kind is Kind.ITEM and item.indent >= indent, rest))


def _is_covered(plain: str) -> bool:
    found = _COVERED.search(plain)
    return found is not None and not _DENIED.search(plain[: found.end()])


def _waits(commitment: Commitment, place: int, last: dict[Ask, int]) -> bool:
    """The more harm the work can do, the weaker the sign that holds it. `last` has their places."""
    if Ask.DECISION in last or last.get(Ask.REVIEW, place) != place:
        return True
    if _HARD_TO_UNDO.search(commitment.after) and not REPORTS.match(commitment.work):
        return Ask.REQUEST in last or last.get(Ask.HINT, -1) > place
    harmless = _LOOKS.match(commitment.work) or REPORTS.search(commitment.work)
    return Ask.REQUEST in last and (last[Ask.REQUEST] <= place or not harmless)


def _is_kept(sentences: list[Sentence], place: int, commitment: Commitment) -> bool:
    """Tell whether the reply goes on to do the work itself."""
    sentence, following = sentences[place], sentences[place + 1 : place + 1 + _SENTENCES_AHEAD]
    if LATER.search(sentence.plain):
        return False
    is_present = commitment.form is not Form.FUTURE
    goes_on = is_present and re.search(r":(?!\d\d\b(?! 的)).", commitment.work)
    if goes_on or any(_RESULT.match(later.plain) for later in following):
        return True
    if sentence.kind is not Kind.PROSE and not re.search(r"\b(?:i|me|my|now)\b|我", sentence.plain):
        return True  # With no subject, an item or a heading more often tells what a program does.
    if following and (sentence.plain.endswith(":") or following[0].kind is Kind.CODE):
        return is_present or following[0].kind is not Kind.ITEM
    if not is_present or len(following) < 2 or any(LATER.search(one.plain) for one in following):
        return False
    return bool(_LOOKS.match(commitment.work)) or following[-1].line > sentence.line + 2
