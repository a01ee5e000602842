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


class MarkedText:
    """Bytes that may hold our block. `name` is for messages."""

    def __init__(self, data: bytes, name: str) -> None:
        self._data = data
        self._name = name
        self._spans = self._find_blocks()

    @property
    def blocks(self) -> list[str]:
        """The text of each marked block, with plain line ends."""
        found = (self._data[begin:end] for begin, end in self._spans)
        return [b"\n".join(block.splitlines()).decode(errors="replace") for block in found]

    def with_block(self, block: str) -> bytes:
        """Make this the only block: in place of the first, or else at the end."""
        newline = self._newline()
        encoded = block.encode(errors="surrogateescape").replace(b"\n", newline)
        if self._spans:
            return encoded.join(self._users_text())
        # One line end is added either way, so that `without_block` gives back the same bytes.
        return self._data + (encoded + newline if _ends_a_line(self._data) else newline + encoded)

    def without_block(self) -> bytes:
        if not self._spans:
            return self._data
        before, after = self._users_text()
        if not after:
            return before.removesuffix(self._newline())
        return before + (after.removeprefix(self._newline()) if _ends_a_line(before) else after)

    def _users_text(self) -> tuple[bytes, bytes]:
        """Return the user's text before and after the first block."""
        ends = [end for _, end in self._spans]
        begins = [begin for begin, _ in self._spans[1:]] + [len(self._data)]
        after = b"".join(self._data[end:begin] for end, begin in zip(ends, begins, strict=True))
        return self._data[: self._spans[0][0]], after

    def _newline(self) -> bytes:
        first = re.search(rb"\r\n|\r|\n", self._data)
        return first[0] if first else b"\n"

    def _find_blocks(self) -> list[tuple[int, int]]:
        if b"\0" in self._data or self._data.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise BadFile(
                "{path} is UTF-16 or not text, so nothing was written to it.",
                "Save it as UTF-8.",
                path=self._name,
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
            path=self._name,
            line=self._data.count(b"\n", 0, marker.start()) + 1,
            missing=missing,
        )


class HeartbeatFile(MarkedText):
    """The file as it was when read."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._original = files.read(HEARTBEAT, _LARGEST)
        self.exists = self._original is not None
        super().__init__(self._original or b"", files.path(HEARTBEAT))

    def write(self, data: bytes) -> None:
        # A new file holds nothing of the user's, so a crash may lose it.
        with self._files.replacing(HEARTBEAT, data, durable=self.exists, mode=0o666):
            # Editors take no lock, so look again at the last moment.
            if not self._files.holds(HEARTBEAT, self._original):
                raise Busy("{path} was being saved by someone else.", "Try again.", path=self._name)


def _ends_a_line(data: bytes) -> bool:
    return data.removeprefix(b"\xef\xbb\xbf")[-1:] in (b"", b"\n", b"\r")
