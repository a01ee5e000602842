"""Tells the time of a promised action from numbers, lengths and the times of other things."""

from __future__ import annotations

import re

from agent_todo_daemon.parsing.times.durations import ENGLISH_NUMBER, ENGLISH_SPAN
from agent_todo_daemon.parsing.times.mentions import EVENT, Mention


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.ASCII)


_REACH = 160
_NUMERAL = r"[\d.零一二两三四五六七八九十百半]+"

# Words that are a time only beside others: "may", "the sun", "2027", "in Tokyo", 初.
_NOTHING_ALONE = _any(
    r"\d{4}|\d{7,8}|\d{4}-\d{3}|(?:end|start|beginning|(?:first|last) day) of|a second|[一-鿿]",
    r"every second|第一天|最后一天|\d{4}年",
)
_NEEDS_A_PREPOSITION = _any(
    r"(?:jan|feb|mar|apr|may|jun|jul|aug|sept?|oct|nov|dec|wed|sat|sun)\.?",
    r"march|april|june|july|august|(?:jan|febr)uary|\w+ber|\d\d?[-/]\d\d?",
    r"morning|afternoon|evening|night|weekend|\d\d?(?:st|nd|rd|th)|\d:\d\d",
)
_PREPOSITION = _any(r"\b(?:in|on|at|by|before|after|around|over|until|than|starting)\b|[一-鿿]")
_BARE_NUMBER = _any(
    rf"(?:\d\d?(?:st|nd|rd|th|\.\d\d)?|{ENGLISH_NUMBER})(?:(?: and | to |[-/])\w+)?"
)
_NO_NOUN_FOLLOWS = _any(
    r" ?(?:$|[^\w %'/-])| - ",
    r" (?:and|to|so|if|when|with|for|about|then|sharp|unless|as|but|or|after|once|that|i|until"
    r"|instead|again|on|in|at|from|via|like|before|going)\b",
)
_MEASURES = _any(
    r"\b(?:cap\w*|set|keep|leave|increase|reduce|raise|lower|bump|cut|extend|delay"
    r"|multiply|divide|scale|rate|score)\b(?!.*\b(?:and|then)\b)"
)
_LENGTH = _any(
    rf"(?:\S+(?: to | or |-))?\+?{ENGLISH_SPAN}(?: or two| to .*)?",
    r"(?:a few|few|several|some|the next) \w+",
    rf"(?:{_NUMERAL}[-~到至]?)+个?半?(?:秒钟?|分钟?|刻钟|小时|钟头|天|周|星期|年|(?<=个)月|工作日)半?",
)
_COUNTS_FROM_NOW = _any(
    r"\b(?:in|within|after|next|(?:give (?:me|it)|eta:?|wait)(?: another)?) "
    r"(?:(?:about|around|roughly|approx\S*|just|under|less than|another|the|next) |~)*$",
    r"\bnext $|(?:给我|未来|接下来)的?$",
)
_CHINESE_COUNT = _any(rf"{_NUMERAL}[点号时]|[一两]{{1,2}}三?点")
_OPENS_A_CHINESE_TIME = _any("最[晚迟]|[在于]|截[止至]")
_COUNTED_THING = _any(
    r"建议|意见|原因|问题|要求|内容|说明|看法|需|注意|[机线楼房位柜厅桌的都也是:]|会议室|服务|节点|方案|文件"
)

# Where the speaker comes in. A time before that is theirs only if it leads straight to it.
_SPEAKER = _any(r"\b(?:i|we)(?:'ll|'m| will| shall| am| can(?!'| ?not)| plan)|\blet me\b|我")
_CLAUSE_BREAK = _any(r"[;。!?—]|[,:](?!\d)|\. | - ")
_LEADS_IN = _any(r" ?(?:(?:and|so|then|but|ok|okay|sure|那么?|好的?|等到?|预计|就) ?)*")
_DECLINES = _any(r"\b(?:can't|cannot|couldn't|won't)\b(?!.*\b(?:so|but|and|i|until|before)\b)")
_ANNOUNCES = _any(
    r"\bgive me (?:until |about |another )?$",
    r"^(?:reminder )?(?:is )?(?:saved|set|noted|scheduled) for $|\breminder.* for $",
)
_POINTS_BACK = _any(
    r"\bthen[.!]?$|\bat that (?:time|point)|^,? (?:and )?then\b|到时|届时|到点|时间到"
)
_CLOCK = _any(r"\d:\d\d|\d ?[ap]m\b|[\d一二两三四五六七八九十]点")
_CONDITION = _any(r" ?(?:(?:and|but|so) )?(?:if|unless)\b.* (?:by|within|in) $", "如果|要是|若")
_ADDRESSES_THE_PERSON = _any(r"[^,]{0,4}(?:提醒|叫|给|发|通知|告诉)[你您]")

_OBJECT_BEFORE = _any(
    r"\b(?:for|since|of|about|last|past|than|not|dated|due|deadline|an?|as of|its) $",
    r"\b(?:for|from) (?:the|our|your) (?:\w+ )?(?:meeting|call|demo|talk|launch|review|outage) $",
    r"\b(?:is|are|was|were|starts|begins|ends|expires|closes|opens|leaves|arrives|runs"
    r"|happened|failed|reported|filed|sent|mentioned|scheduled|planned|created) $",
    r"(?:[改推迟延挪调约设换移排][到至成为在]?|定[在于为]|关于|不是|[把自第是比每]|上个?|提醒[你您])$",
    r"(?:[查看订]|一下|整理|分析|总结|汇总|统计|准备|确认|取消|导出|保留|删除|清理|最近|过去)$",
)
_LIMITS_THE_OBJECT = _any(r"\b(?:for|due|created|modified|received|dated|expires?) $")
_OBJECT_LEAD = _any(r"(?:to|of|from|until|till?|through|during|到)(?![a-z])")
_DETERMINER = _any(r"\b(?:the|your|our|my|their) $")
_TAKES_THE = _any(r"day |week|month|end|start|beginning|first|last|middle|next|\d+[snrt][tdh]")
_PART_OF_DAY = _any(r"morning|afternoon|evening")
_OBJECT_AFTER = _any(
    r"'s|' |[-_/%]|\.\w|[那这][次场份个条批版趟班]|的|以来",
    r"来不及|不[行了在]|排不开|没空|已经|(?:要|需要|[你您他她])[^,把给]{0,3}的",
    r" (?:meeting|call|demo|standup|release|report|run|build|backup|job|slot|flight|train|logs?"
    r"|appointment|digest|summary|briefing|shift|deadline|intervals?|chunks?|increments?|window"
    r"|batch(?:es)?|session|schedule|reservation|is|was)\b",
)
_BOOKS = _any(
    r"\b(?:book|reserve|(?:re)?schedule|arrange|postpone|invite|block (?:out|off)|pencil|cancel"
    r"|(?:add|put|create|set up|move|change)\b.*\b(?:calendar|event|meeting|appointment))\b"
    r"(?!.*\b(?:and|then)\b)",
    r"(?:预[订约定]|订|安排|改|推迟)(?!.*[完好后再并])",
)
_RESERVES_A_THING = _any(r"\b(?:book|reserve) (?!it |them |that )(?!.*\b(?:and|then)\b)")
_CONFIGURES = _any(
    r"\b(?:set up|configure|schedule|set|make|change|add|create)\b(?!.*\b(?:and|then|sure|you)\b)",
    r"设置|配置|改成|改为|设为",
)
_OTHER_CLAUSE = _any(
    r"\b(?:because|since|which|who|why|when|once|if|whether|until|what|so|(?<!sure )that)"
    r" (?!(?:i|we|and|then)\b)(?:\S+ ){0,4}?(?:\w+ed|is|are|was"
    r"|were|will|can|has|have|broke|came|went|ran"
    r"|sent|runs|starts)\b(?!.*\b(?:and|then|i)\b)",
    r"(?<!keep )(?<!get )\b(?:you|he|she|they) "
    r"(?:\w+ed|can|sent|saw|made|wrote|said|are|were|have)\b"
    r"(?!.*\b(?:and|then|i|it)\b)",
    r"^ ?(?:but |and |so |as )?(?:he|she|they|please)\b(?!.*\bi\b)",
    r"^(?:因为|由于|毕竟|方便|以便|免得|[你您他她请]|客户|会议)(?!.*我)",
)
_WAITS = _any(r"\b(?:wait|hold off|hold it|leave it|snooze)\b[^,]{0,20}$|等$")
_OFFERS_A_SERIES = _any(r"\b(?:send|give|post)(?: you)? an? $")
_ADJECTIVE = _any(r"[a-z-]+ly|[a-z]+days")
_JUST_ADVERBS = _any(
    r"(?:.*我们?|^)(?:这边|[会将就来先再在于要也都还能可以尽量一定争取打算计划准备预计大概那好的])*$"
)


def is_a_time(mention: Mention) -> bool:
    """Tell whether the words name a time at all, whoever's it is."""
    core, before = mention.core, mention.head[-_REACH:] + mention.lead
    if _NOTHING_ALONE.fullmatch(core):
        return False
    if _LENGTH.fullmatch(core):
        is_ahead = _COUNTS_FROM_NOW.search(before) or core == "the next hour"
        return bool(is_ahead) and not mention.tail.startswith(" of ")
    if _BARE_NUMBER.fullmatch(core) and (
        not _NO_NOUN_FOLLOWS.match(mention.tail) or _MEASURES.search(_clause(mention))
    ):
        return False
    if _CHINESE_COUNT.fullmatch(core):
        if core == "一点":
            return bool(_ADDRESSES_THE_PERSON.match(mention.tail) and _is_adverbial(mention))
        is_placed = _is_adverbial(mention) or _OPENS_A_CHINESE_TIME.search(mention.lead)
        return bool(is_placed) and not _COUNTED_THING.match(mention.tail)
    if _NEEDS_A_PREPOSITION.fullmatch(core):
        return bool(_PREPOSITION.search(mention.lead or mention.head[-1:]))
    return True


def is_the_speakers(mention: Mention, *, is_limit: bool, has_clock: bool) -> bool:
    """Tell whether the time is when the speaker acts, and not when something else happens."""
    clause, lead, tail = _clause(mention), mention.lead, mention.tail
    if _ANNOUNCES.search(clause + lead):
        return True
    if _DECLINES.search(clause):
        return False
    if not _SPEAKER.search(mention.head) and (speaker := _SPEAKER.search(tail)):
        between = tail[: speaker.start()]
        leads = _LEADS_IN.fullmatch(between.strip(" ,:—-")) and (
            _LEADS_IN.fullmatch(clause) or tail.startswith("我")
        )
        leads = leads or (not clause and re.match("[^,的 ]{1,8}我", tail))
        if ends_a_wait(mention) or (_POINTS_BACK.search(tail) and not _CLOCK.search(between)):
            return True
        if not leads and not _ADDRESSES_THE_PERSON.match(tail):
            return False
    if any(rule is EVENT for rule, _ in mention.phrases):
        return not _OTHER_CLAUSE.search(clause)
    if mention.is_repeat:
        if _OFFERS_A_SERIES.search(clause):
            return True
        is_adjective = _ADJECTIVE.fullmatch(mention.core) and not _NO_NOUN_FOLLOWS.match(tail)
        is_adjective = is_adjective or (mention.core == "每日" and not _is_adverbial(mention))
        if is_adjective or _CONFIGURES.search(clause):
            return False
    if _OBJECT_AFTER.match(tail) and not (is_limit and tail.startswith(" ")):
        return False
    if is_limit and mention.text.isascii():
        return not _LIMITS_THE_OBJECT.search(clause)
    if _OBJECT_BEFORE.search(clause) and not _is_adverbial(mention):
        return False
    if _DETERMINER.search(lead) and not _TAKES_THE.match(mention.core):
        return lead.endswith("in the ") and bool(_PART_OF_DAY.match(mention.core))
    if _OBJECT_LEAD.match(lead) and not _opens_a_time_to_act(mention, clause):
        return False
    if not (is_limit or _is_adverbial(mention)) and re.match("[^,]{1,4}的", tail):
        return False
    if lead.startswith("on ") and _RESERVES_A_THING.search(clause):
        return False
    return not (_OTHER_CLAUSE.search(clause) or (has_clock and _BOOKS.search(clause)))


def ends_a_wait(mention: Mention) -> bool:
    """In "If I hear nothing by Thursday, I'll chase them" the limit is when the work starts."""
    return bool(_CONDITION.match(_clause(mention) + mention.lead)) and not _SPEAKER.search(
        mention.head
    )


def _opens_a_time_to_act(mention: Mention, clause: str) -> bool:
    if mention.lead.startswith("from"):
        is_range = re.search(r"\d ?-|\b(?:to|until|till)\b", mention.core)
        takes_from = re.search(
            r"\b(?:logs?|data|move|change|reschedule|shift|messages|emails|errors)\b", clause
        )
        return mention.is_repeat or bool(is_range and not takes_from)
    if mention.lead.startswith("到"):
        return _is_adverbial(mention) or bool(_WAITS.search(clause))
    return bool(_WAITS.search(clause)) or not clause.strip()


def _clause(mention: Mention) -> str:
    """Return the clause up to the mention."""
    return _CLAUSE_BREAK.split(mention.head[-_REACH:])[-1]


def _is_adverbial(mention: Mention) -> bool:
    """In Chinese the time of an action stands between its subject and its verb."""
    return bool(_JUST_ADVERBS.match(_clause(mention)))
