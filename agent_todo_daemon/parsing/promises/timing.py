"""Finds when a promise is to be kept: at a time named in it or beside it, or after an event."""

from __future__ import annotations

import re
from datetime import datetime
from typing import TYPE_CHECKING

from agent_todo_daemon.parsing.promises.commitments import Commitment
from agent_todo_daemon.parsing.promises.cues import Cue
from agent_todo_daemon.parsing.promises.sentences import Sentence

if TYPE_CHECKING:
    from agent_todo_daemon.parsing.times import SpokenTime

_EVENT = Cue(
    r"""
    when(?:ever)? once as_soon_as the_(?:moment|minute|second) after(?!_e[av]) afterwards? until if
    keep_(?:an_eye|watch\w*|monitoring|checking|tabs|you) watch(?:ing)? monitor(?:ing)? stay_tuned
    to_(?:follow|come) as_(?:each|it|they) next_update
    """,
    r"""
    (?<![稍等])等(?![等一下会我]) 一旦 如果 要是 的时候 [^小同及准按暂到届]时[,我就会] 盯 监控 留意
    关注 (?<![稍随然最])后(?![天续台端面的]) (?<=\w)(?<!我.)完 (?<=[^,][^,])好了?[,就再我会]
    好了[发告叫] 第一时间 一[^,下个起直定]{1,5}就 有(?:结果|消息|进展|变[化动]|异常)
    (?:出来|(?<!好)了|[到破过]_?[\d.]+_?\S?),?我就?(?:告诉|通知|提醒|[叫喊发转])
    """,
)
# In "I'll find out when it opens", what follows the verb is a question and not an event.
_LOOKS_INTO = re.compile(r"\b(?:why|(?:check|see|ask) if|find out|look up|give me until)\b.*")
# A promise with these words takes its time from what was said just before it.
_POINTS_BACK = Cue(
    r"(?:remind|nudge|ping|wake)_you reminder nudge heads.up then(?=\W*$|_to) at_that_time",
    "提醒你 叫你(?!看) 喊你 到时 到点 届时 准时",
)
_GIVES_THE_TIME = Cue(
    r"eta give_me expect due deadline (?:\w+_)?(?:should|will)_(?:be_(?:done|ready)|have) it'll_be",
    "预计 最[晚迟] 截止 争取 大[概约]",
)


def time_of(sentences: list[Sentence], place: int, now: datetime) -> SpokenTime | None:
    """Return the time that a sentence names, or else that a neighbour names for it."""
    own = sentences[place]
    time = time_in(own.written, now)
    if place and (time is None or time.is_unclear) and _POINTS_BACK.search(own.plain):
        time = time_in(f"{sentences[place - 1].written.rstrip('.。')}, {own.written}", now) or time
    for later in sentences[place + 1 : place + 2]:
        if time is None and _GIVES_THE_TIME.match(later.plain):
            time = time_in(later.written, now)
    return time


def time_in(words: str, now: datetime) -> SpokenTime | None:
    # Imported late, so that a reply with no promise does not pay for the time reader.
    from agent_todo_daemon.parsing.times import find_time

    return find_time(words, now)


def waits_for_event(commitment: Commitment) -> bool:
    """In "I'll fix it and tell you when it is done", the event is the agent's own work."""
    first_act = re.split(r" and |, then |(?<=[一-鿿]),|完成", commitment.after + " ", maxsplit=1)[0]
    words = commitment.before + (first_act or commitment.after)
    return bool(_EVENT.search(_LOOKS_INTO.sub("", words)))


def lacks_its_time(commitment: Commitment) -> bool:
    """A reminder is for some time, so one that names none must not go out at once."""
    return bool(_POINTS_BACK.search(commitment.after))
