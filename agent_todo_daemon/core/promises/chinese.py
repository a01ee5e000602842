"""The Chinese grammar of a promise.

Verbs have no tense, so a promise is 我 as the subject, a sign of the future and a verb of work,
with no sign that the work is over.
"""

from __future__ import annotations

from collections.abc import Iterator

from agent_todo_daemon.core.promises import chinese_words as words
from agent_todo_daemon.core.promises.chinese_scope import is_undone
from agent_todo_daemon.core.promises.pledge import Force, Pledge
from agent_todo_daemon.core.promises.sentences import CLAUSE_BREAK, Setting, openings, setting
from agent_todo_daemon.core.promises.spelling import pattern

_WRITER = pattern(r"(?<![自忘])我(?![们的方司国俩])|(?<![我你他她户日])本人")
_WRITER_IS_OBJECT = pattern(
    r"(?:让|叫|请|帮|替|跟|和|与|对|给|向|把|被|比|找|问|(?<!主)要|告诉|提醒|通知|指望|希望|"
    r"要求|建议|期待|轮不到|"
    r"不是|不用|不该|不归|不由|不必|催|派|教|像|按|(?<!数)据|是)由?$"
)
_HANDED_OVER = pattern(
    r"(?:交给|留给|包在|算|归)我(?:身上|来|处理|负责|的|这边)?(?:吧|了|好了|就好|就行|"
    r"即可)?(?= ?(?:$|[,.!;~—]))",
    r"我(?:来|接了|包了|认领了?|领了|接下了|接手了?)吧?(?= ?(?:$|[,.!;~—]))",
)
_NOT_HANDED_OVER = pattern("不|别|没|让|叫|已|当初")
_OWN_LIST = pattern(
    r"(?:我的|我这边的?|给自己的?|给自己记[一个条]*)(?:后续)? ?(?:待办|todo|下一步|行动项|"
    r"action items?)"
    r"(?:事项|计划|清单)? ?(?:是|如下)?(?::|$)(?! ?(?:无|没有|暂无))",
    r"(?:待办|todo) ?\(我\)",
)

_AFTER_AN_EVENT = r"[^我不没]{1,16}?(?:[之以]?后|之前|完|前)(?=[再就把给会])"
_BEFORE_THE_VERB = pattern(rf"(?: ?(?:{words.WHEN}|{words.MODAL}|{words.ADVERB})){{0,8}} ?")
_FOLLOWS_AN_EVENT = pattern(_AFTER_AN_EVENT)
_WAITS_THEN_ACTS = pattern("等(?!你).*[再后就]")
_WHEN = pattern(words.WHEN)
_MODAL = pattern(words.MODAL)
_WILL = pattern("会|将")
_WORK_VERB = pattern(words.WORK_VERB)
_OPENS_WITH_WORK = pattern(
    words.WORK_VERB, rf"{words.COVERB}.{{0,40}}?{words.WORK_VERB}", _AFTER_AN_EVENT
)
_NOT_WORK = pattern(words.NOT_WORK)
_TELLING = pattern(rf"(?:[给为帮向跟](?:你|大家))?(?:简单|简要|详细|快速|大致)?地?{words.TELLING}")
_ABILITY = pattern(
    rf"[写用做读看开修画弹打下]? ?{words.SKILL}(?: ?(?:$|[、和与及])| ?代码$)",
    r"使?用 ?[a-z+#]+ ?(?:$|[和、]|[做写画](?![一个份完好]))",
)
_TAKES_CHARGE = pattern("跟进|接手|认领|负责|盯着|跟着")
_DESCRIBES_A_ROLE = pattern("主要|平时|日常|目前|专门|负责的")
_BRIEF_ACT = pattern(r"^.个|一下|一遍|(.)\1|[看查试改问认理]下")
# These shapes show an act even if its verb is not in our list.
_ACTS_ON_SOMETHING = pattern(r"^把..|^[^一]{1,4}一下")
_ONE_ACT_THEN_ANOTHER = pattern(rf"把.{{2,30}}(?:后|再)(?:再|重新)?{words.WORK_VERB}(?!现)")
_LOOKS_AHEAD = pattern(rf"先|会|来|前|明|下周|周末|今晚|{words.SOON}")
_IN_TURN = pattern("先|再|就|现在|重新|然后|接着|之后|顺手|顺便")
_AFTER_SOMETHING = pattern(
    r"(?:等|待|一旦).{2,}|(?<![以最然])后[, ]?$|(?:完|好)了?[, ]?$|有.{1,4}$|一[^,]{1,6}$"
)
_ALREADY_OVER = pattern(
    r"(?<![为除])了(?![解再就后之以发给告叫通同回马立我])",
    r"(?<![通经跳绕超不透去来])过(?![一下去来滤程期后渡])(?<!^过)",
    r"已经|[测看用跑查试算]下来|没有?问题$|不了|不完|不动|不出|不到|时候?发现|才发现|的时候$|"
    r"时$|是.*的$|的是",
)
_DESCRIBES_A_NOUN = pattern(rf"的|{words.WORK_VERB}[交完好到给]?你?的(?!话)")
_PAST = pattern(r"昨|前天|上周|上个?月|上次|刚才|刚刚|当时|以前|此前|本来|原本|原计划|去年|那天")
_MAY_BE_PAST = pattern(r"^(?:今天|今日|今早|[上中下]午|早上|[这本]周|[这本]个?月|周.|星期.|\d)")

_AGREES = pattern(
    r"(?:^|[,.!])(?:好的?|好嘞|行|收到|没问题|可以|明白|了解|ok|嗯+|放心|稍等|抱歉|对的?|"
    r"是的)[了啦]?[,.! ]",
    "我|正在|^已|^在.",
)
_FOR_THE_READER = pattern(
    r"给你|发你|回你|(?:告诉|通知|回复|答复|同步|联系|反馈)(?:给)?(?:你|大家)|给大家"
)
_SOMEONE_ELSE = pattern(r"[你他她请]|麻烦|记得|建议|需要(?!再)|系统|自动")
_IS_ADVICE = pattern(
    r"(?:吧|的|即可|就行|就好|试试|看看)$|会有|可能|比较|更[好稳]|风险|的话|才|是|太"
)
_ONCE_IT_IS_KNOWN = pattern(
    "^(?:一?有(?:结果|进展|消息|结论)了?后?|[查改跑弄写做测修][完好到](?:了|后|之后)?(?=.))"
)
_OPENS_WITH_A_TIME = pattern(
    rf"(?:^|{CLAUSE_BREAK.pattern})"
    rf"(?= ?(?:{words.MODAL}|{words.ADVERB}){{0,3}}{words.WHEN}|{_ONCE_IT_IS_KNOWN.pattern[1:]})"
)
_AT_ONCE = pattern("马上|这就|立刻|立即|稍后|回头|晚点")


def pledges(plain: str) -> Iterator[Pledge]:
    if plain.isascii():
        return
    for start, force, around in _candidates(plain):
        if force and not is_undone(around):
            yield Pledge(start, force)


def _candidates(plain: str) -> Iterator[tuple[int, Force | None, Setting]]:
    for found in openings(_OWN_LIST, plain):
        yield found.start(), Force.FIRM, setting(plain, *found.span())
    for found in openings(_WRITER, plain):
        around = setting(plain, *found.span())
        # In 让我来查, 我 is the object of one verb and the subject of the next.
        is_subject = around.head.endswith(("交给", "让")) and around.tail.startswith("来")
        if is_subject or not _WRITER_IS_OBJECT.search(around.head[-5:]):
            yield found.start(), _with_subject(around), around
    for found in openings(_HANDED_OVER, plain):
        around = setting(plain, *found.span())
        if not _NOT_HANDED_OVER.search(around.head):
            yield found.start(), Force.BARE, around
    for found in openings(_OPENS_WITH_A_TIME, plain):
        around = setting(plain, found.end(), found.end())
        yield found.end(), _with_no_subject(around), around


def _split_at_the_verb(clause: str) -> tuple[str, str]:
    found = _BEFORE_THE_VERB.match(clause)
    lead = found[0] if found else ""
    # After another modal, 准备 is the verb: to prepare.
    if (modal := _MODAL.search(lead)) and "准备" in lead[modal.end() :]:
        lead = lead[: lead.rindex("准备")]
    return lead, clause[len(lead) :]


def _with_subject(around: Setting) -> Force | None:
    lead, rest = _split_at_the_verb(around.tail)
    is_dated = bool(_WHEN.search(lead) or _dates_the_clause(around))
    has_modal = bool(_MODAL.search(lead))
    if not rest:
        return _with_no_object(lead, around)
    if _NOT_WORK.match(rest) and not (has_modal and _WAITS_THEN_ACTS.match(rest)):
        return None
    if _TELLING.match(rest) and (not is_dated or "接下来" in around.head + lead):
        return None
    if _PAST.search(around.head.rpartition("的")[2]) or _is_over(lead, rest):
        return None
    if _DESCRIBES_A_NOUN.match(rest) and not _WILL.search(lead):
        return None
    if "负责" in lead:
        return None if _DESCRIBES_A_ROLE.search(around.head + lead) else Force.FIRM
    if has_modal:
        return _after_a_modal(lead, rest, is_dated=is_dated)
    return _with_no_modal(lead, rest, around, is_dated=is_dated)


def _after_a_modal(lead: str, rest: str, *, is_dated: bool) -> Force | None:
    is_work = _WORK_VERB.search(rest) or _ACTS_ON_SOMETHING.search(rest)
    if not is_work or (lead in ("会", "也会", "还会") and _ABILITY.match(rest)):
        return None
    is_brief = _BRIEF_ACT.search(rest) and not is_dated and not _WILL.search(lead)
    return Force.IMMEDIATE if is_brief else Force.FIRM


def _with_no_modal(lead: str, rest: str, around: Setting, *, is_dated: bool) -> Force | None:
    """Something else must point ahead: a time, an event to wait for, or an order of steps."""
    phrase = ("在" if lead.endswith("在") else "") + rest
    if _ONE_ACT_THEN_ANOTHER.match(rest):
        return Force.FIRM
    if not (_OPENS_WITH_WORK.match(phrase) or (lead and _ACTS_ON_SOMETHING.search(rest))):
        return None
    if is_dated:
        return None if _MAY_BE_PAST.match(lead) and rest.endswith("的") else Force.FIRM
    if _TAKES_CHARGE.match(rest) or _FOLLOWS_AN_EVENT.match(rest):
        return Force.FIRM
    if _AFTER_SOMETHING.search(around.before[-30:]):
        return Force.FIRM
    return Force.IMMEDIATE if _IN_TURN.search(lead) or _BRIEF_ACT.search(rest) else None


def _is_over(lead: str, rest: str) -> bool:
    # In 我先把文档写了, 了 marks the end of the work and not the past.
    is_aim = rest.startswith(("把", "将")) and _LOOKS_AHEAD.search(lead)
    return bool(_ALREADY_OVER.search(rest.removesuffix("了") if is_aim else rest))


def _with_no_object(lead: str, around: Setting) -> Force | None:
    """As in 迁移脚本由我负责, or 我会： above a list."""
    if lead.endswith(("负责", "准备")):
        return None if _DESCRIBES_A_ROLE.search(around.head + lead) else Force.FIRM
    opens_a_list = around.after.strip() == lead + ":" and _MODAL.search(lead)
    return Force.FIRM if opens_a_list else None


def _dates_the_clause(around: Setting) -> bool:
    """Tell whether a time stands before 我, and is not part of a noun as in 明天的会."""
    before = around.head or around.before[-12:].rstrip(", ")
    return any(
        not before.startswith("的", found.end()) and (around.head or found.end() == len(before))
        for found in _WHEN.finditer(before)
    )


def _with_no_subject(around: Setting) -> Force | None:
    """Chinese drops a known subject: 收到，明天给你结果."""
    lead, rest = _split_at_the_verb(_ONCE_IT_IS_KNOWN.sub("稍后", around.tail))
    if not _WHEN.search(lead) or not _OPENS_WITH_WORK.match(rest) or "我" in rest:
        return None
    if _NOT_WORK.match(rest) or _ALREADY_OVER.search(rest) or _IS_ADVICE.search(rest):
        return None
    if _SOMEONE_ELSE.search(around.before.rpartition("我")[2]) or "接下来" in lead:
        return None
    is_for_reader = _FOR_THE_READER.search(rest) and "会" not in lead
    is_own = _AGREES.search(around.before) or (not around.before and _AT_ONCE.match(lead))
    return Force.FIRM if is_for_reader or is_own else None
