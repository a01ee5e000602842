"""The English grammar of a promise: an opening, a verb of work, and nothing that undoes them."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from agent_todo_daemon.parsing.promises import english_words as words
from agent_todo_daemon.parsing.promises.english_scope import is_undone
from agent_todo_daemon.parsing.promises.pledge import Force, Pledge
from agent_todo_daemon.parsing.promises.sentences import Setting, openings, setting
from agent_todo_daemon.parsing.promises.spelling import pattern
from agent_todo_daemon.parsing.promises.time_phrases import ENGLISH_TIME

_I_AM = r"(?:i'?m|i am)(?: (?:also|now|still|just|currently|already|actively))?"
_THIS = r"(?:it|this|that|these|them)(?: one)?"
_CLAUSE_START = r"(?:^|(?<=[,:—-] )|(?<=[,:—(]))"
_ENDS_HERE = r"(?= ?(?:$|[^\w ?'-]|-|now\b|and\b|today\b|then\b))"

_PIECE_OF_WORK = (
    r"(?:pr|fix|patch|draft|update|report|summary|review|answer|results?|numbers|figures|notes|"
    r"transcript|version|write-?up|invoice)"
)

_FILLERS = pattern(rf"(?:,[a-z ]{{1,20}},)?(?: {words.FILLER}\b){{0,4}} ")
_WORK_VERB = pattern(rf"{words.WORK_VERB}\b")
_VERB_WITH_OBJECT = pattern(
    r"(?![\w-]+(?:ed|[^s]s)\b|all|both|and|is|has)[a-z-]{3,} (?:the|your|it|them|those|these|"
    r"my|an?)\b"
)
_NOT_WORK = pattern(
    rf"{words.NOT_WORK}(?![\w-])",
    rf"be\b(?! {words.BEING_AT_WORK}\b)",
    r"[^a-z]|$|(?:i|the|an?|it)\b",
)
_TELLING = pattern(rf"{words.TELLING}\b")
_LATER = pattern(rf"\b{words.LATER}\b")
_NAMES_NO_WORK = pattern(
    rf"(?:do|handle|take|take care of|get on|get to|be on|own) (?:so|{_THIS})(?: now)?$", "do$"
)
_NOW = pattern(r"\b(?:now|next|right away|as we speak)\b")
_UNDER_WAY = pattern(
    rf"working on(?! the (?:assumption|basis))|looking into|digging into|investigating|"
    rf"(?:taking|handling|picking) {_THIS}"
    r"(?! as| to)|picking up|taking (?:over|ownership|care|a look)"
)
_DOING_WORK = pattern(
    r"(?:fix|send|push|deploy|draft|writ|review|runn|re-?runn|shipp|merg|publish|start|prepar|"
    r"updat|patch|check|open|add|roll|revert|rebas|test|kick|pull|sett|migrat|refactor|finish)ing\b"
)
# "I'm renewing the domain tomorrow" is a plan whatever the verb, if it acts on something.
_ARRANGED = pattern(
    r"(?!(?:hop|assum|guess|see|expect|think|wait|leav|keep|us|hav|gett|attach|includ|skipp|miss|"
    r"count|treat|read|show|suggest|recommend|propos|tak|spend|attend|visit|hold|say|"
    r"putt|call(?=ing it))ing)"
    r"[a-z-]+ing (?:the|your|it|them|those|these|my|an?)\b(?:(?!\b(?:is|are|was|will)\b).)*?"
    r"(?<!\bfor)(?<!\bfrom)(?<!\bto)(?<!\bof) "
    rf"(?!today|this morning)(?:{ENGLISH_TIME})(?!'s)"
)
_ONLY_SAYS_WHEN = pattern(rf"(?: from me)?(?: (?:{ENGLISH_TIME}|{words.LATER}))?")
_HAS_OWN_VERB = pattern(r"\b(?:is|was|are|would|will|could|shows?|showed|means|\w+ed|i)\b")
_LET_HAS_A_SUBJECT = pattern(r"(?:n't|\b(?:not|you|to|it|they|that|this|which|will|would)) $")
_WRITER_IS_SUBJECT = pattern(
    r"\bi(?:'ve|'m)?\b(?!.*\b(?:it|which|that|who|they|he|she)\b)",
    r"^(?:\w+ed|\w+ing|found|got|sent|ran|took|saw|made|wrote|on it)\b(?! \w+ (?:is|are)\b)",
)
_SUBJECT_IS_WAITING = pattern(
    r"[,—] ?(?:which|who|once|when|if|after|as|being|\w+ed|however|though)\b[^,]*[,—] ?$"
)


def _predicate(around: Setting) -> str:
    fillers = _FILLERS.match(around.after)
    return setting(around.after, 0, fillers.end()).tail if fillers else ""


def _future(around: Setting) -> Force | None:
    predicate = _predicate(around)
    if not predicate and around.after.strip().endswith(":"):
        return Force.FIRM
    if _NOT_WORK.match(predicate):
        return _second_verb(around)
    if _TELLING.match(predicate) and not _LATER.search(around.head + around.after):
        return None
    return Force.BARE if _NAMES_NO_WORK.match(predicate) else Force.FIRM


_AND_THEN_WORK = pattern(
    rf" (?:(?:wait|leave|keep|hold|skip|use|let|stop|go with|think|follow|sleep|see|consider|"
    rf"accept|sit|ignore|note|stay|stick|pause)\b.*?\b(?:and|then)|use .*? to|"
    r"(?:need|have) to(?! (?:ask|check with|get|have|give|do|make|take|look at your)\b)) "
    rf"(?P<verb>{words.WORK_VERB} .*)"
)


def _second_verb(around: Setting) -> Force | None:
    """In "I'll wait for CI and then merge it", the work comes second."""
    second = _AND_THEN_WORK.match(around.after)
    if not second or _NOT_WORK.match(second["verb"]) or _TELLING.match(second["verb"]):
        return None
    return Force.FIRM


def _future_of_work(around: Setting) -> Force | None:
    predicate = _predicate(around)
    is_work = _WORK_VERB.match(predicate) or _VERB_WITH_OBJECT.match(predicate)
    return _future(around) if is_work else None


def _no_subject(around: Setting) -> Force | None:
    return None if _SUBJECT_IS_WAITING.search(around.before) else _future_of_work(around)


def _shared_subject(around: Setting) -> Force | None:
    return _future_of_work(around) if _WRITER_IS_SUBJECT.search(around.before) else None


def _let_me(around: Setting) -> Force | None:
    is_work = _future_of_work(around) or _second_verb(around)
    if not is_work or _LET_HAS_A_SUBJECT.search(around.head):
        return None
    return Force.FIRM if _LATER.search(around.after) else Force.IMMEDIATE


def _in_progress(around: Setting) -> Force | None:
    doing = around.tail.lstrip()
    if _UNDER_WAY.match(doing):
        return Force.FIRM if _LATER.search(around.after) else Force.IMMEDIATE
    if _ARRANGED.match(doing) or (_DOING_WORK.match(doing) and _LATER.search(doing)):
        return Force.FIRM
    return Force.IMMEDIATE if _DOING_WORK.match(doing) and _NOW.search(doing) else None


def _in_progress_with_no_subject(around: Setting) -> Force | None:
    is_fragment = not _HAS_OWN_VERB.search(around.tail)
    says_when = _NOW.search(around.tail) or around.tail.endswith((" it", " this"))
    return _in_progress(around) if is_fragment and says_when else None


def _if_dated(around: Setting) -> Force | None:
    return Force.FIRM if _LATER.search(around.after) else None


def _on_its_way(around: Setting) -> Force | None:
    """As in "Patch to follow", but not "Notes to follow are in the wiki" or "from the vendor"."""
    return Force.FIRM if _ONLY_SAYS_WHEN.fullmatch(around.tail) else None


_Judge = Callable[[Setting], Force | None]
_OPENINGS: dict[str, _Judge] = {
    r"i(?:'ll|(?: also| then| too| still)? (?:will|shall))": _future,
    rf"{_I_AM} (?:going to|gonna|about to|planning to)|i'?mma": _future,
    r"i (?:plan|intend|promise|aim) to|my (?:plan|next step) is to|i commit to": _future,
    r"ill|(?<=\bi am )committed to": _future_of_work,
    r"(?:and|but|so)(?: then)? will": _shared_subject,
    rf"{_CLAUSE_START}(?:(?:ok|okay|sure|yep|yes|yeah) )?(?:will|going to|gonna)": _no_subject,
    r"let me|lemme": _let_me,
    rf"(?:{_I_AM} |{_CLAUSE_START})on (?:it|this|the case){_ENDS_HERE}": lambda _: Force.BARE,
    rf"leave (?:{_THIS}|the [\w -]{{1,30}}) (?:with|to) me": lambda _: Force.BARE,
    r"count on me (?:for|to)|assigning (?:this|it) to myself|(?:count me in|put me down) for": (
        lambda _: Force.FIRM
    ),
    rf"{_CLAUSE_START}(?:(?!no )[a-z]+ ){{0,2}}{_PIECE_OF_WORK} "
    r"(?:to follow|incoming|coming(?: up| your way)?|"
    r"from me(?= (?:at|by|in|on|within) ))": _on_its_way,
    rf"{_CLAUSE_START}back (?:with (?:an? |the )?{_PIECE_OF_WORK}|to you)": _on_its_way,
    rf"{_CLAUSE_START}give me (?:\w+ ){{1,3}}(?:minutes?|hours?|days?) to": _future_of_work,
    rf"consider it done|i(?:'ve)? got (?:this|this one){_ENDS_HERE}": lambda _: Force.BARE,
    _I_AM: _in_progress,
    rf"{_CLAUSE_START}(?=[a-z-]+ing\b)": _in_progress_with_no_subject,
    rf"i can (?:take|handle|own|cover|pick|do|have) (?:{_THIS}|the)": _if_dated,
    r"i (?:still )?owe you": _if_dated,
    rf"{_CLAUSE_START}should have (?:{_THIS}|(?:an?|the) {_PIECE_OF_WORK})": _if_dated,
    rf"{_CLAUSE_START}(?:so )?(?:you can |you should )?expect "
    rf"(?:{_THIS}|my|(?:(?:an?|the) (?:\w+ )?|new ){_PIECE_OF_WORK})": _if_dated,
    r"you(?:'ll| will) (?:(?:have|get)(?! to| an error)|hear(?= back| from me)|"
    r"see(?= (?:\w+ ){1,3}from me))": _if_dated,
    r"(?:is|are|that's|one's) (?:mine|on me|on my (?:list|plate))": _if_dated,
    r"(?:(?:to[ -]?dos?|action(?: items?)?|next steps?|follow-ups?|reminder) (?:for|on|from|to) "
    r"(?:me|myself|my (?:side|end))|(?:todo|action(?: item)?) ?\((?:me|mine|self)\)|note to self|"
    r"my (?:to-?dos?|to-?do list|action items?|next steps?|follow-ups?))"
    r"(?= ?(?:[:—-]|$)(?! ?(?:none|nothing|n/a)\b))": lambda _: Force.FIRM,
}
_OPENING = pattern(rf"\b(?=[a-z])(?:({')|('.join(_OPENINGS)}))(?:\b|(?<=\)))(?!')")
_JUDGES = tuple(_OPENINGS.values())


def pledges(plain: str) -> Iterator[Pledge]:
    for opening in openings(_OPENING, plain):
        around = setting(plain, *opening.span())
        force = _JUDGES[(opening.lastindex or 1) - 1](around)
        if force and not is_undone(around):
            yield Pledge(opening.start(), force)
