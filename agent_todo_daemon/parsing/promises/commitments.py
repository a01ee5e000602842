"""Finds where one sentence commits its writer to work, whatever the rest of the reply says."""

from __future__ import annotations

from itertools import chain
from typing import NamedTuple

from agent_todo_daemon.parsing.promises import chinese, english
from agent_todo_daemon.parsing.promises.cues import Cue, Form, is_chinese

LATER = Cue(english.LATER, chinese.LATER)
# The work is to watch or to tell, so it needs nobody's leave.
REPORTS = Cue(
    r"""
    let_\w+_know (?:tell|ping|nudge|remind|notify|alert|warn|message|text|update|wake|buzz)_you flag
    keep_you (?:get|come|circle|check|report|be)_back report follow_up check_in relay shout
    (?:give|send|drop)_you_an?_(?:\w+_)?(?:heads.up|nudge|reminder|shout|ping|update|note|line)
    pass_(?:\w+_){0,3}(?:along|on) keep_(?:an_eye|watch\w*|monitoring|checking|polling|tabs) watch
    (?:post|share|drop|send)_(?:\S+_){1,4}(?:here|when(?:ever)?|once|as_soon) monitor hear_from_me
    first_to_know
    """,
    chinese.REPORTS,
)
_HABIT = Cue(
    r"""
    from_(?:now|here)_on (?:going|moving)_forward in_(?:the_)?future next_time
    (?:i'll|will|i)_(?:always|usually|typically|automatically) (?:normally|usually),?_i by_default
    (?:before|after|on|in|with)_every no_more happen_again
    """,
    """
    (?:^|[,我那])(?:以后|之后(?=.*都)) 今后 往后 从现在[起开] 下次 下回 总是 始终 一律
    我统一[用换] 再(?:遇到|碰到) (?:一般|通常)我
    """,
)
_EACH_TIME = Cue("whenever (?:every|each|any)_?time", "每次 每当 我都")
_REPEATS = Cue(
    r"(?:every|each)_(?:\S+_){0,2}(?:\w*day|morning|evening|night|week|month|hour|min)\w* daily",
    r"每个?(?:[天日周晚早月隔]|工作日|星期|.{0,3}(?:小时|分钟))",
)
# Before a commitment, these make it reported, doubted or imagined.
_NOT_MEANT = Cue(
    r"""
    (?<!as_i_)(?<!like_i_)(?:said|says?|wrote|writes|reads|replied|promised|told_\w+)(?:_that|[:,])?_$
    (?:can't|cannot|not)_(?:promise|guarantee|sure)(?:_that)?_$ (?:think|doubt|hope)_$ maybe perhaps
    hopefully for_example e\.g imagine suppose option_\w how_[^,]{1,30}works
    ^\W?\d\d?:\d\d\W+\w+: \d\d\):_$ ^@\w+: 's_\w+:_$ (?:means|(?:something|nothing|what))_$
    like_this: you_(?:could|can|might)_(?:\w+_){0,2}\w+:
    """,
    r"""
    (?<![话再来])[说道称][:,]$ ^提醒: 写着 表示 指望 假如 比如 例如 (?:要是|如果是|换作?是?)我 假设
    (?<![的按照])方案_?[a-d一二三1-4] 选项 (?:刚才?|之前|原本|本来)[^,]{0,2}(?:说|想|计划)[^,]*$
    希望$ 说不定 也许 ^[小老].: \d\d\): 这[样么][^,]{0,3}: 意思是 公告:
    """,
)


class Commitment(NamedTuple):
    """A commitment, with its sentence `before` and `after` its start, and the `work` it names."""

    form: Form
    before: str
    after: str
    work: str


def commitment_in(plain: str) -> Commitment | None:
    """Return the first commitment that names work, or else a bare one."""
    # To tell the person each time that something happens is to watch for it.
    is_habit = _HABIT.search(plain) or (_EACH_TIME.search(plain) and not REPORTS.search(plain))
    if is_habit and not _REPEATS.search(plain):
        return None
    openings = chain(english.openings(plain), chinese.openings(plain) if is_chinese(plain) else ())
    for form, start, work in sorted(openings, key=lambda one: (one.form is Form.BARE, one.start)):
        if not _NOT_MEANT.search(plain[:start]):
            return Commitment(form, plain[:start], plain[start:], plain[work:].lstrip())
    return None
