"""Finds what the writer of a reply promised to do after it, in English or Chinese.

The agent confirms each promise before it acts, so a doubtful sentence counts as one. A reply that
waits for the person never does.
"""

from __future__ import annotations

from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from agent_todo_daemon.parsing.promises import timing
from agent_todo_daemon.parsing.promises.commitments import Commitment
from agent_todo_daemon.parsing.promises.cues import Cue, Form, fold
from agent_todo_daemon.parsing.promises.markdown import Kind
from agent_todo_daemon.parsing.promises.own_text import without_own_text
from agent_todo_daemon.parsing.promises.sentences import Sentence, read_sentences
from agent_todo_daemon.parsing.promises.task_types import task_type
from agent_todo_daemon.parsing.promises.turns import list_under, owed

if TYPE_CHECKING:
    from agent_todo_daemon.parsing.times import SpokenTime

__all__ = ["MAX_SENTENCE", "Promise", "find_promises"]

MAX_SENTENCE = 200
_MAX_LEAD_IN = 80
_NOT_A_STEP = Cue(r"(?:i_|do_)?(?:not|\w+n't|never) maybe if you please", "暂?[不无没已你请] 如果")


class Promise(NamedTuple):
    """A piece of work that a reply owes, and when. With no time and no event, it starts at once."""

    sentence: str
    task_type: str
    not_before: datetime | None = None
    deadline: datetime | None = None
    repeat: str = ""
    is_time_unclear: bool = False
    waits_for_event: bool = False


def find_promises(text: str, now: datetime) -> list[Promise]:
    """Return each promise once, in order. `now` is aware, and times are in its zone."""
    text, is_scheduled = without_own_text(text)
    sentences = read_sentences(text)
    found = dict(owed(sentences, is_scheduled))
    # "On it" beside named work is one promise, and so is "Still indexing. Update to follow."
    places = [place for place in found if found[place].form is not Form.BARE] or list(found)[:1]
    followed = {place - 1 for place in places}
    unique: dict[str, Promise] = {}
    next_place = 0
    for place in places:
        if place >= next_place and not (found[place].form is Form.PRESENT and place in followed):
            next_place = place + 1 + len(list_under(sentences, place))
            for promise in _promises(sentences, place, found[place], now):
                unique.setdefault(fold(promise.sentence).rstrip(".!"), promise)
    return list(unique.values())


def _promises(
    sentences: list[Sentence], place: int, commitment: Commitment, now: datetime
) -> Iterator[Promise]:
    """Give the sentence's promise, or one for each item of the list that it leads into."""
    sentence, items = sentences[place], list_under(sentences, place)
    shared, waits = timing.time_of(sentences, place, now), timing.waits_for_event(commitment)

    def promise(words: str, kind: str, time: SpokenTime | None) -> Promise:
        if time is None:
            is_unclear = not waits and timing.lacks_its_time(commitment)
            return Promise(words, kind, is_time_unclear=is_unclear, waits_for_event=waits)
        still_waits = waits and not (time.not_before or time.repeat or time.is_unclear)
        times = time.not_before, time.deadline, time.repeat, time.is_unclear
        return Promise(words, kind, *times, still_waits)

    if not items and sentence.kind is not Kind.HEADING and commitment.work.strip() != ":":
        words = _shortened(sentence, len(commitment.before), MAX_SENTENCE)
        yield promise(words, task_type(commitment.after, commitment.before), shared)
    lead_in = _shortened(sentence, len(commitment.before), _MAX_LEAD_IN)
    prefix = lead_in if lead_in.endswith("：") else f"{lead_in.rstrip(':.。')}: "
    for previous, item in pairwise([sentence, *items]):
        # An item's later sentences and nested items are only detail.
        is_step = item.line != previous.line and item.indent <= items[0].indent
        if is_step and not _NOT_A_STEP.match(item.plain):
            words = prefix + _shortened(item, 0, MAX_SENTENCE - len(prefix))
            kind = task_type(item.plain, "")
            yield promise(words, kind, timing.time_in(item.written, now) or shared)


def _shortened(sentence: Sentence, start: int, limit: int) -> str:
    """Keep the words that promise, and as much after them as fits."""
    written = sentence.written.rstrip(";；")
    if len(written) > limit and start > limit // 4:
        written = "…" + written[start:]
    return written if len(written) <= limit else written[: limit - 1].rstrip() + "…"
