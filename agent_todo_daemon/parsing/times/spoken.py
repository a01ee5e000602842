"""Reads when a promise is to be kept: a time to act, a limit or a repeat."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import datetime, timedelta

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.repeats import read_repeat
from agent_todo_daemon.parsing.times.clock import END_OF_DAY, MORNING, USUAL_HOUR
from agent_todo_daemon.parsing.times.grammar import gather
from agent_todo_daemon.parsing.times.mentions import EVENT, Mention, mentions
from agent_todo_daemon.parsing.times.moments import resolve
from agent_todo_daemon.parsing.times.ownership import ends_a_wait, is_a_time, is_the_speakers
from agent_todo_daemon.parsing.times.reading import Reading
from agent_todo_daemon.parsing.times.spelling import MAX_LENGTH, fold
from agent_todo_daemon.parsing.times.spoken_time import SpokenTime

_LONGEST_SENTENCE = 3000
_MOST_MENTIONS = 40
_SHORTLY = timedelta(hours=4)

_QUOTED = re.compile(r'`[^`]*[^`\d: ][^`]*`|"[^"]*"|“[^“”]*”|「[^「」]*」|https?://[!-~]+')
_LIMIT = re.compile(
    r"(?<!not )\b(?:by|before|within|later than|ahead of|prior to|at the latest|the next (?!b|w)"
    r"|eo[dbwmyq]|cob|close of)"
    r"|(?<![提大])前(?![后天])|内|最[晚迟]|不[晚迟]于|截[止至]|为止|未来|接下来",
    re.ASCII,
)
# "Ready in an hour" is when the work ends, where "restart it in an hour" is when it begins.
_ENDS_THE_WORK = re.compile(
    r"(?:\b(?:ready|done|finished|fixed|have [\w ]{1,30} (?:to|for) you)"
    r"|\bfinish(?: \w+){0,3}|给我) ?$"
)
_UNREAD_BEFORE = re.compile(r"[一-鿿]{2}时间$")
_UNREAD_AFTER = re.compile(
    r" \(?(?:(?!(?:in|on|at|to|and|for|if|so|the|this|each|every)\b)[a-z]+ ){1,2}time\b| ?[-~] ?\d"
)
_ZONE_LIKE = re.compile(r" \(?[A-Z]{2,4}T\b")
_ENDS_THE_SERIES = re.compile(r"(?:\bfor|直到|持续|连续|\buntil|\btill|\bthrough) ?(?:the )?$")
_NEW_ACTION = re.compile(
    r"\b(?:and|then|but|about|to|that)\b|[,;](?! ?(?:i|we)\b|我)|再|然后|并|[你您]"
)


def find_time(sentence: str, now: datetime) -> SpokenTime | None:
    if len(sentence) > _LONGEST_SENTENCE:
        # The rest may change what the opening says.
        found = find_time(sentence[:_LONGEST_SENTENCE], now)
        found = found or find_time(sentence[-_LONGEST_SENTENCE:], now)
        return found and SpokenTime(found.phrase, is_unclear=True)
    masked = _QUOTED.sub(lambda quoted: "q" * len(quoted[0]), sentence)
    plain, places = fold(re.sub(r"[*`]|(?<!\w)_|_(?!\w)", " ", masked))
    every_mention = mentions(plain[:_LONGEST_SENTENCE])[:_MOST_MENTIONS]
    times = [mention for mention in every_mention if _names_a_time(mention, now)]
    own = [mention for mention in times if _is_own(mention, now)]
    if not own:
        return None
    first = own[0]
    start, end = places[first.places[0]], places[first.places[-1]] + 1
    phrase = sentence[start:end].replace("*", "").removesuffix(".")[:MAX_LENGTH]
    is_partly_read = (
        _UNREAD_BEFORE.search(first.head[-4:])
        or _UNREAD_AFTER.match(first.tail)
        or any(_ends_the_series(first, mention) for mention in every_mention)
        or (_ZONE_LIKE.match(sentence, end) and re.search(r"\d", first.core))
    )
    with suppress(Refused):
        if not is_partly_read and (found := _read(own, times, now)):
            found.phrase = phrase
            return found
    return SpokenTime(phrase, is_unclear=True)


def _ends_the_series(series: Mention, other: Mention) -> bool:
    """A series cannot stop by itself, so "every day for a week" cannot be kept as it is said."""
    between = (other.head + other.lead)[series.places.stop :]
    return series.is_repeat and bool(_ENDS_THE_SERIES.search(between[-12:]))


def _reading(parts: list[Mention], now: datetime) -> Reading:
    phrases = [phrase for mention in parts for phrase in mention.phrases]
    if len(phrases) > MAX_LENGTH:
        raise Reading("", now).not_a_time()
    # "To" before the time itself joins nothing.
    stating = [
        (rule, match) for rule, match in phrases if (rule, match[0]) != (phrases[0][0], "to")
    ]
    reading = gather(stating, parts[0].text, now)
    reading.takes_daytime = True
    return reading


def _try_reading(mention: Mention, now: datetime) -> Reading | None:
    with suppress(Refused):
        return _reading([mention], now)
    return None


def _names_a_time(mention: Mention, now: datetime) -> bool:
    if not is_a_time(mention):
        return False
    reading = _try_reading(mention, now)
    if reading is None:
        return True
    facts = (reading.names_day, reading.names_time_of_day, reading.span, reading.shift)
    return any(facts) or mention.is_repeat


def _is_own(mention: Mention, now: datetime) -> bool:
    reading = _try_reading(mention, now)
    has_clock = bool(reading and reading.clock) and not mention.is_repeat
    if not is_the_speakers(mention, is_limit=_is_limit(mention, reading), has_clock=has_clock):
        return False
    # Nobody promises to act yesterday, so that is the time of something else.
    with suppress(Refused):
        if reading and not mention.is_repeat:
            return resolve(reading, now, as_deadline=True).date() >= now.date()
    return True


def _is_limit(mention: Mention, reading: Reading | None) -> bool:
    if reading and reading.shift:
        return mention.lead.startswith(("by", "no later"))
    if ends_a_wait(mention):
        return False
    if mention.head.endswith(("give me ", "eta ", "eta: ")):
        return True
    if reading and reading.span and _ENDS_THE_WORK.search(mention.head[-60:]):
        return True
    return bool(_LIMIT.search(mention.text))


def _read(own: list[Mention], times: list[Mention], now: datetime) -> SpokenTime | None:
    """Read the first of the speaker's times, with what the others add to it."""
    parts = _parts_of_first(own, times, now)
    if any(mention.is_repeat for mention in parts):
        text = " ".join(mention.text for mention in parts)
        return SpokenTime("", repeat=read_repeat(text, now, takes_daytime=True))
    found = _shortly_before(parts, times, now) or _window(parts, now)
    for limit in own[1:] if found and not any(_LIMIT.search(m.text) for m in parts) else ():
        reading = _try_reading(limit, now)
        if found and limit not in parts and reading and _is_limit(limit, reading):
            # "Start tomorrow at 9 and finish by noon" means that day's noon.
            since = now if reading.names_day or reading.span else found.not_before or now
            later = _window([limit], since)
            if later and later.deadline and later.deadline > (found.not_before or now):
                found.deadline = later.deadline
            break
    return found


def _parts_of_first(own: list[Mention], times: list[Mention], now: datetime) -> list[Mention]:
    """Join what one action's words keep apart, as in "Tomorrow I'll call you at 3"."""
    first = own[0]
    reading = _try_reading(first, now)
    if reading and reading.shift and not (reading.names_day or reading.names_time_of_day):
        # "The call is at 5, and I'll remind you an hour before."
        others = [mention for mention in times if mention is not first]
        return [first, *others] if len(others) == 1 else [first]
    if len(own) < 2:
        return [first]
    second = own[1]
    if _NEW_ACTION.search(second.head[first.places.stop :]):
        is_reminder = re.search(r"\bremind\b|\bping\b", first.head)
        if not (is_reminder and reading and not reading.clock and not second.tail.strip(".! ")):
            return [first]
    if first.is_repeat or second.is_repeat:
        return [first, second]
    with suppress(Refused):
        if not _reading([first, second], now).span:
            return [first, second]
    return [first]


def _shortly_before(parts: list[Mention], times: list[Mention], now: datetime) -> SpokenTime | None:
    """In "It leaves tomorrow at 8pm, so I'll call you at 7" the 7 is that evening's."""
    reading = _reading(parts, now)
    place = times.index(parts[0])
    other = _try_reading(times[place - 1], now) if place else None
    if not (other and other.clock and reading.clock) or _is_limit(parts[0], reading):
        return None
    if reading.names_day or reading.span or reading.shift or reading.end or reading.zone:
        return None
    with suppress(Refused):
        event = resolve(other, now, as_deadline=False)
        start = resolve(reading, event - _SHORTLY, as_deadline=False)
        has_either_half = reading.hour_is_bare and not reading.part
        for shift in (0, 12) if has_either_half else (0,):
            moment = start - timedelta(hours=shift)
            if max(now, event - _SHORTLY) < moment <= event:
                return SpokenTime("", moment)
    return None


def _window(parts: list[Mention], now: datetime) -> SpokenTime | None:
    """Return the start and the deadline, or None if they cannot be known for sure."""
    reading = _reading(parts, now)
    if any(rule is EVENT for mention in parts for rule, _ in mention.phrases):
        # Only an event's start is ever named, and only by its clock time.
        is_after = reading.says_after or (reading.shift and reading.shift.seconds > 0)
        if is_after or not (reading.clock or (reading.shift and reading.shift.days)):
            return None
    is_limit = any(_is_limit(mention, reading) for mention in parts)
    since = _next_midnight(now) if not is_limit and _skips_today(reading, parts[0], now) else now
    end = resolve(reading, since, as_deadline=True)
    if end < now and reading.clock and reading.hour_is_bare and not reading.part:
        # "Today at 8", said at noon.
        reading.clock = reading.clock._replace(hour=reading.clock.hour % 12 + 12)
        end = resolve(reading, since, as_deadline=True)
    if end < now.replace(second=0, microsecond=0):
        return None
    if is_limit or reading.part == END_OF_DAY:
        return SpokenTime("", deadline=end)
    start = resolve(reading, since, as_deadline=False)
    if start <= now:
        return SpokenTime("", deadline=end if end > now else None)
    if reading.names_time_of_day or (reading.span and not reading.span.workdays):
        return SpokenTime("", start, end if end > start else None)
    is_one_day = start.date() == end.date()
    return SpokenTime("", start.replace(hour=USUAL_HOUR, minute=0), None if is_one_day else end)


def _skips_today(reading: Reading, mention: Mention, now: datetime) -> bool:
    """Nobody calls today "Monday", or the morning that they are in "the morning"."""
    if reading.names_time_of_day:
        is_morning = reading.part == MORNING and not reading.clock and mention.text.isascii()
        return is_morning and not reading.names_day and now.hour >= 8
    return reading.weekday == now.weekday() and not (reading.monday or reading.day or reading.end)


def _next_midnight(now: datetime) -> datetime:
    return now.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
