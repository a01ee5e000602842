"""Guesses the kind of work from the words of a promise."""

from __future__ import annotations

from agent_todo_daemon.parsing.promises.cues import Cue, any_of


def _cues(english: str, chinese: str) -> Cue:
    return Cue(any_of(english) + "(?:s|es|ing)?", chinese)


_DOCUMENT = _cues(
    "doc documentation document readme changelog guide tutorial runbook report(?!_back) summary "
    "notes write-?up postmortem spec proposal slide article draft",
    "文档 说明 报告 手册 指南 教程 纪要 周报 日报 方案 初稿 草稿 文章 起草 撰写 总结 翻译 章节",
)
# What is done says more than what it is done to: to review the docs is a review.
_ACTS = {
    "review": _cues(
        "(?<!the_)(?<!your_)review proofread audit look_over go_over",
        "评审 审核 审查 审阅 复核 校对 审一 过一遍",
    ),
    "publish": _cues(
        "publish deploy (?<!the_)release(?!_notes) ship announce roll_out tag_the cut_the",
        "发布(?!说明|公告) 上线 部署 发版 推送",
    ),
    "research": _cues(
        "research investigate investigating look_into looking_into dig analy[sz]e compare evaluate "
        "benchmark explore find_out survey",
        "调研 研究 排查 调查 分析 评估 对比 定位 查一?下 查查",
    ),
    "reply": _cues(
        "reply respond answer get_back follow_up report_back let_\\w+_know email ping notify "
        "reach_out contact keep_you update_you",
        "回复 答复 回信 通知 告诉 反馈 联系 同步给 汇报",
    ),
}
_CODE = _cues(
    "fix patch implement refactor debug test code bug merge rebase revert pr commit script migrate "
    "migration api endpoint ci build logic upgrade bump backport parser config schema query",
    "修 实现 重构 开发 调试 测试 单测 代码 合并 脚本 接口 迁移 回滚 优化 升级 配置 用例 逻辑",
)


def task_type(promise: str, topic: str) -> str:
    """`promise` runs from its first word on; `topic` is what the sentence said before that."""
    return _named_in(promise) or _named_in(topic) or "general"


def _named_in(plain: str) -> str | None:
    acts = [(found.start(), name) for name, cue in _ACTS.items() if (found := cue.search(plain))]
    start, act = min(acts, default=(len(plain), None))
    # In "fix it and let you know", the first piece of work is the main one.
    if _DOCUMENT.search(plain[:start]):
        return "doc"
    return "coding" if _CODE.search(plain[:start]) else act
