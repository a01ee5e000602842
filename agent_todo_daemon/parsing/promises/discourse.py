"""What the rest of a reply says about a sentence that looks like a promise."""

from __future__ import annotations

from agent_todo_daemon.parsing.promises import chinese_words, english_words
from agent_todo_daemon.parsing.promises.markdown import Kind
from agent_todo_daemon.parsing.promises.pledge import Force, Pledge
from agent_todo_daemon.parsing.promises.sentences import REACH, Sentence, setting
from agent_todo_daemon.parsing.promises.spelling import any_of, pattern

# How many sentences after a promise may show that it was kept on the spot.
_SENTENCES_AHEAD = 4

_PUT_OFF = pattern(rf"\b{english_words.LATER}\b", rf"(?!接下来|现在){chinese_words.WHEN}")
_REPORTS_THE_RESULT = pattern(
    r"(?:(?:ok|okay|right|update)[,.:]? )?(?:done|fixed|found|all (?:done|set|green|\d+)|"
    r"here(?:'s| is| are| it is| you go)|that (?:worked|did it)|turns out|it (?:was|turned out)|"
    r"i (?:found|see)|looks like|confirmed|results?:)(?! by| before| in \d)",
    r"(?:好了|搞定了?|完成了?|[找查看]到了|[改修查看跑][好完]了|已经?(?:完成|修复|改好|处理)|"
    r"结果如下|结果是|原来是)",
)
_CAN_BE_DONE_IN_WORDS = pattern(
    r".{0,24}\b(?:write|rewrite|compare|draft|translate|analy[sz]e|create|give|help|review|provide|"
    r"go (?:through|over)|sketch|make|generate|calculate|work (?:through|out)|start|look at)\b",
    r".{0,10}(?:写|对比|比较|分析|翻译|整理|梳理|列|生成|算|帮你|为你|给你|润色|设计)",
)
_GOES_ON_AFTER_A_COLON = pattern(r"[^,:]*:(?!\d\d).")
_TAKES_IT_BACK = pattern(r"(?:actually,? )?(?:never ?mind|scratch that|just kidding)|算了|开玩笑")
_OFFERS = pattern(
    r"^(?:just )?(?:say the word|let me know if you(?:'d)? (?:want|like))",
    r"^(?:do you want|want|would you like|should i|shall i)\b.*\?$",
    r"(?:要不要我|需要我|要我).*\?$",
)
_LABEL = pattern(
    r"(?:\[[^\]]{1,20}\] ?)?(@?[a-z][\w-]{1,20}|[小老].|.[总工姐哥]|客户|用户|"
    r"对方)(?: \(.{1,20}\))?: ?"
)
_HEADWORD = pattern(
    english_words.WORK_VERB + "s?",
    any_of(f"""
        me ok okay yes sure status next note plan summary ps fyi btw also first second third then
        finally todo action docs? tests? ci bug issue api ui frontend backend decision correction
        remaining pending eta tldr today tomorrow tonight later agreed done meanwhile separately
        {english_words.WEEKDAY} \\w+(?:ing|tion|ment|ity|ance|s|ed|ly|up) \\w*\\d+ 小结
    """),
)
_INTRODUCES_CHOICES = pattern(
    r"(?:\b(?:if|options?|either|choose|pick|whenever|usually|how i work)\b|如果|选项|可选|"
    r"方案[一二ab]|每次|通常)"
    r".*:$"
)
_NOT_A_STEP = pattern(
    r"(?:i )?(?:not|do not|don't|won't|never|none|nothing|wait|maybe|if|you|please)\b",
    "不|暂不|暂?无|没有|如果|可能|已|你|请",
)
_IS_A_CHOICE = pattern(r"(?:option|方案|选项) ?[a-d1-4一二三]\b")


def stands(sentences: list[Sentence], place: int, pledge: Pledge) -> bool:
    """Tell whether the work is still owed when the reply ends."""
    sentence = sentences[place]
    following = sentences[place + 1 : place + 1 + _SENTENCES_AHEAD]
    if _is_anothers_line(sentence) or _IS_A_CHOICE.match(sentence.plain):
        return False
    if following and _TAKES_IT_BACK.match(following[0].plain):
        return False
    if _PUT_OFF.search(sentence.plain, max(0, pledge.start - REACH), pledge.start + REACH):
        return True
    # With no subject and no date, an item of a list more often tells what a program does.
    if sentence.kind is Kind.ITEM and sentence.plain.startswith("will "):
        return False
    if place and _OFFERS.search(sentences[place - 1].plain[-REACH:]):
        return False
    return not _is_kept_on_the_spot(sentence, pledge, following, opens_the_reply=place < 3)


def introduces_choices(sentence: Sentence) -> bool:
    return bool(_INTRODUCES_CHOICES.search(sentence.plain[-REACH:]))


def is_own_step(item: Sentence) -> bool:
    """Tell whether an item under "I'll do the following:" is work for the writer."""
    return not (_NOT_A_STEP.match(item.plain) or item.plain.endswith("?"))


def _is_anothers_line(sentence: Sentence) -> bool:
    label = _LABEL.match(sentence.plain)
    return label is not None and not _HEADWORD.fullmatch(label[1])


def _is_kept_on_the_spot(
    sentence: Sentence, pledge: Pledge, following: list[Sentence], *, opens_the_reply: bool
) -> bool:
    around = setting(sentence.plain, pledge.start, pledge.start)
    in_words = _CAN_BE_DONE_IN_WORDS.match(around.tail)
    if (in_words or pledge.force is Force.IMMEDIATE) and _GOES_ON_AFTER_A_COLON.match(around.after):
        return True
    if not following:
        return False
    if any(_REPORTS_THE_RESULT.match(later.plain) for later in following):
        return True
    if sentence.plain.endswith(":"):
        return following[0].kind is not Kind.ITEM or pledge.force is Force.IMMEDIATE
    if pledge.force is Force.IMMEDIATE:
        goes_on = len(following) > 1 or following[0].line != sentence.line
        return goes_on and not any(_PUT_OFF.search(later.plain[:REACH]) for later in following)
    if following[0].kind is Kind.CODE:
        return True
    # "I'll compare the two", and then paragraphs that do.
    has_a_body = len(following) > 1 and following[0].line != sentence.line
    return bool(
        opens_the_reply
        and has_a_body
        and in_words
        and not any(_PUT_OFF.search(later.plain[:REACH]) for later in following)
    )
