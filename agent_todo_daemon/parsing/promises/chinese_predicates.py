"""Reads what follows the subject of a Chinese clause: when and how, and then what is done.

Verbs of work are an open class. States and talk are nearly closed, so they are listed, and any
other verb may be work if enough else in the clause says so.
"""

from __future__ import annotations

from typing import NamedTuple

from agent_todo_daemon.parsing.promises import chinese_words as words
from agent_todo_daemon.parsing.promises.spelling import pattern

_LEAD = pattern(
    rf"(?: ?(?:{words.WHEN}|{words.MODAL}|{words.ADVERB}|{words.MANNER}|{words.BEFORE_AN_EVENT}))"
    r"{0,8} ?"
)
_WHEN = pattern(words.WHEN, words.BEFORE_AN_EVENT)
_MANNER = pattern(words.MANNER)
_MODAL = pattern(words.MODAL)
_NOT_WORK = pattern(rf"(?:[为替]你)?{words.NOT_WORK}")
_WAITS_THEN_ACTS = pattern(r"等(?!你).*[再后就]")
_WORK_VERB = pattern(words.WORK_VERB)
_OPENS_WITH_WORK = pattern(
    words.WORK_VERB, rf"{words.COVERB}.{{0,40}}?{words.WORK_VERB}", words.AFTER_AN_EVENT
)
# Only an act takes a result, a direction or a count, whatever its verb.
_HAS_AN_END = pattern(
    r"[^这那最正只]{1,2}(?:掉|好|完|齐|清楚|[出进上回过]去|[出过回]来|给你|到.{1,8}[里中上]$)",
    r"(?:[a-z-]+ ?|[^一]{1,4})(?:一下|[一两几][遍版轮次份封趟])",
    r"[^一]{1,2}[一两几][十百千]?[个张条组篇]|.个|.下$|(?P<verb>[一-鿿]{1,2})一?(?P=verb)",
    r"[帮替]你|.{1,3}给你|[盯守看跟]着|.上$",
)
_WILL = pattern("会|将")
_DISPOSES = pattern("[把将]..")
_IS_OVER = pattern(
    r"(?<![为除])了(?![解再就后之以发给告叫通同回马立我])",
    r"(?<![通经跳绕超不透去来])过(?![一下去来滤程期后渡目])(?<!^过)|^[去来]过",
    r"已经|[测看用跑查试算估比析计]下来|没有?问题$|不了|不完|不动|不出|不到|时候?发现|才发现|的时候$|"
    r"(?<![超小准按延耗计])时$|是.*的$|的是|[也还都]是|[都也][没不]",
    r"后(?:发现|确[认定]是|认为|觉得|得知|得到|判断|看到)|^.{1,2}[出下]来是",
    r"^[查找搜收看听学想遇碰猜]到(?!.*(?:[再就后]|[告发给通].?你))|^.{1,2}得(?![到出])|^.不",
)
_LOOKS_AHEAD = pattern(rf"先|会|来|前|明|下周|周末|今晚|{words.SOON}")
_DESCRIBES_A_NOUN = pattern(
    rf"的|(?:{words.WORK_VERB}|[^把将跟和给向对为帮替按]{{1,2}})[交完好到给]?你?的(?!话)"
)


class Predicate(NamedTuple):
    """`lead` holds the times, modals and adverbs; `act` runs from the verb to the clause's end."""

    lead: str
    act: str

    @property
    def is_dated(self) -> bool:
        return bool(_WHEN.search(self.lead))

    @property
    def has_modal(self) -> bool:
        return bool(_MODAL.search(self.lead))

    @property
    def says_will(self) -> bool:
        return bool(_WILL.search(self.lead))

    @property
    def may_be_work(self) -> bool:
        """It is no state, no talk, nothing finished and no part of a noun, as in 我写的脚本."""
        if _NOT_WORK.match(self.act) and not (self.lead and _WAITS_THEN_ACTS.match(self.act)):
            return False
        if _DESCRIBES_A_NOUN.match(self.act) and not self.says_will:
            return False
        # In 我先把文档写了, 了 marks the end of the work and not the past.
        is_aim = self.disposes and _LOOKS_AHEAD.search(self.lead)
        return not _IS_OVER.search(self.act.removesuffix("了") if is_aim else self.act)

    @property
    def opens_with_work(self) -> bool:
        return bool(_OPENS_WITH_WORK.match(("在" if self.lead.endswith("在") else "") + self.act))

    @property
    def names_work(self) -> bool:
        return bool(_WORK_VERB.search(self.act))

    @property
    def has_an_end(self) -> bool:
        return bool(_HAS_AN_END.match(self.act))

    @property
    def disposes(self) -> bool:
        """把 puts the object first, and only an act can follow it."""
        return bool(_DISPOSES.match(self.act))

    @property
    def is_plainly_an_act(self) -> bool:
        has_a_manner = bool(_MANNER.search(self.lead))
        return self.opens_with_work or self.has_an_end or self.disposes or has_a_manner


def read_predicate(clause: str) -> Predicate:
    found = _LEAD.match(clause)
    lead = found[0] if found else ""
    # After another modal, 准备 is the verb: to prepare.
    if (modal := _MODAL.search(lead)) and "准备" in lead[modal.end() :]:
        lead = lead[: lead.rindex("准备")]
    return Predicate(lead, clause[len(lead) :])
