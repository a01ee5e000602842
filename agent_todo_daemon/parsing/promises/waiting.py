"""The signs that it is the person's move: a reply asks for approval, a choice or an answer.

There is no end to the ways of asking. So any question, any word of consent and any turn to the
person counts as asking, unless it is one of the listed exceptions.
"""

from __future__ import annotations

import re
from enum import Enum, auto

from agent_todo_daemon.parsing.promises.commitments import REPORTS, Commitment
from agent_todo_daemon.parsing.promises.cues import Cue, any_of
from agent_todo_daemon.parsing.promises.english import A_WHILE, FINITE_VERB


class Ask(Enum):
    """What a sentence wants of the person. The stronger the sign, the more work it holds back."""

    REVIEW = auto()  # "I'll draft it for your approval" holds all but the drafting.
    HINT = auto()  # "Tell me if so" holds work that is hard to undo.
    REQUEST = auto()  # "Please read it" holds all but looking and telling.
    DECISION = auto()  # "Shall I?" and "Which one?" hold everything.


# Where an order to the person starts.
_ORDER = r"^\W*(?:but_|first,?_|just_)*"
_CONSENT = Cue(
    rf"""
    approv(?:e|al) consent permission authori[sz](?:e|ation) go-ahead green.?light sign.?off veto
    thumbs.up (?<!you_)the_all.clear nod blessing say.so objections? y/n up_to_you ^over_to_you
    (?:a|explicit|one|say|reply|type|answer|me)_(?:with_)?(?:yes|ok|go|word)(?!_(?:at|in|of|from_t))
    (?:reply|say|type|answer|send)_(?:with_)?▒+(?=\W*$|_(?:and|to|if|when|or)|,)
    hear_(?:\w+_)?from_you
    (?<!before_)(?<!during_)(?<!after_)your_(?:call|move|pick|say|word|signal|decision|go|ok|okay|yes)
    (?:for|on|upon|awaiting|pending|without|after|needs?|your)_confirmation(?!_(?:from|e?mail|num|code))
    (?:for|on|upon|awaiting|pending|without|after|needs?|have|get|to)_your_(?:review|reply|answer|input)
    (?:upon|awaiting|pending|after|following)_your_(?:response|inspection|check(?!.?(?:in|up))|read)
    (?:^\W*|please_|kindly_|just_|type_|you_(?:to_)?|^do_.*)confirm(?!:)
    (?:if|once|when)_(?:confirm|approv)ed say_(?:the_word|so|when)\W*$ tell_me_to ready_when_you_are
    (?:me|know)_(?:if|whether)_(?:i|we|this|that|it)(?!'ve|_changes)
    (?:if|whether)_(?:that|this|it|you)(?:'s|'re|_is|_are|_all|_looks|_sounds)*_(?:ok\w*|al+_?right|good|fine|right|happy|sure|ready|works|agree|on_board)
    (?:if|whether)_(?:you(?:'d)?_\w+_me_to|i_should|to)(?:\W*$|_(?:proceed|go|do_(?:it|that)))
    (?:check|confirm)\w*_(?:with_you|first) ask_(?:you_)?(?:first|before)
    before_i_(?:can|do|start|go|proceed|.*\?) (?:wait\w*|hold\w*_off)_(?:for|on)_you
    (?:until|till|unless|provided|providing|assuming|long_as|condition|not_before)_(?:that_)?you(?!'re_back|_(?:get|wake|land|arrive))
    (?:subject_to|without|pending|until_there's)_(?:your_)?agreement (?:the|an)_(?:ok|okay)\W*$
    (?:once|when|if|soon_as|until)_[^,]{{1,20}}okayed a_(?:clear|quick|simple)_(?:ok|okay|yes)
    yes(?:/|_or_)no (?:a?waiting|wait)_(?:for_)?(?:\w+_)?instructions on_your_mark in_your_court
    confirmation_(?:is_)?(?:needed|required) speak_(?:now|up) is_what_you_(?:meant|want)
    when_i_(?:can|may|should)_(?:start|begin|go)\W*$
    (?:^\W*|(?:reply|say|type|react|click|press|tap)_(?:\S+_){{1,2}})to_(?:proceed|continue|confirm)\W*$
    (?:(?:want|need|like)_you|you(?:'ll)?_(?:need|have))_to_[^,]{{1,40}}(?:first|beforehand)(?!_\w)
    {_ORDER}(?:reply|answer|type|press)_(?:with_)?[\da-d](?:_(?:for|to|or|if)|,|\W*$)
    {_ORDER}(?:pick|choose|select)_(?:an?|one|the|your|wh\w+|from|between|either|any)
    if_(?:that|this)(?:'s|_is)?_(?:suits|cool|acceptable|a_problem) (?:hold|paus)ing_until_i_hear
    """,
    r"""
    同意 批[准复] 核[准可] 首肯 点个?头 授权 许可(?![证权]) 审批 定夺 你来?决定 你不[^,]{1,4}我就?不
    [行好]吧$ 点允许 说了算 拍板 过目 你放行 发话 可否 听你的\W*$ 一声令下 ([可行好得对妥])不\1
    (?:[请等待差你经]|需要?|麻烦|得到)你?的?_?(?:先|最终|二次|一)?(?:确认|审[阅核]|confirm)
    (?:[等待差听候](?:你|阁下)的?|[静敬恭]候)(?:答复|回[复音]|决定|[指裁][示令]|一句话|消息|通知|信)
    先停在 前先不动 觉得呢 (?:^|,)你?[先来]?[选挑拣]择?一?[个下种款张][^,]{0,4}(?:[,.!]|$)
    没(?:问题|意见)(?:吧|我?[再就]) 回复?我?[一个声句]*_?(?:▒|ok) 先(?:问过?你|[跟和]你确认)
    (?:^|(?<!方确认),)确认(?:无误)?(?:后|的话|[就请我]) (?:没问题|可以|[意异][见议]|ok|[行好])_?的话
    (?:^|,)先?(?:确认|核对|检查|看)一?[下眼]哈?,?(?:我|没问题) ^(?:确认|核对)一?下哈?\W*$
    征[求得询]一?下?你 (?:肯定|明确)的?(?:答复|回复) (?:^|,)(?:要不要|是否)[^,]{0,6}\W*$
    不妥吗 你的?允许 回复?_?\d_?(?:继续|即|就|,)
    (?:^|[,请])(?:直接)?(?:回复?|输入)_?[\da-d](?![\da-z.:]|_?[个封条次份行])
    有没有问题 是否(?:继续|执行) 你(?:[说话]|觉得)?_?(?:可以|[行好得]|ok)_?,?我[就再]
    """,
)
# In this clause the consent is given already, or is not needed, or is for someone else to give.
_SETTLED = Cue(
    r"""
    thanks?_(?:you_)?for ^\W*got_(?:your|the) in_(?:hand|place) you_gave now_that received
    (?:(?<!long_)(?<!soon_)as|since)_you no_\w+_(?:is_)?(?:needed|required)
    (?:approval|sign.?off)_from_(?!you)\w+
    permission_(?:denied|errors?) (?:ask|asked|chase|emailed)_(?!you|for)(?:the_)?\w+_(?:for|to)
    \w+'s_(?:approval|sign.?off)
    ^(?:the_)?(?!you|it|th[ia]|some)\w+_(?:still_)?(?:has|needs)_to_(?:approve|authori[sz]e|sign)
    """,
    r"""
    谢 既然 ^收到你?的?..了?\W*$ 已经?(?:获得?|得到)?(?:批|同意|授权|确认) 你(?:确认了那|话得咁)
    审批中 (?:不[用需]|无需).{0,2}(?:审批|确认|授权) 等(?![你待候])[^你]{2,3}(?:批准|审批|同意)
    (?:[他她]|对方|经理|老.|领导|法务)[^你]{0,3}(?:批|同意|审) 授权(?:过期|失效|码|成功)
    """,
)
# What a reminder or a delivery is for is no request: "I'll remind you to approve it".
_ITS_PURPOSE = re.compile(
    r"\b(?:remind|nudge|ping) you\b[^,—]*? (?:to|about) [^,—?]*"
    r"|(?:提醒|[叫催给交])你(?!说)[^,?后吗]*(?=,|\.?$)"
)
# The person's review comes after this work, which is to get something ready for it.
_FOR_REVIEW = re.compile(
    r"(\bi(?:'ll| will) (?:draft|prepare|write|send you|have (?!to))"
    r"(?:(?!wait|hold|ask|paus|but )[^,—]){1,80}?) for your (?:approval|review|sign.?off|feedback)"
    r"|(我(?:(?![已了]).){1,40}[完好][,后再就]{0,3}[发传交给]给?你)(?:过目|审[阅核批])"
)
_WELL_WISH = Cue(
    r"(?:sleep_well|(?:get_some_)?rest(?:_up)?|take_care|don't_worry|\w+_safe(?:ly)?),_\w+\?$",
    r"(?:你?早点(?:睡|休息)|好好休息|别担心|路上小心),..\?$",
)
_QUESTION = Cue(r"\?\W*$", r"(?:[吗么]|(?<![决绝从并也都还])不)\W*$")
# A tag such as "sound good" asks with no question mark too.
_BARE_TAG = Cue(r"^(?:sound_\w+|(?:ok|okay|fine|good)_(?:with|by)_you|(?:any_)?thoughts)$")
# This question is about the work itself, or offers a choice, whatever pleasantry it comes with.
_ABOUT_THE_WORK = Cue(
    r"""
    go_ahead proceed (?:should|shall|may|can)_i(?=[,?]|_(?:continue|start|do_(?:it|that|so))\W*$)
    (?<=,_)or_(?:should|shall|can|do|would|are|is) (?:ok|okay|al+_?right)\?
    """,
    r"(?:可以|[行成对]|,好|继续|开始|执行|确定)[吗么] 还是",
)
_SIDE_QUESTION = Cue(r"^(?:did|was|is_there|want_an?) also as_well too\?", r"顺便 了[吗没]?\? 啦\?")
_PLEASANTRY = Cue(
    rf"""
    else (?:need|want)_anything how(?:'s|_(?:was|is|are|did|have))(?!_(?:that|this)) ^why huh
    (?:any|other|more|have)_questions {A_WHILE}
    """,
    """
    ^为什么 还有(?:什么|别|其|需) 别的 其[他它] 有什么 有问题(?!吗) 有需要 随时
    (?:[过玩睡]得|[近天])[^,]{0,4}(?:怎么样|如何|好吗) 给我[^,]{0,3}(?:分钟|小时|天) 分钟我
    """,
)
# Sets a sentence apart from the rest of the reply.
APART = Cue(
    "meanwhile meantime by_the_way btw separately unrelated regardless either_way,_i",
    "另外 对了 同时 期间 趁 话说 顺便问 不管 无论",
)
# "You", as one who is to do something, and not merely to receive, rest or travel.
_AT_EASE = any_of(r"""
    'll(?!_(?:have|need)_to) 're_(?:back|up|asleep|right|welcome|all|the) _get_(?:back|home|in|up)
    _(?:will|won't|don't|haven't|asked|said|were|wake|land|arrive|return|leave|can|should_get)
""")
_SET_OUT = any_of("leave be get_up set_off head")
_YOU = f"you(?!{_AT_EASE})"
_YOU_IN_CHINESE = (
    "你(?![^,我]{0,2}的|[说话]得|说▒+,[^我]|[不别好会讲报到]|(?:先|早点)?[去忙睡休]|[放安]心|要是"
    "|稍[等候]|等等?我|看到|[^,]{0,4}(?:[没醒]|.点|落地|回来|到家)(?<!有没))"
)
_REQUEST = Cue(
    rf"""
    {_ORDER}(?:send|tell|give|try|paste|share|upload|drop|forward|attach|provide|enter|type|click)_(?:me|it|one|the|a|your|them|over)
    {_ORDER}(?:log|sign)_in_(?:on|to|with|at|first)
    let_me_know(?:\W*$|_(?:wh\w+|how_(?:many|much|you)|the|your|once|either|before))
    (?:(?:don't|not)_have|missing(?:_is)?|lack)_your
    i(?:'ll)?_(?:still_|just_|first_)?(?:need|lack)_(?!to|(?:\S+_)?time)\w+
    (?:please|kindly)_(?!wait|note|feel|let|enjoy|ignore|allow|bear|hold|don|do_not|find|see)\w+
    (?:once|after|from)_{_YOU} (?<!nothing_)you(?:'ll|_will)?_(?:have|need)_to(?!_{_SET_OUT})
    what_you_think
    """,
    rf"""
    (?:^|[,还烦前])请(?!你?(?:稍|耐|放心|查收|[留注]意|知悉|见谅|随时|勿|假|先?[别不])) 后[喊叫]我
    (?:^|,)麻烦(?![的了]) (?:告诉|(?<!交)[发给])我(?!.{{1,3}}(?:秒|分钟|小时|天))
    [缺要][^,]{{0,4}}(?:信息|资讯) 没有你的 [选挑]一个[,.]
    (?:^|[,等果是要得若旦]|[跟和](?=你核)){_YOU_IN_CHINESE}
    """,
)
_HINT = Cue(
    rf"""
    (?<!for_)(?<!to_)(?<!let_)(?<!thank_){_YOU}(?!_(?:know|posted)|\W*$) (?:tell|ping|give|text)_me
    reply me_know (?:won't|not|nothing)\b[^.]{{0,40}}\b(?:without|until|unless)
    (?:last|final)_(?:chance|say) (?:^\W*|i'm_)(?:a?waiting|holding|pausing|standing_by)
    """,
    rf"""
    (?<![给诉知帮叫醒替为发跟和向找催回]){_YOU_IN_CHINESE} (?:回复?|告诉|[跟和])我 才[会敢行]
    说一声\W*$
    """,
)
_THE_PERSON_FIRST = Cue(
    rf"""
    (?:if|once|after|as_soon_as|the_(?:moment|minute|second|instant)|should|which|(?:when|which)ever)_{_YOU}
    when_{_YOU}(?!_should|_(?:need|have)_to_{_SET_OUT}) once_i_(?:do|know)
    (?:once|when|as_soon_as)_(?:i_(?:have|get|receive)_(?:\w+_){{0,4}}(?:your?|credentials)|it's_pasted)
    """,
    r"""
    (?:需要|想|要|愿意)[^,]{0,12}的话 [如若]有?需要? 有需要 哪[个种天].{0,2}[我想]
    (?<!提前)说一声,?我
    (?:告诉|(?<!交)[发给叫喊找传]|通知|[跟和])我(?![.\d几一两十半]|.{1,3}(?:秒|分钟|小时|天)).{0,30}我
    [发传丢贴][过上]?来之?后?,?我 ^(?:上传|提供)[^,]*后,?我
    (?:^|,)(?:把[^,我了]{1,12},我|[^,我]{0,8}(?:一[下次声]|个赞),?我[就再马])
    """,
)
# "Sign in and I'll go on": a clause with no verb of its own but an order.
_AN_ORDER = Cue(r"(?:and|then)_$ (?:tell|ping|send|give)_me let_me_know say_the_word")
_A_STATEMENT = Cue(rf"""
    ^(?!.*\b(?<!to_)(?<!with_)me\b)(?:the|they|its?|s?he|we|your|that|this|.*\b(?:{FINITE_VERB}|i|\w+(?:ed|ing|'s|'ll)|done|thanks|on_it|sent|any))
    {A_WHILE} ^$
""")
_CONDITION = Cue("if in_case ^should(?!_be)", "如果 要是 若 万一 的话 可以先?(?:告诉|发|[跟和])我")
_BY_A_TIME = Cue(r"by still nothing tonight \w+n't", "还[没不] 没(?:动静|消息|回|人) 超时 再挂")
# The work needs something that the reply says it lacks: "I have no ID. With that I'll file it."
LACKS = Cue(r"missing lack (?:don't|not)_have i_have_no haven't_got", "[还只]差 缺 还?没有")
NEEDS_IT = Cue(
    r"^with_(?:that|it|those|them) (?:once|when)_i_(?:have|get) (?<!before_)(?<!by_)then\W*$",
    "(?:有了|[拿收]到)[之以]?后?,?我",
)


def ask_in(plain: str) -> Ask | None:
    if _WELL_WISH.match(plain):
        return None
    plain, reviews = _FOR_REVIEW.subn(r"\1\2", plain)
    clauses = re.split(r"(?<=[,—])", _ITS_PURPOSE.sub("", plain))
    plain = "".join(one for one in clauses if _QUESTION.search(one) or not _SETTLED.search(one))
    is_asked = _QUESTION.search(plain) and _ABOUT_THE_WORK.search(plain)
    if is_asked or _CONSENT.search(plain) or _BARE_TAG.match(plain):
        return Ask.DECISION
    review = Ask.REVIEW if reviews else None
    if _PLEASANTRY.search(plain) or APART.search(plain):
        return review
    if _QUESTION.search(plain):
        return Ask.REQUEST if _SIDE_QUESTION.search(plain) else Ask.DECISION
    # "Tell me if you want changes" invites an answer, and need not wait for one.
    if _REQUEST.search(plain) and not _CONDITION.search(plain):
        return Ask.REQUEST
    return review or (Ask.HINT if _HINT.search(plain) else None)


def is_only_offered(commitment: Commitment) -> bool:
    """Tell whether the commitment's own sentence makes it hang on the person, or on chance."""
    before = commitment.before
    lead = re.sub(r"[ ,]*(?:and |then )*$", "", before)
    is_an_order = _AN_ORDER.search(before) and not _A_STATEMENT.search(lead)
    # To warn if something happens, or to act if it has not, is to watch for it.
    is_watched = REPORTS.search(commitment.after) or _BY_A_TIME.search(before)
    is_chance = _CONDITION.search(before) and not is_watched
    return bool(is_an_order or is_chance or _THE_PERSON_FIRST.search(before + commitment.after))
