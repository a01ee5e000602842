"""Reading the gateway's final answer to an `agent` call."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from agent_todo_daemon.openclaw.config import dig
from agent_todo_daemon.runtimes.base import Ending
from agent_todo_daemon.runtimes.openclaw.transcript import tokens_in

# These would come again with any provider, so waiting for it would never help.
_FAULTS_OF_THE_TURN = ("context_overflow", "compaction_failure", "role_ordering", "image_size")


@dataclass(frozen=True)
class Answer:
    """What the gateway says of a turn that has ended.

    `texts` may include remarks before tool calls, and OpenClaw's own warnings.

    `is_incomplete` stands both for a model that said nothing and for a provider that failed midway.
    """

    ending: Ending
    texts: list[str] = field(default_factory=list)
    error: str = ""
    tokens: int | None = None
    is_incomplete: bool = False


def read_answer(payload: Any) -> Answer:
    """Judge by the status fields alone. The older generation says "ok" if the provider refused."""
    meta, items = dig(payload, "result", "meta"), dig(payload, "result", "payloads")
    texts = [str(dig(item, "text")) for item in items or [] if dig(item, "text")]
    tokens = tokens_in(dig(meta, "agentMeta", "usage"))
    status, fault = dig(payload, "status"), dig(meta, "error")
    if status == "timeout" or dig(meta, "aborted"):
        return Answer(Ending.LOST, tokens=tokens)
    if status == "ok" and not fault and dig(meta, "stopReason") != "error":
        return Answer(Ending.REPLIED, texts, tokens=tokens)
    ending = Ending.FAILED if dig(fault, "kind") in _FAULTS_OF_THE_TURN else Ending.UNAVAILABLE
    error = dig(fault, "message") or (texts[-1] if texts else dig(payload, "summary"))
    return Answer(ending, [], str(error or ""), tokens, dig(fault, "kind") == "incomplete_turn")
