"""Chinese drops a known subject, as in 收到，明天给你结果.

Advice and news drop it too, so something must show that the one who acts is the writer.
"""

from __future__ import annotations

from collections.abc import Iterator

from agent_todo_daemon.parsing.promises import chinese_words as words
from agent_todo_daemon.parsing.promises.chinese_predicates import Predicate, read_predicate
from agent_todo_daemon.parsing.promises.sentences import CLAUSE_BREAK, Setting, openings, setting
from agent_todo_daemon.parsing.promises.spelling import any_of, pattern

# What is handed over cannot be the one who acts: compare 报告明天发你 with 银行明天给你退款.
_PIECE_OF_WORK = any_of("""
    结果 结论 稿 报告 方案 纪要 文档 清单 名单 表格? 图 补丁 代码 脚本 测试 用例 版本? 数据 链接
    摘要 总结 周报 材料 文案 译文 意见 部分 根因 问题 细节 进展 修复 剩下的 其余的? 章 节 pr ppt
    提纲 大纲 计划 报价单? 分析 建议书 简报 海报 视频 说明 答案 文件 原型
""")
_ONCE_IT_IS_DONE = (
    r"(?:一?[有出](?:结果|进展|消息|结论)了?后?"
    r"|[^我你,]{1,5}?(?:[完好](?!的)|清楚|(?<=[查找拿收])到)(?:了|之?后|以后|[^,](?=就))?(?=[^了,]))"
)
_TIME = rf"(?:{words.MODAL}|{words.ADVERB}){{0,3}}(?:{words.WHEN}|{words.BEFORE_AN_EVENT})"
_CLAUSE_START = pattern(rf"(?:^|{CLAUSE_BREAK.pattern}) ?(?=[^,])")
_OPENING = pattern(
    rf"(?P<topic>[^我你]{{0,12}}?{_PIECE_OF_WORK} ?)??(?:(?={_TIME})|(?P<event>{_ONCE_IT_IS_DONE}))"
)
_TAKES_IT_ON = pattern(
    r"(?:^|[,.!])(?:好的?|好嘞|行|收到|没问题|可以(?!,先)|明白|了解|ok|嗯+|放心吧?|稍等|对的?|"
    r"是的)(?:[了啦]|老板|老师|.总)?[,.! ]",
    "我|抱歉|不好意思|[谢感]谢?提醒|正在|^已|^在.|来不及|来得及",
    # A report on how far the work has come.
    "到一半|已收到|还欠|[写改做]完了|目前完成",
)
_FOR_THE_READER = pattern(
    r"[给发回叫]到?你|(?:告诉|通知|回复|答复|同步|联系|反馈|提醒)给?(?:你|大家)|给大家|向你汇报|"
    r"发到?群里"
)
_SOMEONE_ELSE = pattern(
    r"(?<![给发欠要让应])你(?!说得|说的|要的)|(?<!其)[他她]|(?<!申)请|麻烦|记得|建议|需要(?!再)|系统|"
    r"自动|对方|客服|师傅|快递|商家|供应商|平台|官方|转告|(?:通知|[转交]给)[^你我]"
)
_IS_ADVICE = pattern(
    r"(?:吧|的|即可|就行|就好|试试|看看)$|会有|可能|比较|更[好稳]|风险|的话|才|是|太|[就会]能|"
    r"就可以|自己|都|生效|到账|到期|截止|送[到达]|发货|完毕|开始$|你的手机"
)
_AT_ONCE = pattern("马上|这就|立刻|立即|稍后|回头|晚点")


def promising_clauses(plain: str, previous: str) -> Iterator[tuple[int, Setting]]:
    """`previous` is the sentence before, which may be the 收到 that takes the work on."""
    for found in openings(_CLAUSE_START, plain):
        around = setting(plain, found.end(), found.end())
        if "我" in around.tail or not (opening := _OPENING.match(around.tail)):
            continue
        predicate = read_predicate(around.tail[opening.end() :])
        context = previous + around.before
        if not _is_work_ahead(predicate) or _SOMEONE_ELSE.search(context.rpartition("我")[2]):
            continue
        if _SOMEONE_ELSE.search(around.tail[: -len(predicate.act)] + predicate.act[:1]):
            continue
        if _is_the_writers(predicate, context, after_an_event=bool(opening["event"])):
            yield found.end(), around


def _is_work_ahead(predicate: Predicate) -> bool:
    if not predicate.may_be_work or _IS_ADVICE.search(predicate.act):
        return False
    if "接下来" in predicate.lead or "就会" in predicate.lead:
        return False
    return predicate.is_plainly_an_act or bool(predicate.act and _AT_ONCE.search(predicate.lead))


def _is_the_writers(predicate: Predicate, context: str, *, after_an_event: bool) -> bool:
    if _FOR_THE_READER.search(predicate.act) and not predicate.says_will:
        return True
    # 装好依赖再跑一遍 is how steps for the reader are worded, even after 好的.
    if after_an_event:
        return predicate.lead == "就" and bool(_TAKES_IT_ON.search(context))
    return bool(_TAKES_IT_ON.search(context) or (not context and _AT_ONCE.match(predicate.lead)))
