"""The Chinese grammar of a promise.

Verbs have no tense, so a promise is 我 as the subject, a sign of the future and an act, with no
sign that the act is over. The weaker the sign of the future, the plainer the act must be.
"""

from __future__ import annotations

from collections.abc import Iterator

from agent_todo_daemon.parsing.promises import chinese_words as words
from agent_todo_daemon.parsing.promises.chinese_predicates import Predicate, read_predicate
from agent_todo_daemon.parsing.promises.chinese_scope import is_undone
from agent_todo_daemon.parsing.promises.chinese_subjectless import promising_clauses
from agent_todo_daemon.parsing.promises.pledge import Force, Pledge
from agent_todo_daemon.parsing.promises.sentences import Setting, openings, setting
from agent_todo_daemon.parsing.promises.spelling import pattern

_WRITER = pattern(rf"(?<![自忘])我(?![们的方司国俩]|{words.ASSOCIATE})|(?<![我你他她户日])本人")
_WRITER_IS_OBJECT = pattern(
    r"(?:让|叫|(?<!申)请|帮|替|跟|和|与|(?<![校核])对|给|向|把|被|比|找|问|(?<![主纪摘])要|告诉|"
    r"提醒|通知|指望|希望|要求|建议|期待|轮不到|不用|不该|不归|不由|不必|催|派|教|像|按|"
    r"(?<![数收票证])据|(?<![还但可于])是)由?$"
)
_HANDED_OVER = pattern(
    r"(?:交给|留给|包在|算|归|落在)我(?:[身头]上|来|处理|负责|的|这边|一个)?(?:吧|了|好了|就好|"
    r"就行|即可)?(?= ?(?:$|[,.!;~—]))",
    r"我(?:来|接了|包了|认领了?|领了|接下了|接手了?)吧?(?= ?(?:$|[,.!;~—]))",
)
_NOT_HANDED_OVER = pattern("不|别|没|让|叫|已|当初")
_OWN_LIST = pattern(
    r"(?:我的|我这边的?|给自己的?|给自己记[一个条]*)(?:后续)? ?(?:待办|todo|下一步|行动项|"
    r"action items?)"
    r"(?:事项|计划|清单)? ?(?:是|如下)?(?::|$)(?! ?(?:无|没有|暂无))",
    r"(?:待办|todo) ?\(我\)",
    r"(?:我(?:接下来|后续)|(?:接下来|后续)我)(?:要|会|将|打算)做的事?(?:是|有)?(?::|$)",
)
_PUT_IN_CHARGE = pattern("(?:交给|留给|由|归)$")

_FOLLOWS_AN_EVENT = pattern(words.AFTER_AN_EVENT)
_WHEN = pattern(words.WHEN, words.BEFORE_AN_EVENT)
_TELLING = pattern(
    rf"(?:[给为帮向跟](?:你|大家))?(?:简单|简要|详细|快速|大致)?地?{words.TELLING}",
)
_ABILITY = pattern(
    rf"[写用做读看开修画弹打下]? ?{words.SKILL}(?: ?(?:$|[、和与及])| ?代码$)",
    r"使?用 ?[a-z+#]+ ?(?:$|[和、]|[做写画](?![一个份完好]))",
)
_IN_THIS_BREATH = pattern("接下来|这就|现在就")
_ONLY_ABLE = pattern("[也还都]?能")
_TAKES_CHARGE = pattern("跟进|接手|认领|负责|盯着|跟着")
_DESCRIBES_A_ROLE = pattern("主要|平时|日常|目前|专门|负责的")
_IS_ONLY_A_VERB = pattern("重?[改写修补做查弄办排]|处理")
_BRIEF_ACT = pattern(r"^.个|一下|一遍|(.)\1|[看查试改问认理]下")
_ONE_ACT_THEN_ANOTHER = pattern(
    rf"(?:把.|{words.WORK_VERB}|{words.COVERB})[^,]{{0,30}}?(?:(?<![最前然])后|,?再|,?然后)"
    rf"(?:再|重新|[让给跟找].{{1,4}}?)?{words.WORK_VERB}(?!现)"
)
_IS_A_VERDICT = pattern("(?:通过|成功|失败|正常|无误)$")
_IN_TURN = pattern(rf"先|再|就|现在|然后|接着|之后|顺手|顺便|一并|一定|肯定|另|{words.MANNER}")
_AFTER_SOMETHING = pattern(
    r"(?:等|待|一旦).{2,}|(?<![以最然])后[, ]?$|(?:完|好)了?[, ]?$|有.{1,4}$|一[^,]{1,6}$",
    r"[^,]了$",
)
_NO_TOPIC = pattern(r"(?:所以|因此|于是|但是?|不过|其实|因为|而且?|[这那][里次]|目前|现在|结果)?$")
_AGREES = pattern(r"(?:^|,)(?:好的?|好嘞|好主意|行|收到|没问题|明白|了解|ok|放心吧?|稍等)[了啦]?,")
_ASKS_FOR_TIME = pattern(r"给我.{1,4}(?:分钟|小时|天|时间),$")
_MORE_TO_COME = pattern(rf",[^,你]{{0,8}}?(?:{words.WHEN}|[完好](?:[再就后发给]|了[发给告叫通]))")
# A story leaves 了 to its last clause: 我把超时调大，问题就消失了.
_OUTCOME_FOLLOWS = pattern(
    r",(?:现已|发现|结果[^再]|果然|原来|[一总]共|[共计] ?\d|合计|[^,]*就[^,]*了[.!]?$)"
)
_PAST = pattern(
    r"昨|前天|上周|上个?月|上次|刚才|刚刚|当时|以前|此前|本来|原本|原计划|去年|那天",
    r"[一两三几半\d] ?(?:天|周|个月|年|小时|分钟)前$",
)
# A tally of the day needs no 了: 我今天修复 3 个 bug.
_LOOKS_BACK = pattern(r"的$|^.{2} ?\d+ ?[个张条]")
_MAY_BE_PAST = pattern(r"^(?:今天|今日|今早|[上中下]午|早上|[这本]周|[这本]个?月|周.|星期.|\d)")


def pledges(plain: str, previous: str) -> Iterator[Pledge]:
    if plain.isascii():
        return
    for start, force, around in _candidates(plain, previous):
        if force and not is_undone(around):
            yield Pledge(start, force)


def _candidates(plain: str, previous: str) -> Iterator[tuple[int, Force | None, Setting]]:
    for found in openings(_OWN_LIST, plain):
        yield found.start(), Force.FIRM, setting(plain, *found.span())
    for found in openings(_WRITER, plain):
        around = setting(plain, *found.span())
        # In 让我来查 and 交给我润色, 我 is the object of one verb and the subject of the next.
        is_subject = around.head.endswith("让") and around.tail.startswith("来")
        is_subject |= around.head.endswith("交给") and not _NOT_HANDED_OVER.search(around.head)
        if is_subject or not _WRITER_IS_OBJECT.search(around.head[-5:]):
            yield found.start(), _with_subject(around), around
    for found in openings(_HANDED_OVER, plain):
        around = setting(plain, *found.span())
        if not _NOT_HANDED_OVER.search(around.head):
            yield found.start(), Force.BARE, around
    for start, around in promising_clauses(plain, previous):
        yield start, Force.FIRM, around


def _with_subject(around: Setting) -> Force | None:
    predicate = read_predicate(around.tail)
    lead, act = predicate
    is_dated = predicate.is_dated or _dates_the_clause(around)
    if not act:
        return _with_no_object(lead, around)
    if _ONLY_ABLE.fullmatch(lead) and not is_dated:
        return None
    if not predicate.may_be_work or _PAST.search(around.head.rpartition("的")[2]):
        return None
    if _TELLING.match(act) and (not is_dated or _IN_THIS_BREATH.search(around.head + lead)):
        return None
    if "负责" in lead:
        return None if _DESCRIBES_A_ROLE.search(around.head + lead) else Force.FIRM
    if predicate.has_modal:
        return _after_a_modal(predicate, is_dated=is_dated)
    if is_dated:
        return _after_a_time(predicate, around)
    return _with_no_marker(predicate, around)


def _after_a_modal(predicate: Predicate, *, is_dated: bool) -> Force | None:
    lead, act = predicate
    if lead.strip() in ("会", "也会", "还会") and _ABILITY.match(act):
        return None
    # 会 also predicts a state, which unlike an act has no object and so is short.
    shortest_act = 4 if predicate.says_will and not is_dated else 2
    if len(act) < shortest_act and not (predicate.names_work or predicate.is_plainly_an_act):
        return None
    is_brief = _BRIEF_ACT.search(act) and not is_dated and not predicate.says_will
    return Force.IMMEDIATE if is_brief else Force.FIRM


def _after_a_time(predicate: Predicate, around: Setting) -> Force | None:
    looks_back = _LOOKS_BACK.search(predicate.act) or _OUTCOME_FOLLOWS.search(around.after)
    if looks_back and _MAY_BE_PAST.match(predicate.lead):
        return None
    # 我明天生日 has the shape of 我明天缴费, so an unlisted verb needs one more sign.
    is_act = predicate.is_plainly_an_act or _signs_of_a_plan(predicate, around)
    return Force.FIRM if is_act or "前" in predicate.lead or "你" in predicate.act else None


def _with_no_marker(predicate: Predicate, around: Setting) -> Force | None:
    """A finished act takes 了, so one without it lies ahead, unless it is a habit or a story."""
    act = predicate.act
    if _TAKES_CHARGE.match(act) or _FOLLOWS_AN_EVENT.match(act):
        return Force.FIRM
    if _OUTCOME_FOLLOWS.search(around.after) or _IS_A_VERDICT.search(act):
        return None
    if _ONE_ACT_THEN_ANOTHER.match(around.after[len(predicate.lead) :]):
        return Force.FIRM
    if predicate.is_plainly_an_act and (
        _AFTER_SOMETHING.search(around.before[-30:]) or _PUT_IN_CHARGE.search(around.head)
    ):
        return Force.FIRM
    # With no object at all, the verb takes up the work just spoken of: 这里该加锁。我改。
    if _IS_ONLY_A_VERB.fullmatch(act) and not predicate.lead and not around.head:
        return Force.BARE if around.after.rstrip(".!") == act else None
    is_known = predicate.opens_with_work or predicate.disposes
    signs = is_known + predicate.has_an_end + _signs_of_a_plan(predicate, around)
    return Force.IMMEDIATE if signs >= 2 and predicate.is_plainly_an_act else None


def _signs_of_a_plan(predicate: Predicate, around: Setting) -> int:
    """Count an order of steps, an object put first (餐厅我订), a yes before and a time after."""
    # 表格我按日期排序 tells how the work at hand was done.
    tells_how = predicate.act.startswith(("按", "用", "以", "根据")) and not predicate.lead
    signs = (
        _IN_TURN.search(predicate.lead),
        not tells_how and not _NO_TOPIC.match(_WHEN.sub("", around.head).strip()),
        _AGREES.search(around.before) or _ASKS_FOR_TIME.search(around.before),
        _MORE_TO_COME.search(around.after),
    )
    return sum(map(bool, signs))


def _with_no_object(lead: str, around: Setting) -> Force | None:
    """As in 迁移脚本由我负责, or 我会： above a list."""
    if lead.endswith(("负责", "准备")):
        return None if _DESCRIBES_A_ROLE.search(around.head + lead) else Force.FIRM
    opens_a_list = around.after.strip() == lead + ":" and Predicate(lead, "").has_modal
    return Force.FIRM if opens_a_list else None


def _dates_the_clause(around: Setting) -> bool:
    """Tell whether a time stands before 我, and is not part of a noun as in 明天的会."""
    before = around.head or around.before[-12:].rstrip(", ")
    return any(
        not before.startswith("的", found.end()) and (around.head or found.end() == len(before))
        for found in _WHEN.finditer(before)
    )
