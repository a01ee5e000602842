"""Our block in the user's `HEARTBEAT.md`. Every byte outside the markers is kept."""

from __future__ import annotations

import re

from agent_todo_daemon.errors import BadFile, Busy
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import MIB
from agent_todo_daemon.workspace.files import Files

HEARTBEAT = "HEARTBEAT.md"
BEGIN = "<!-- agent-todo:begin -->"
END = "<!-- agent-todo:end -->"

_LARGEST = 4 * MIB
# A marker between backticks is the user writing about the block.
_MARKER = re.compile(rb"(?<!`)<!--[ \t]{0,9}agent-todo:(begin|end)[ \t]{0,9}-->", re.IGNORECASE)


def render_block(inbox_path: str, claim_command: str, language: str) -> str:
    """Return the block. It never names a task, since OpenClaw keeps a copy for a conversation."""
    lines = [
        Phrase("### Task queue (agent-todo)"),
        Phrase(
            "- Read `{inbox}`. If it begins with EXECUTE_NOW, do that task now.", inbox=inbox_path
        ),
        Phrase("- Otherwise run `{command}`.", command=claim_command),
        Phrase("- If that prints EXECUTE_NOW, do that task now. HEARTBEAT_OK means there is none."),
    ]
    return "\n".join([BEGIN, *(line.render(language) for line in lines), END])


class HeartbeatFile:
    """The file as it was when read."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._original = files.read(HEARTBEAT, _LARGEST)
        self._data = self._original or b""
        self._spans = self._find_blocks()

    @property
    def blocks(self) -> list[str]:
        """The text of each marked block, with plain line ends."""
        found = (self._data[begin:end] for begin, end in self._spans)
        return [b"\n".join(block.splitlines()).decode(errors="replace") for block in found]

    def put(self, block: str) -> None:
        """Make this the only block: in place of the first, or else at the end."""
        newline = self._newline()
        encoded = block.encode(errors="surrogateescape").replace(b"\n", newline)
        if self._spans:
            self._write(encoded.join(self._users_text()))
        else:
            last_line = self._data.removeprefix(b"\xef\xbb\xbf")[-1:]
            gap = b"" if last_line in (b"", b"\n", b"\r") else newline
            self._write(self._data + gap + encoded + newline)

    def _users_text(self) -> tuple[bytes, bytes]:
        """Return the user's text before and after the first block."""
        ends = [end for _, end in self._spans]
        begins = [begin for begin, _ in self._spans[1:]] + [len(self._data)]
        after = b"".join(self._data[end:begin] for end, begin in zip(ends, begins, strict=True))
        return self._data[: self._spans[0][0]], after

    def _newline(self) -> bytes:
        first = re.search(rb"\r\n|\r|\n", self._data)
        return first[0] if first else b"\n"

    def _write(self, data: bytes) -> None:
        with self._files.replacing(HEARTBEAT, data):
            # Editors take no lock, so look again at the last moment.
            if not self._files.holds(HEARTBEAT, self._original):
                raise Busy(
                    "{path} was being saved by someone else.",
                    "Try again.",
                    path=self._files.path(HEARTBEAT),
                )

    def _find_blocks(self) -> list[tuple[int, int]]:
        if b"\0" in self._data or self._data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise BadFile(
                "{path} is UTF-16 or not text, so nothing was written to it.",
                "Save it as UTF-8.",
                path=self._files.path(HEARTBEAT),
            )
        spans = []
        markers = _MARKER.finditer(self._data)
        for first in markers:
            if first[1].lower() != b"begin":
                raise self._unpaired(first, missing=BEGIN)
            second = next(markers, None)
            if second is None or second[1].lower() != b"end":
                raise self._unpaired(first, missing=END)
            spans.append((first.start(), second.end()))
        return spans

    def _unpaired(self, marker: re.Match[bytes], missing: str) -> BadFile:
        return BadFile(
            "{path}, line {line}: this marker has no {missing}, so nothing was written.",
            "Put the missing marker back, or delete this one.",
            path=self._files.path(HEARTBEAT),
            line=self._data.count(b"\n", 0, marker.start()) + 1,
            missing=missing,
        )
