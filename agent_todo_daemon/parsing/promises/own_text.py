"""Takes out of a reply what a program wrote: our reports, receipts, briefs and alerts."""

from __future__ import annotations

import re

# The title of a task is often a promise, so each of these would be captured again.
_ROWS = r"[^\n]*+(?:\n(?:[ \t]*+[-|✅]|[ \t]|[a-z_]++:)[^\n]*+)*+"
_RECEIPT = re.compile(
    rf"(?:✅ task (?:queued|dispatched)|📋 parent plan) \[{_ROWS}"
    r"|⏰[^\n⏰]*?/todo cancel[^\n]*+"
)
_OTHER = re.compile(
    r"(?:【(?:回帖内容|回消息内容|通用汇报)】"
    r"|[✅❌⏳] ?\**(?:Finished|Cancelled|Still open|已完成|已取消|仍在处理)\**[:：]"
    rf"|[^\w\s] (?:task \w++|child \d++|progress noted|would queue) \[){_ROWS}"
    r"|\[agent-todo\](?!\()[^\n]*+(?:\n[^\n]++)*+"
)
# OpenClaw adds this to a reply that promises a reminder and made no job for it.
_NO_JOB = re.compile(r"Note: I did not schedule a reminder in this turn[^.\n]{0,80}\.?")
# These two have no mark at their other end, so they take the rest of the reply with them.
_BRIEF = re.compile(r"^ *+EXECUTE_NOW\b|EXECUTE_NOW\s++id: ", re.M)
_SIGNATURE = re.compile(r"(?:`agent-todo [0-9a-f-]{6,36}`|— agent-todo [\w-]++) *+$", re.M)
_FENCED_OR_QUOTED = re.compile(r"^ *+(?:```.*?(?:^ *+```|\Z)|>[^\n]*+)", re.M | re.S)


def without_own_text(text: str) -> tuple[str, bool | None]:
    """Return the rest of the reply, and whether its work is scheduled, if a program said so."""
    text = "\n".join(text.splitlines())
    text, notes = _NO_JOB.subn("", text)
    is_scheduled = True if _RECEIPT.search(text) else False if notes else None
    bare = _FENCED_OR_QUOTED.sub(lambda found: ">" * len(found[0]), text)
    start = max((found.end() for found in _SIGNATURE.finditer(bare)), default=0)
    brief = _BRIEF.search(bare, start)
    text = text[start : brief.start() if brief else None]
    # The mark left behind reads as a quotation, which ends a "Here is the report:" before it.
    return _OTHER.sub("\n>", _RECEIPT.sub("\n>", text)), is_scheduled
