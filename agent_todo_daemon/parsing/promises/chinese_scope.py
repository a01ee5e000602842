"""What undoes a promise in Chinese: a report, a doubt, a condition, a habit or a question."""

from __future__ import annotations

from agent_todo_daemon.parsing.promises.sentences import Setting
from agent_todo_daemon.parsing.promises.spelling import pattern

_REPORTED = pattern(
    r"你不是说",
    r"(?<![我来虽再照按话])(?<!你)(?:说|表示|写道|写着|(?<!一)回复|留言|提到|称|原话是?|答应|"
    r"承诺)(?:过|了|的是)?[:,]? ?$",
    r"(?<![我来虽])(?:说|写道|写着|原话|回复|留言|反馈|评论)[^,]{0,4}:",
    r"(?:例如|比如|示例|例句|类似|像)[:,]? ?$",
)
_NOT_ASSERTED = pattern(
    "可能|也许|或许|大概|说不定|没准|不确定|不保证|不能保证|不敢|不代表|不意味|没说|以为|"
    "别指望|不一定|"
    "未必|但愿|希望|最好|按理|理论上|"
    "难道|是否|要不|为什么|说过|说好|改天|有空|有时间|有机会|哪天|下面|以下|这里我?$|首先"
)
_CONDITION = pattern(
    r"(?:如果|假如|假设|要是|倘若|若(?!干)|万一|如需|如有|如你|只要|除非|换[作做成了]是?我|"
    r"否则|不然|的话|必要时|"
    r"需要时|(?<![^,你])有(?:需要|问题)|遇到.{1,12}时)(?!.*(?:但|不过|不管|无论))",
    r"(?:^|[,等待])你(?!说|提|要的|的|好|放心|先忙|不用|别)[^,]{0,20}(?:[后再就]|[完好]了?|"
    r"一声|确认|同意|点头),? ?$",
    r"(?:^|,)(?:等|待)?你(?:一|定|选|挑|确认|批|同意)[^,]{0,10}$",
    r"(?:^|,)[你请](?:先|来)?(?:选|挑|定|决定|提供|给|发|确认|告知)[^,]{0,12}, ?$",
    r"(?:^|,)(?:当|用户|你)[^,]{1,20}时候?, ?$",
    r"(?:^|,)你(?:一句话|一声令下|开口|发话|说了算|同意|愿意)[^,]{0,3},? ?$",
    r"(?:告诉我|发给?我|跟我说|叫我|找我|贴出来|[发贴传]过?来|回复▒+|(?<!提前)说一声|你的确认|"
    r"你的回复)[^,]{0,8},? ?$",
    r"(?:^|,)(?:这种情况下?|那样|没有[^,]{1,6})$",
)
_ON_THE_READERS_WISH = pattern(r",(?:如果|要是|只要)你[^,]{0,8}$|,前提是|的话[.!]?$")
_HAS_ALWAYS_BEEN = pattern("是(?:一直以来|一贯|向来)")
_HABIT = pattern(
    r"每[次天周日晚月当逢隔](?!的)|(?:^|[,我会])(?:以后|今后|往后|下次)|从现在起|从今|"
    r"一般(?!性)|通常|平时|总是|一向|一律|"
    r"习惯|根据你的(?:输入|问题|指令)|默认情况|原则上|有时|偶尔|随时|作为.{0,8}(?:助手|ai)"
)
_IN_THIS_REPLY = pattern(
    "在?下面|下文|如下|在这里|本文|本次回复|分.{1,3}(?:点|部分|方面|步)来?[说讲]"
)
_QUESTION = pattern(
    r"^[^,]*[,:]你.*\?",
    r"^[^,]*(?:\?|[吗呢么][.!]?$|吗,|还是(?![会得要]))",
    r"(?:好吗|行吗|可以吗|如何|怎么样|好不好|行不行)\??$",
)


def is_undone(around: Setting) -> bool:
    return bool(
        _REPORTED.search(around.before)
        or _NOT_ASSERTED.search(around.head)
        or _CONDITION.search(around.before)
        or _ON_THE_READERS_WISH.search(around.after)
        or _HABIT.search(f"{around.before}我{around.tail}")
        or _HAS_ALWAYS_BEEN.search(around.after)
        or _IN_THIS_REPLY.search(around.tail)
        or _QUESTION.search(around.after)
    )
