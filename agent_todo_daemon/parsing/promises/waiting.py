"""The signs that it is the person's move: a reply asks for approval, a choice or an answer."""

from __future__ import annotations

from enum import Enum, auto

from agent_todo_daemon.parsing.promises.commitments import REPORTS, Commitment
from agent_todo_daemon.parsing.promises.cues import Cue, any_of
from agent_todo_daemon.parsing.promises.english import FINITE_VERB


class Ask(Enum):
    """What a sentence wants of the person."""

    APPROVAL = auto()  # "Shall I go ahead?"
    DETAIL = auto()  # "Which one?": even a reminder depends on it
    OTHER = auto()  # "Want a copy?"


_ASSENT = any_of(r"""
    go ok okay yes say.so word decision signal call blessing consent review reply answer input
""")
_LEAVE = any_of("""
    approval go-ahead green.light sign-off confirmation thumbs.up all-clear nod permission
    authori[sz]ation
""")
_ANOTHERS = "(?!_(?:from_(?!you)|e?mail|number|code))"
_AGREES = any_of("""
    confirm approv agree sign ok happy good fine ready say give_the give_me decide tell_me_to review
    had_a_look look
""")
_ALL_RIGHT = any_of("""
    ok okay alright good fine right correct agreed? deal confirm approved? ready yes no go cool sure
    objections? concerns? works? acceptable happy y/n sense thoughts think me_to plan
""")
_APPROVAL = Cue(
    rf"""
    (?:shall|should|can|may)_(?:i|we)(?:_\w+){{1,2}}(?:_(?:it|that|this|them|now|so|with_\w+))*\?
    (?:proceed|go_ahead|continue|begin|start|do_(?:it|that|so)|ok(?:ay)?_(?:to|if))\b[^.]{{0,80}}\?
    {_ALL_RIGHT}(?:_(?:with|for|by|to)(?:_\w+){{1,4}})?\W?\? before_(?:i|it|we)\b[^.]{{0,60}}\?
    (?:needs?|for|on|upon|with|have|get|pending|awaiting|without|me|until|after|to)_your_{_ASSENT}
    (?:your|needs?|requires?|awaiting|pending|upon|on|give_(?:me_)?(?:the|an?))_(?:\w+_)?{_LEAVE}{_ANOTHERS}
    (?:waiting_for|get|have)_(?:the_|an?_)?{_LEAVE}{_ANOTHERS} green_light\?
    (?:subject_to|contingent_on|pending)_your
    (?:reply|say|type|answer|send)_(?:with_)?(?:▒+|yes|go|ok|confirm)(?=\W*$|_(?:and|to|if|when)|,)
    (?:once|when|after|until|as_soon_as|assuming|provided)_you(?:'ve|'re|_have|_are)?_{_AGREES}\w*
    if_you(?:'re|_are)?_(?:confirm|approve|agree|ok|happy|good|fine)
    (?:once|if)_(?:confirmed|approved)
    (?:^\W*|please_|kindly_|just_|you_(?:to_)?)(?:confirm|approve)(?!:) say_(?:the_word|so|when)\W*$
    if_(?:that|this|it)(?:'s|_is|_all)?_(?:(?:looks|sounds)_(?:good|right|ok)|ok|okay|fine|alright|works)
    (?:if|whether)_(?:you(?:'d)?_\w+_me_to|i_should|to)(?:\W*$|_(?:proceed|go|do_(?:it|that)))
    tell_me_to_(?:go|continue|proceed|start) ready_when_you_are your_call up_to_you word_from_you
    (?:check|confirm)_with_you ask_(?:you_)?(?:first|before) (?:me|know)_what_you_think
    (?:wait\w*|hold\w*_off)_(?:for_you|on_you|to_hear_(?:from_you|before)|until_you)
    """,
    r"""
    (?:可以|[行好对]|同意|确[认定]|继续|开始|执行|(?<!还)[有没]问题|合适|动手|ok|要|做)了?[吗么嘛]
    (?:可以|[行好]|ok)不?\? ([可行好得])不\1 可否 是否[^,]{0,2}(?:继续|执行|确认|同意|可以|开始)
    (?:如何|怎么样|怎样|意见|觉得呢)[吗?] 确[认定][^,]{0,12}[吗?] 回复?我?[一个声句]*_?▒ 一声令下
    听你的\W*$ 先(?:问过?你|[跟和]你确认) 你觉得[^,]{1,4}我就
    (?:[请等待经差]|需要|麻烦)你?的?_?(?:先|最终)?(?:确认|批准|核准|同意|点头|授权|批复|审批|审[阅核]|定夺|拍板|过目|confirm)
    [等待差]你的?(?:答复|回复|决定|指示|一句话|消息) 你的(?:许可|批准|同意|授权)后
    (?<!既然)(?<!谢)你[一_]?(?:确认|批准|核准|同意|点个?头|拍板|confirm|[说话]_?(?:可以|[行好得]|ok))(?![的对]|了,)
    (?:^|(?<!方确认),)(?:确认|同意|批准)(?:无误)?(?:后|的话|[就请我]) 没问题(?:吧|我[再就]|就)
    (?<!给)你过目 (?:没问题|可以|没有?[意异][见议]|ok|[行好])_?的话
    """,
)
_GIVEN = Cue(
    r"thanks?_(?:you_)?for got_your in_hand now_that (?:as|since)_you", "谢 既然 收到你?的?确认"
)
_REQUEST = any_of("""
    send tell give(?!_me_(?:\\S+_){1,4}(?:mom|sec|min|hour|bit|day)|_me_until) paste share upload
    reply pick choose drop forward
""")
_ASKS = Cue(
    rf"""
    \?\W*$ ^\W*(?:but_|first,?_|just_|please_)*{_REQUEST}(?=_(?:me|it|one|the|a|your|them|over))
    let_me_know_(?:which|what|where|who|how_(?:many|much|you)|whether|the|your|when|once)
    (?:please|kindly)_(?!wait|note|feel|let|enjoy|ignore|allow|bear|hold|don|do_not|find|see)\w+
    i(?:'ll)?_(?:still_|just_|first_)?need_(?!to|(?:\S+_){{0,4}}(?:min|hour|time|moment|bit|day))\w+
    before_i_(?:can|do|start|go)
    """,
    r"""
    \?\W*$ 吗\W*$ (?:^|[,还烦])请(?!你?(?:稍|耐|放心|查收|[留注]意|知悉|见谅|随时|勿|假))
    (?:^|,)麻烦(?![的了]) (?:需要|得)你 后[喊叫]我 (?:^|,)你来?[定选] 告诉我
    (?<!交)[发给]我(?![^,]{0,3}(?:分钟|小时|天)) [缺要][^,]{0,4}信息
    """,
)
_DETAIL = Cue(
    "which what when where who how_(?:often|many|much) or", "哪 几[点号个] 什么 还是 多[久少] 谁"
)
_PLEASANTRY = Cue(
    r"""
    else (?:need|want)_anything how(?:'s|_(?:was|is|are|did|have))(?!_(?:that|this)) ^why
    (?:any|other|more)_questions
    """,
    """
    ^为什么 还有(?:什么|别|其|需) 别的 其[他它] 有什么 有问题(?!吗) 有需要 随时
    [得近天][^,]{0,4}(?:怎么样|如何|好吗)
    """,
)
_HOLDS_BACK = Cue(f"proceed go_ahead confirm approve before_(?:i|it) {_LEAVE}", "确认 再开始")
# Sets a sentence apart from the rest of the reply.
APART = Cue(
    "meanwhile meantime by_the_way btw separately unrelated either_way regardless while_(?:you|we)",
    "另外 对了 同时 期间 趁 话说 不管 无论",
)
ALSO = Cue("also too as_well", "顺便 也 还[要需会]")
_THE_PERSON_FIRST = Cue(
    r"""
    (?:if|once|when|after|as_soon_as|the_moment|should)_you(?!'re_(?:back|up|asleep)|_(?:wake|land|arrive|return|leave|get_(?:back|home|in|up)|haven't|don't))
    (?:once|when|as_soon_as)_i_(?:have|get|hear|receive)_(?:\w+_){0,4}(?:you|your) which(?:ever)_you
    """,
    r"""
    (?:如果?|要是|若|只要|等|一旦)你(?!没|回来|醒|到) (?:需要|想|要|愿意)[^,]{0,12}的话
    [如若]有?需要? 有需要 (?:告诉|(?<!交)[发给叫喊找传]|通知|[跟和])我(?![.\d几一两十半]).{0,30}我
    (?<!提前)说一声,?我 你[说话][^,得的]{1,4}我就 哪[个种].{0,2}我 [发传]过?来,?我
    (?<!既然)你(?!说[得的]|[提要]的|不用|先去|放心|好)[^,我]{1,14}(?:后|了|完|,)[,就]?我(?:[就再才]|先至|收到)
    """,
)
# "Sign in and I'll go on": a clause with no verb of its own but an order.
_AN_ORDER = Cue(r"(?:and|then)_$ (?:tell|ping|send|give)_me let_me_know say_the_word")
_A_STATEMENT = Cue(rf"""
    {FINITE_VERB} i \w+(?:ed|ing) \w+'(?:s|ll) done thanks on_it sent any
    ^(?:the|they|its?|s?he|we|your|that|this)
""")
_A_WHILE = Cue(r"give_me_(?:\S+_){1,4}(?:moment|sec\w*|min\w*|hours?|bit|days?) give_me_until")
_ADDRESSES = Cue("(?<!to_)(?<!with_)me from_you")
_CONDITION = Cue("if in_case ^should(?!_be)", "如果 要是 若 万一 的话")
_BY_A_TIME = Cue(
    r"by still nothing (?:hasn|haven|isn|doesn|don)'t", "还[没不] 没(?:动静|消息|回|人) 超时"
)


def ask_in(plain: str) -> Ask | None:
    if _PLEASANTRY.search(plain) and not _HOLDS_BACK.search(plain):
        return None
    if _APPROVAL.search(plain) and (plain.endswith("?") or not _GIVEN.search(plain[:30])):
        return Ask.APPROVAL
    if APART.search(plain) or not _ASKS.search(plain):
        return None
    if _DETAIL.search(plain):
        return Ask.DETAIL
    return None if ALSO.search(plain) else Ask.OTHER


def is_only_offered(commitment: Commitment) -> bool:
    """Tell whether the commitment's own sentence makes it hang on the person, or on chance."""
    before = commitment.before
    if _THE_PERSON_FIRST.search(before + commitment.after):
        return True
    if _AN_ORDER.search(before) and not _A_WHILE.search(before):
        last = before.removesuffix("and ").removesuffix("then ").strip(" ,")
        if _ADDRESSES.search(last) or (last and not _A_STATEMENT.search(last)):
            return True
    # To warn if something happens, or to act if it has not, is to watch for it.
    is_watched = REPORTS.search(commitment.after) or _BY_A_TIME.search(before)
    return bool(_CONDITION.search(before)) and not is_watched
