"""`local.json`: the name that an agent gives itself."""

from __future__ import annotations

import os

from agent_todo_daemon.errors import BadFile
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.paths import MIB
from agent_todo_daemon.workspace.encoding import Malformed, parse_json
from agent_todo_daemon.workspace.files import DATA_FOLDER, Files

LOCAL_JSON = f"{DATA_FOLDER}/local.json"
_LONGEST_NAME = 200


def read_identity(files: Files) -> tuple[str, str]:
    """Return the agent id and the label. Either is empty if the file does not give it."""
    # Few agents have the file, and this is the quickest way to learn so.
    data = files.read(LOCAL_JSON, MIB) if os.path.lexists(files.path(LOCAL_JSON)) else None
    if data is None:
        return "", ""
    try:
        document = parse_json(data)
        if not isinstance(document, dict):
            raise Malformed(Phrase("it is not an object"))
        fields = {key.strip().lower(): value for key, value in document.items()}
        return _name(fields, "agent_id"), _name(fields, "label")
    except Malformed as error:
        raise BadFile(
            "{path} cannot be read: {problem}.",
            "Write it as {example}, or delete it.",
            path=files.path(LOCAL_JSON),
            problem=error.problem,
            example='{"agent_id": "coder", "label": "Coder"}',
        ) from None


def _name(fields: dict[str, object], key: str) -> str:
    value = fields.get(key) or ""
    if not isinstance(value, str | int) or len(str(value)) > _LONGEST_NAME:
        raise Malformed(Phrase('"{field}" is not a short text', field=key))
    return str(value).strip()
