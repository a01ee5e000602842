"""A hand-off as a NATS message, and the checks on one that arrives."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agent_todo_daemon.core.answers import Answer
from agent_todo_daemon.core.details import LONGEST_TEXT
from agent_todo_daemon.core.handoff import is_host_name
from agent_todo_daemon.core.queue import HISTORY_KEPT
from agent_todo_daemon.core.task import STATUSES, Task
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import Phrase, shortened
from agent_todo_daemon.paths import MIB
from agent_todo_daemon.workspace.encoding import Malformed, decode_task, parse_json, to_bytes

PREFIX = "agent-todo"
OFFER, REPORT = "offer", "report"
LARGEST = MIB
_VERSION = 1
_LONGEST_NAME = 200
# A shorter id would be taken for the start of another task's.
_WHOLE_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(frozen=True)
class Message:
    """An offer or a report, on its way between two machines.

    `sender` and `receiver` are agent@host. The hosts and the kind travel in the subject, where the
    broker's permissions can check them.

    An offer `was_taken` if the receiver has answered it before, and may bring `answers` to its
    question. A report `is_gone` if the receiver has lost the task. Earlier releases ignore all
    three, so the version stays 1.
    """

    kind: str
    sender: str
    receiver: str
    task: Task
    was_taken: bool = False
    answers: Sequence[Answer] = ()
    is_gone: bool = False

    def subject(self) -> str:
        if not is_host_name(host := host_of(self.receiver)):
            raise Refused("'{value}' cannot name a machine.", value=shortened(host))
        return f"{PREFIX}.{host}.{host_of(self.sender)}.{self.kind}"

    def encode(self, limit: int) -> bytes:
        """Texts are cut only if the message would not fit otherwise, and notes are cut first."""
        fields = dict(self.task.stored)
        answers = [
            {"text": answer.text, "by_person": answer.is_by_person, "frees": answer.frees}
            for answer in self.answers
        ]
        more = {"taken": self.was_taken, "answers": answers, "gone": self.is_gone}
        for longest_note, longest in ((LONGEST_TEXT,) * 2, (500, LONGEST_TEXT), (500, 10_000)):
            task = _cut(fields, longest) | {"history": _cut(self.task.history, longest_note)}
            envelope = {"from": agent_of(self.sender), "to": agent_of(self.receiver), "task": task}
            envelope |= {key: _cut(value, longest) for key, value in more.items() if value}
            data = to_bytes(json.dumps({"version": _VERSION} | envelope, ensure_ascii=False))
            if len(data) <= min(limit, LARGEST):
                return data
        raise Refused(
            "Task {id} is too large for the broker.",
            "Raise max_payload there to 1MB, or cancel the task.",
            id=self.task.short_id,
        )

    @classmethod
    def decode(cls, subject: str, data: bytes) -> Message:
        """Raise `Malformed` for anything that is not a message."""
        if len(data) > LARGEST:
            raise Malformed(Phrase("it is larger than 1 MiB"))
        match subject.split("."), parse_json(data):
            case (
                [_, to_host, from_host, kind],
                {
                    "version": version,
                    "from": str(sender),
                    "to": str(receiver),
                    "task": fields,
                    **more,
                },
            ) if version == _VERSION and kind in (OFFER, REPORT) and is_host_name(from_host):
                task = decode_task(fields)
                are_names = all(0 < len(name) <= _LONGEST_NAME for name in (sender, receiver))
                is_task = _WHOLE_ID.fullmatch(task.id) and task.status in STATUSES
                if are_names and is_task and (task.title.strip() or kind == REPORT):
                    return cls(
                        kind,
                        f"{sender}@{from_host}",
                        f"{receiver}@{to_host}",
                        task,
                        was_taken=kind == OFFER and more.get("taken") is True,
                        answers=_answers_in(more.get("answers")),
                        is_gone=more.get("gone") is True,
                    )
        raise Malformed(Phrase("it is not a hand-off that this version knows"))


def agent_of(address: str) -> str:
    return address.rpartition("@")[0]


def host_of(address: str) -> str:
    return address.rpartition("@")[2]


def _answers_in(entries: object) -> list[Answer]:
    answers = []
    for entry in entries[:HISTORY_KEPT] if isinstance(entries, list) else ():
        match entry:
            case {"text": str(text), "by_person": bool(is_by_person), "frees": bool(frees)}:
                answers.append(Answer(shortened(text, LONGEST_TEXT), is_by_person, frees))
    return answers


def _cut(value: Any, longest: int) -> Any:
    if isinstance(value, dict):
        return {key: _cut(item, longest) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_cut(item, longest) for item in value]
    return shortened(value, longest) if isinstance(value, str) else value
