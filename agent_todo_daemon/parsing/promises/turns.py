"""Judges a reply as a whole: does the agent owe work that it can go on with, or does it wait?"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import takewhile

from agent_todo_daemon.parsing.promises.commitments import LATER, REPORTS, Commitment, commitment_in
from agent_todo_daemon.parsing.promises.cues import Cue
from agent_todo_daemon.parsing.promises.markdown import Kind
from agent_todo_daemon.parsing.promises.openings import Form
from agent_todo_daemon.parsing.promises.sentences import Sentence
from agent_todo_daemon.parsing.promises.waiting import ALSO, APART, Ask, ask_in, is_only_offered

# How many sentences after a commitment may show that it was kept on the spot.
_SENTENCES_AHEAD = 4

_JOB = "(?:cron|reminder|task(?!_list)|automation|timer|alarm|scheduled_job|agent-todo)"
_COVERED = Cue(
    rf"""
    {_JOB}s?(?:_\S+){{0,4}}?_(?:created|scheduled|set(?!_up_wrong)|queued|added|in_place|active)
    (?:^\W*|'ve_|have_|i_|[,—]_|already_)(?:created|scheduled|set|queued|added|put)_(?:\S+_){{0,5}}?{_JOB}
    (?:scheduled|queued|handled|covered)_(?:as|in|via|with|by)_(?:\S+_){{0,2}}(?:{_JOB}|job)
    scheduled_an?_(?:\S+_)?job (?:cron|job|task)_already (?:in|via|as_a)_cron cron_job_will
    already_(?:scheduled|queued|in_(?:the|my)_queue) in_(?:the|my)_task_queue
    ^\W*(?:scheduled|queued)(?=\W*$|_for|:|_\W) in_(?:the|my)_queue_as
    """,
    """
    (?:定时任务|提醒|闹钟|cron|排程)[^,]{0,4}(?:已经?(?:[设建创加排添]|生效)|[设建排][置定立]?好了)
    任务已入队 cron[^,]{0,6}还在
    (?:已经?[^,]{0,6}(?:[设建加排在]|登记|set)|[设建加][置定立]?好?了)[^,]{0,20}(?:定时|提醒|闹钟|cron|排程|队列)
    已经?(?:创建|添加|登记)[^,]{0,3}(?:任务|待办)
    """,
)
_DENIED = Cue(
    r"not no never couldn't can't didn't haven't failed i'll will_be", "没 未 无法 我[会来将]"
)
_RESULT = Cue(
    r"""
    (?:ok\W+|okay\W+)?(?:done|fixed|found|all_(?:done|set|green)|here(?:'s|_is|_are|_it_is|_you_go))(?!_by|_in_\d)
    that_worked turns_out it_was i_(?:found|see) looks_like confirmed results?:
    (?:actually\W+)?(?:never_?mind|scratch_that)
    """,
    """
    好了 搞定 完成了 [找查看]到了 [改修查看跑][好完]了 已经?(?:完成|修复|改好|处理) 结果[如是:]
    原来是 算了
    """,
)
_LOOKS = Cue(
    r"""
    look check(?!_out) dig research investigate read have send_(?:you|\w+_over) take_(?:an?|another)
    """,
    "[查看] 排查 研究 整理 分析 把[^,]{1,12}[发给]你",
)
_OFFERS_CHOICES = Cue(
    "if options? either choose could whenever usually", "如果 选项 可选 可以 每次 通常"
)


def owed(sentences: list[Sentence], is_scheduled: bool | None) -> Iterator[tuple[int, Commitment]]:
    """Yield the commitments that still stand when the reply ends, each with its sentence's place.

    `is_scheduled` says whether a task or a job covers the work. With None, the words decide.
    """
    found = {n: one for n, said in enumerate(sentences) if (one := commitment_in(said.plain))}
    if not found:
        return
    asks = {n: ask for n, said in enumerate(sentences) if (ask := ask_in(said.plain))}
    last_approval = max((place for place in asks if asks[place] is Ask.APPROVAL), default=-1)
    # Harmless work that was promised before a mere offer or question does not wait for the answer.
    harmless_end = min(asks, default=0) if set(asks.values()) == {Ask.OTHER} else 0
    is_covered = any(map(_is_covered, sentences)) if is_scheduled is None else is_scheduled
    choices = _choices(sentences)
    for place, commitment in found.items():
        opening = commitment.before + commitment.after[:20]
        waits = asks and not (place < harmless_end and _is_harmless(commitment))
        is_held = (waits or (is_covered and not ALSO.search(opening))) and not APART.search(opening)
        is_offered = place <= last_approval or place in choices or is_only_offered(commitment)
        if not (is_held or is_offered or _is_kept(sentences, place, commitment)):
            yield place, commitment


def list_under(sentences: list[Sentence], place: int) -> list[Sentence]:
    """Return the sentences of the list that the sentence at `place` leads into."""
    lead_in = sentences[place]
    if not (lead_in.plain.endswith((":", "following.", "几件事.")) or lead_in.kind is Kind.HEADING):
        return []
    least_indent = lead_in.indent + 1 if lead_in.kind is Kind.ITEM else 0
    rest = (sentences[n] for n in range(place + 1, len(sentences)))
    return list(
        takewhile(lambda item: item.kind is Kind.ITEM and item.indent >= least_indent, rest)
    )


def _is_covered(sentence: Sentence) -> bool:
    found = _COVERED.search(sentence.plain)
    return found is not None and not _DENIED.search(sentence.plain[: found.end()])


def _choices(sentences: list[Sentence]) -> set[int]:
    places: set[int] = set()
    for place, sentence in enumerate(sentences):
        offers = sentence.plain.endswith(":") and _OFFERS_CHOICES.search(sentence.plain)
        if offers and place not in places:
            places.update(range(place + 1, place + 1 + len(list_under(sentences, place))))
    return places


def _is_harmless(commitment: Commitment) -> bool:
    """Tell whether the first thing promised is to look, to watch or to tell."""
    found = _LOOKS.match(commitment.work) or REPORTS.search(commitment.work)
    return found is not None and not re.search("[a-z,并再]", commitment.work[: found.start()])


def _is_kept(sentences: list[Sentence], place: int, commitment: Commitment) -> bool:
    """Tell whether the reply goes on to do the work itself."""
    sentence, following = sentences[place], sentences[place + 1 : place + 1 + _SENTENCES_AHEAD]
    if LATER.search(commitment.before + commitment.after):
        return False
    if any(_RESULT.match(later.plain) for later in following):
        return True
    is_present = commitment.form is not Form.FUTURE
    if is_present and re.search(r":(?!\d\d).", commitment.work):
        return True
    if sentence.kind is not Kind.PROSE and not re.search(r"\b(?:i|me|my|now)\b|我", sentence.plain):
        return True  # With no subject, an item or a heading more often tells what a program does.
    if not following:
        return False
    if sentence.plain.endswith(":") or following[0].kind is Kind.CODE:
        return is_present or following[0].kind is not Kind.ITEM
    has_a_body = _LOOKS.match(commitment.work) or following[-1].line > sentence.line + 2
    is_put_off = any(LATER.search(later.plain) for later in following)
    return bool(is_present and len(following) > 1 and has_a_body and not is_put_off)
