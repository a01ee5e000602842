"""What undoes a promise in English: a report, a doubt, a condition, a habit or a question."""

from __future__ import annotations

from agent_todo_daemon.parsing.promises.english_words import LATER
from agent_todo_daemon.parsing.promises.sentences import Setting
from agent_todo_daemon.parsing.promises.spelling import any_of, pattern

_LATER = pattern(rf"\b{LATER}\b")
_REPORTED = pattern(
    r"(?<!\bi )(?<!\bi've )(?<!\bas )(?<!\bthat )(?<!\bas you )(?<!\blike you )"
    r"\b(?:said|says|wrote|writes|replied|told \w+|quote|reads)\b"
    r"(?:[,:]|(?:(?!\b(?:so|but|and)\b)[^,—])*:?) ?$",
    r"\b(?:e\.g\.|example|such as|phrases? like|something like|like this|template)[,:]? $",
    r"\b(?:translation|translated|in english|\w+'s (?:note|message|reply|comment|email|words)|"
    r"(?:note|message|reply|comment|email) from \w+)\b[^:]{0,20}: $",
)
_NOT_ASSERTED = pattern(
    r"\b(?:maybe|perhaps|probably|hopefully|possibly|ideally|chances are|doubt|whether|unlikely|"
    r"not sure|unsure|no way|no guarantee|(?:\w+n't|not|never|cannot) (?:\w+ )?"
    r"(?:think|promise|guarantee|say|saying|mean|know|expect|assume|claim|pretend)|"
    r"i (?:guess|suppose|suspect|hope|said|promised|thought|told \w+)|either(?! way)|"
    r"say|saying|(?:thinks|assumes|expects|hopes)|"
    r"(?:here's|here is|that's|this is) (?:how|why)|someday|one day)\b(?!.*\b(?:but|so)\b)",
    r"^(?:nor|neither|what|how|why) $",
)
_HEDGED_AFTERWARDS = pattern(
    r"\b(?:maybe|perhaps|probably|no promises|typically|usually|someday|at some point|"
    r"eventually|just kidding)\b"
)
_CONDITION = any_of("""
    (?<!even_)if(?!_(?:no_?one|nobody|there_are_no)_object|_i_(?:don't_hear|hear_nothing))
    in_case suppose supposing imagine assuming provided_(?:that|you) as_long_as hypothetically
    in_(?:that|which)_case in_your_(?:shoes|place) should_(?:you|it|that|this|anything|the)
    (?:once|when|after|as_soon_as)_you (?:on|with|upon|pending)_your_(?:go|ok|approval|word|signal)
    (?:once|when|after|as_soon_as)_i_(?:have|get)_your otherwise
""")
_CONDITION_BEFORE = pattern(rf"\b{_CONDITION}\b(?!.*\b(?:but|either way|anyway|regardless)\b)")
_CONDITION_AFTER = pattern(rf"\b{_CONDITION}\b")
# What follows these words is not a condition on the promise itself.
_SCOPE_ENDS = pattern(
    r"\b(?:see|check|ask|test|verify|confirm|find out|determine)(?: \w+){0,3} if\b",
    r"\b(?:and|but|so|then|let me know|shout|ping me|tell me|in case|that \w+s|to \w+ \w+)\b|"
    r"[—(]| - ",
)
_AWAITS_THE_READER = pattern(
    r"(?:^|[,:—] ?|\bor )(?:just |please |feel free to )?(?:say|tell me|let me know|lmk|send|"
    r"give me"
    r"(?! (?:\w+ ){0,3}(?:sec|second|moment|min|minute|hour|day|bit|until)s?\b)|share|paste|ping|"
    r"reply|confirm|pick|choose|drop|point me|shout|approve|upload|attach|forward|ask|provide|"
    r"grant)"
    r"\b.*\b(?:and|then) $"
)
_HABIT = pattern(
    r"\b(?:whenever|(?:every|each|any) ?time|from now on|going forward|in (?:the )?future|"
    r"next time|by default|as a rule|usually|normally|typically|generally|sometimes|always(?!-)|"
    r"(?<!as )(?:every|each) (?:day|morning|night|week|hour|\w+day|\d+ \w+)|as needed|on request)\b"
)
# In "I'll make it retry every hour", the habit is the program's.
_DESCRIBES_THE_WORK = pattern(r"\b(?:that|which|so|why|to|make (?!sure)|schedule|set up)")
_IN_THIS_REPLY = pattern(
    r"\b(?:below|as follows|in this (?:reply|message|answer|response|post|section)|right here|"
    r"here(?=:)|in the next (?:section|paragraph)|for (?:brevity|simplicity)|"
    r"in (?:the|this) examples?|"
    r"step by step)\b"
)
_QUESTION = pattern(r"^[^,—(]*\?", r"\b(?:ok|okay|right|alright|shall i|good|agreed)\?")


def is_undone(around: Setting) -> bool:
    scope = _SCOPE_ENDS.split(around.after, maxsplit=1)[0]
    return bool(
        _REPORTED.search(around.before)
        or _NOT_ASSERTED.search(around.head)
        or _HEDGED_AFTERWARDS.search(scope)
        or _CONDITION_BEFORE.search(around.before)
        or _CONDITION_AFTER.search(scope)
        or _AWAITS_THE_READER.search(around.before)
        or _HABIT.search(f"{around.before} {_DESCRIBES_THE_WORK.split(around.tail, maxsplit=1)[0]}")
        or (_IN_THIS_REPLY.search(f"{around.head} {around.tail}") and not _LATER.search(scope))
        or _QUESTION.search(around.after)
    )
