"""The ways in which an English sentence commits its writer."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agent_todo_daemon.parsing.promises.cues import Cue, Form, Opening, any_of

LATER = any_of(r"""
    tomorrow tonight today later soon shortly afterwards? asap eo[dwm] overnight noon midnight
    (?:mon|tues|wednes|thurs|fri|satur|sun)day (?:this|the)_(?:morning|afternoon|evening|weekend)
    (?:this|next)_(?:week|month|sprint) (?:with)?in_(?:\S+_){1,4}(?:min\w*|hours?|days?|weeks?|bit)
    (?:at|by|around)_(?:\d\w*|f[oi]\w+|six|[ts]even|eight|nine|ten|lunch\w*|morning|breakfast) when
    before_(?:you|your|\d\w*) (?:by|before)_(?:the|end|close|dinner) at_the_end first_thing once
    as_soon_as the_moment after back let_you_know
""")
A_WHILE = r"(?:give_me|gimme|i_need)_(?:until|(?:\S+_){1,4}(?:mom|sec|min|hour|bit|day)\w*)"
FINITE_VERB = any_of(r"""
    is are was were has had will would can could should means takes looks? shows? works helps showed
    usually (?<=\w\x20)(?<!the_)\w+ed(?=_(?:it|an?|for)\b)
    (?<!the_)(?<!your_)\w+[^s\W]s(?=_(?:the|an?|you|about|it|that|no)\b(?!_(?:asked|sent|want)))
""")

_HAS_VERB = Cue(FINITE_VERB)
_CLAUSE = r"(?:^|(?<=[^\w\s'▒]\x20)|(?<=[,(—:]))"
_NEWS = any_of("""
    updates? results? news more details summary report link numbers findings notes draft fix patch
    answer version verdict reminder attempt (?<=another_)try retry rest(?=_to) eta
""")
_FILLER = any_of(r"""
    also then now just first still (?!only|\w*ably|likely|usually|happily|gladly|\w*ply)\w+ly
    go_ahead_and try_(?:to|and) (?:make|be)_sure_(?:to|i) remember_to(?=_(?:remind|ping|check|send))
""")
# Each cue ends where the work begins.
_WITH_SUBJECT = {
    Form.FUTURE: Cue(rf"""
        (?:i'll|i_will|i_shall|i(?:'m|_am)_(?:going_to|gonna|about_to|planning_to))(?:_{_FILLER})*
        i_(?:plan|intend|promise|aim|commit)_to i_(?:still_)?owe_you
        i_can(?=_[^,]{{1,40}}_(?:by|within)_(?!\w+ing)) my_(?:next_steps?|to.?do)
        (?:we'll|we_will)(?=_[^,]*(?:respond|get_back|(?:update|notify|contact|keep)_you))
        (?:to.?do|action(?:_items?)?|next_steps?)_for_me
        you(?:'ll|_will)(?=_(?:hear_(?:back|as|when)|be_the_first|[^,]{{1,50}}from_me|have_[^,]{{1,50}}_(?!after){LATER}))
        you(?:'ll|_will)(?=_(?:get|have)_(?:it|them|an?_(?:ping|message|nudge)|\w+_{_NEWS})\b)
    """),
    Form.PRESENT: Cue(rf"(?:let_me|lemme|let's(?=_(?:see_wh|check|try|look)))(?:_{_FILLER})*"),
    Form.BARE: Cue(rf"""
        {_CLAUSE}(?:i'm_)?(?:still_)?(?:working_)?on_(?:it|the_case) {_CLAUSE}will_do(?=\W*$)
        leave_(?:\w+_){{1,3}}(?:with|to)_me (?:hang|sit)_tight (?:hang|hold)_on(?!_to) stay_tuned
        {_CLAUSE}(?:one|just_a)_(?:moment|sec|second|minute)(?!_[a-oq-v]) bear_with_me {A_WHILE}
        consider_it_(?:done|handled) please_(?:wait|allow_me) watch_this_space ^right_away\W*$
    """),
}
_SOON = rf"(?:{LATER}|in_a_(?:few|moment|sec)|incoming|at_the|from_me|by_\w+)"
_SUBJECTLESS = Cue(rf"""
    (?:{_CLAUSE}|(?<=and_)|(?<=but_)|(?<=ok_))(?:then_)?(?:will|gonna|going_to)(?!_(?:you|it|th[aie]\w*)\b)(?!_do\W*$)
    (?=\w+_to_(?:follow|come)(?:\W*$|_{_SOON})) (?=coming_(?:(?:right_)?up|shortly|your_way))
    {_CLAUSE}(?=(?:expect|count_on|look_out_for)_[^,]{{0,40}}\b(?:from_me|my|it|by_end|{_NEWS})\b)
    {_CLAUSE}(?=(?:(?:\w+_)?{_NEWS}|back)_(?:coming_)?{_SOON}\b)
    (?:will|it'll)(?=_(?:be_(?:with_you|[io]n_your|(?:ready|done)_(?:for_you_)?by(?!.*says))|(?:land|be_posted)_here|follow(?:\W*$|_{_SOON})))
""")
_PROGRESSIVE = Cue(rf"""
    (?:{_CLAUSE}|i(?:'m|_am)_)(?:(?:now|still|currently|just)_)?(?=(?!\w*thing|morning)[a-z-]{{2,}}ing\b)
""")
# What follows an "-ing" word that is a verb, and not the name of something.
_UNDER_WAY = Cue(rf"""
    \S+_(?:up|in|into|through|on_(?:it|th\w+)|the|an?|your|it|that|those|them|whether|again|now|in_\d+|to_\w+_first)
    \S+_(?:next|then|on_with|off_for|care_of|started|to_\d+%)
    \S+\W*$ [^,]*(?:\bnow\b|…|\.\.\.|as_we_speak|_again\b|_in_\d)
    [^,]*\b{LATER}(?<!day)(?<!tomorrow)\W*$
""")
_NO_WORK = Cue(r"""
    not never no \w+(?<!p)ly maybe perhaps always need have_(?:to(?!_re)|no|you) want admit
    guess use(?!_[^,]*_to_)
    be(?!_(?:back|in_touch|with_you|[io]n_(?:your|it)|posted|the_first|done|ready|there_at|(?!us|wait|hop)\w+ing))
    say(?!_(?:when|if)) know disagree think(?!_it_over) miss\w* lose forget hit\w*
    start_(?:dropping|losing|forgetting) get_(?:it_wrong|notified|better|an_error|out_of|cut)
    remember note(?!_[^,]*_in_) bear take_(?:\w+_){1,3}(?:as|on_board|into|under|for_it)
    stick\w* skip\w* ignor\w+ avoid assum\w+ stop(?=\W*$|_(?:here|there|you|\w+ing))
    leav\w+(?!_(?:a|my)\b) using treat\w* trust go_with (?:do|try)_(?:better|my_best|whatever)
    default refer switch_to(?!_\w+ing)
    keep\w*(?!_(?:you|an_eye|watch|tabs|at|on|after|\w+(?<!th)(?<!be)ing|\w+_(?:posted|updated)))
    call_(?:you(?!_(?:at|on|when|back|tomorrow|in)\b)|it|this|that)
    (?:reply|answer|respond|write|speak)_in (?:see|talk_to|catch)_you
    looking_(?:good|forward) going_(?:forward|by) depending according during
    getting(?!_(?:started|on|to)) finding feeling guessing thinking attaching including following
    regarding considering assuming being having meaning noting saying
    doing_(?:well|fine|good|great) running_(?:on|low|out) closing scrapping dropping stopping
""")
# These are no work by themselves, but some may follow: "I'll wait for it, then merge."
_PAUSE = Cue(r"a?wait\w* hold\w* stand\w* stay\w*(?!_on) let(?!_(?:\w+_){1,3}know)")
_ONLY_IF_LATER = Cue("""
    explain summari[sz]e recap describe outline show list clarify walk break rephrase answer focus
    lay_out give_(?:you(?!_an?_(?:shout|heads|nudge|ping|call|update))|the) (?:start|begin|end)_with
    put_it add_(?:some_context|one) tell_you_(?:what|why) ask_you mention
    [^,]{1,40}_below\\W*$
""")
_GOES_ON = r"\b(?:and|then|but) (?!i\b|you|won't|only|not|let you(?! know))\w+"
_ON_SOMETHING = r"(?: up)? (?:the|it|them|again)\b"


def openings(plain: str) -> Iterator[Opening]:
    for form, cue in _WITH_SUBJECT.items():
        for found in cue.finditer(plain):
            if form is Form.BARE or _is_work(plain, found):
                yield Opening(form, *found.span())
    for found in _SUBJECTLESS.finditer(plain):
        if _is_work(plain, found) and _is_the_writers(plain[: found.start()]):
            yield Opening(Form.FUTURE, *found.span())
    for found in _PROGRESSIVE.finditer(plain):
        rest = plain[found.end() :]
        # In "Restarting it fixes the fault", the "-ing" word is the subject of another verb.
        clause = re.split(r" (?:and|so|to(?! \w+day)|if|wh\w+) |[—;]", rest)[0]
        is_verb = _UNDER_WAY.match(rest) and not _HAS_VERB.search(clause)
        is_opening = found.start() < 30 or re.search(r"\bnow\b", rest)
        if (re.search("[a-z]", found[0]) or (is_verb and is_opening)) and _is_work(plain, found):
            yield Opening(Form.PRESENT, *found.span())


def _is_work(plain: str, opening: re.Match[str]) -> bool:
    """Any verb is work, but those of stance, manner and talk."""
    work = plain[opening.end() :].lstrip(" :—")
    is_later = re.search(rf"\b(?:{LATER}|what it|next)\b", plain[: opening.start()] + work)
    if (pauses := _PAUSE.match(work)) or _NO_WORK.match(work):
        # "I'll note that and ping you on Friday" still owes its second half.
        goes_on = re.search(_GOES_ON + ("" if pauses or is_later else _ON_SOMETHING), work)
        return bool(goes_on) and not re.match(r"not |never |\w+ly ", work)
    if _ONLY_IF_LATER.match(work):
        return bool(is_later or re.search(rf"for you\W*$|{_GOES_ON}{_ON_SOMETHING}", work))
    return bool(re.match(r"(?!i'll|i will)[\w▒]", work)) or plain[opening.end() :][:2] == ":"


def _is_the_writers(before: str) -> bool:
    """Tell whether a clause with no subject takes the writer as its own."""
    if before.endswith(("and ", "but ")):
        return bool(re.search(r"\bi\b|^\W*\w+(?:ed|ing|nt)\b", before))
    return not re.search(r"\b(?:may|might|he|she|they)\b", before)
