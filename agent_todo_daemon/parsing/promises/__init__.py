"""Finds what the writer of a reply promised to do after it, in English or Chinese.

A false match becomes an order to an agent, so a doubtful sentence is no promise.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from typing import NamedTuple

from agent_todo_daemon.parsing.promises import chinese, discourse, english
from agent_todo_daemon.parsing.promises.deadlines import Deadline, deadline_beside, deadline_within
from agent_todo_daemon.parsing.promises.markdown import Kind
from agent_todo_daemon.parsing.promises.pledge import Force, Pledge
from agent_todo_daemon.parsing.promises.sentences import REACH, Sentence, read_sentences, setting
from agent_todo_daemon.parsing.promises.spelling import fold
from agent_todo_daemon.parsing.promises.task_types import task_type

__all__ = ["MAX_SENTENCE", "Promise", "find_promises"]

MAX_SENTENCE = 200
_MAX_LEAD_IN = 80


class Promise(NamedTuple):
    sentence: str
    task_type: str
    deadline: datetime | None
    deadline_phrase: str | None


def find_promises(text: str, now: datetime) -> list[Promise]:
    """Return each promise once, in order. `now` is aware, and deadlines are in its zone."""
    found = list(_promises(read_sentences(text), now))
    names_work = any(force is Force.FIRM for force, _ in found)
    unique: dict[str, Promise] = {}
    for force, promise in found:
        # "On it. I'll send the fix today" is one promise.
        if force is not Force.BARE or promise.deadline or not (names_work or unique):
            unique.setdefault(fold(promise.sentence).rstrip(".!"), promise)
    return list(unique.values())


def _promises(sentences: list[Sentence], now: datetime) -> Iterator[tuple[Force, Promise]]:
    next_place = 0
    for place, sentence in enumerate(sentences):
        if place < next_place:
            continue
        pledge = _pledge(sentences, place)
        if pledge is None:
            if discourse.introduces_choices(sentence):
                next_place = place + 1 + len(_list_under(sentences, place))
            continue
        deadline = deadline_within(sentence, pledge.start, now)
        if items := _list_under(sentences, place):
            next_place = place + 1 + len(items)
            lead_in = _shortened(sentence, pledge.start, _MAX_LEAD_IN)
            for promise in _listed(lead_in, items, deadline, now):
                yield Force.FIRM, promise
        elif sentence.kind is not Kind.HEADING and not _only_leads_in(sentence, pledge):
            deadline = deadline or _deadline_after(sentences, place, now)
            yield pledge.force, _promise("", sentence, pledge.start, deadline)


def _pledge(sentences: list[Sentence], place: int) -> Pledge | None:
    plain = sentences[place].plain
    previous = sentences[place - 1].plain[-REACH:] if place else ""
    pledges = list(chain(english.pledges(plain), chinese.pledges(plain, previous)))
    if not pledges:
        return None
    strongest = min((pledge.force for pledge in pledges), key=lambda force: force.value)
    pledge = Pledge(min(pledge.start for pledge in pledges), strongest)
    return pledge if discourse.stands(sentences, place, pledge) else None


def _only_leads_in(sentence: Sentence, pledge: Pledge) -> bool:
    return sentence.plain.endswith(":") and len(sentence.plain) - pledge.start <= len("i will:")


def _list_under(sentences: list[Sentence], place: int) -> list[Sentence]:
    lead_in = sentences[place]
    if not (lead_in.plain.endswith((":", "following.", "几件事.")) or lead_in.kind is Kind.HEADING):
        return []
    least_indent = lead_in.indent + 1 if lead_in.kind is Kind.ITEM else 0
    end = place + 1
    while end < len(sentences):
        if sentences[end].kind is not Kind.ITEM or sentences[end].indent < least_indent:
            break
        end += 1
    return sentences[place + 1 : end]


def _listed(
    lead_in: str, items: list[Sentence], shared: Deadline | None, now: datetime
) -> Iterator[Promise]:
    """Give one promise for each item. Its later sentences and nested items are only detail."""
    prefix = lead_in if lead_in.endswith("：") else f"{lead_in.rstrip(':.。')}: "
    last_line = None
    for item in items:
        is_step = item.line != last_line and item.indent <= items[0].indent
        if is_step and discourse.is_own_step(item):
            yield _promise(prefix, item, 0, deadline_within(item, 0, now) or shared)
        last_line = item.line


def _deadline_after(sentences: list[Sentence], place: int, now: datetime) -> Deadline | None:
    if place + 1 == len(sentences) or _pledge(sentences, place + 1):
        return None
    return deadline_beside(sentences[place + 1], now)


def _promise(prefix: str, sentence: Sentence, start: int, deadline: Deadline | None) -> Promise:
    around = setting(sentence.plain, start, start)
    return Promise(
        prefix + _shortened(sentence, start, MAX_SENTENCE - len(prefix)),
        task_type(around.after, around.before),
        deadline.moment if deadline else None,
        deadline.phrase if deadline else None,
    )


def _shortened(sentence: Sentence, start: int, limit: int) -> str:
    """Keep the clause that promises, and as much after it as fits."""
    written = sentence.written.rstrip(";；")
    if len(written) <= limit:
        return written
    head = setting(sentence.plain, start, start).head
    first = start - len(head) if len(head) < limit // 4 else start
    kept = ("…" if first else "") + written[first : first + REACH]
    if len(kept) <= limit:
        return kept
    whole_words = kept[:limit].rpartition(" ")[0]
    return (whole_words if len(whole_words) > limit * 3 // 4 else kept[: limit - 1]) + "…"
