"""Finding one run's part of a session's transcript, and reading what happened in it."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from agent_todo_daemon.openclaw.config import dig

_RECOVERY = "main_session_restart_recovery"
_NOT_THE_MODEL = ("delivery-mirror", "gateway-injected")
_MARKUP = re.compile(r"\A\s*<think>.*?</think>|</?final>|\[\[\s*reply_to[^\]\n]{0,200}\]\]", re.S)


def provenance(run_id: str) -> dict[str, str]:
    """The mark on our message. Both generations store it, and show it to no model."""
    return {"kind": "external_user", "sourceTool": f"agent-todo:{run_id}"}


@dataclass
class Turn:
    """The rows that answer our message. `ids` has the run's id, then those it was resumed under."""

    ids: list[str]
    is_found: bool = False
    is_last: bool = True
    rows: list[dict[str, Any]] = field(default_factory=list)

    @property
    def stop_reason(self) -> str:
        """Why the model last stopped, or "" if the last row is not the model's."""
        return str(self.rows[-1].get("stopReason") or "") if self.rows else ""

    @property
    def error(self) -> str:
        if self.stop_reason != "error":
            return ""
        return str(self.rows[-1].get("errorMessage") or _text(self.rows[-1]))

    @property
    def reply(self) -> str:
        """The model's last words."""
        said = (_text(row) for row in reversed(self._answers) if row.get("stopReason") != "error")
        return next((text for text in said if text and text != "NO_REPLY"), "")

    @property
    def tokens(self) -> int | None:
        return sum(tokens_in(row.get("usage")) or 0 for row in self._answers) or None

    @property
    def used_tool(self) -> bool:
        return any(row.get("role") == "toolResult" or _blocks(row, "toolCall") for row in self.rows)

    @property
    def open_call_since(self) -> float | None:
        """When the model was asked for the tool calls that still lack a result, in seconds."""
        for results, row in enumerate(reversed(self.rows)):
            if row.get("role") == "assistant":
                is_open = len(_blocks(row, "toolCall")) > results
                began = row.get("timestamp")
                return (began / 1000 if isinstance(began, int) else 0) if is_open else None
        return None

    @property
    def background_commands(self) -> list[dict[str, Any]]:
        """The `sessionId`, `pid` and `startedAt` of each command that outlasted its `exec` call."""
        results = (dig(row, "details") for row in self.rows if row.get("toolName") == "exec")
        return [details for details in results if dig(details, "status") == "running"]

    @property
    def _answers(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row.get("role") == "assistant"]


def find_turn(messages: list[Any], run_id: str) -> Turn:
    turn = Turn([run_id])
    for row in messages:
        source = dig(row, "provenance", "sourceTool")
        if dig(row, "role") == "user" and source == provenance(run_id)["sourceTool"]:
            turn.is_found = turn.is_last = True  # It comes again when another model is tried.
        elif not turn.is_found or dig(row, "model") in _NOT_THE_MODEL:
            continue
        elif dig(row, "role") == "user":
            if source == _RECOVERY and turn.is_last:
                turn.ids.append(str(row.get("idempotencyKey")).removesuffix(":user"))
            else:
                turn.is_last = False
        elif dig(row, "role") in ("assistant", "toolResult"):
            # The newer generation names each row's run, and lets a person speak in the middle.
            if owner := dig(row, "__openclaw", "runId"):
                turn.is_last = owner in turn.ids
            if turn.is_last:
                turn.rows.append(row)
    return turn


def tokens_in(usage: object) -> int | None:
    """Add up the parts: the older generation's `total` is that of the last call alone."""
    parts = (dig(usage, key) for key in ("input", "output", "cacheRead", "cacheWrite"))
    return sum(part for part in parts if isinstance(part, int)) or None


def _text(row: dict[str, Any]) -> str:
    content = row.get("content")
    if not isinstance(content, str):
        content = "\n".join(str(block.get("text", "")) for block in _blocks(row, "text"))
    return _MARKUP.sub("", content).strip()


def _blocks(row: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    content = row.get("content")
    return [b for b in content if dig(b, "type") == kind] if isinstance(content, list) else []
