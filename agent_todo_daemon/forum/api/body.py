"""A request's JSON body, read as leniently as 1.0.4 reads it."""

from __future__ import annotations

import json
from typing import Any

from agent_todo_daemon.forum.rules import Rejection, fits_an_id, storable


class Body:
    """A request's JSON body.

    `request_name` is the one that 1.0.4 puts into its text for a missing field.
    """

    def __init__(self, data: bytes, request_name: str = "", required: tuple[str, ...] = ()) -> None:
        self._fields = {key.lower(): value for key, value in _parse(data).items()}
        missing = [field.title() for field in required if self._fields.get(field) in (None, "")]
        if missing:
            lines = (
                f"Key: '{request_name}.{field}' Error:Field validation for '{field}' "
                "failed on the 'required' tag"
                for field in missing
            )
            raise Rejection(400, "\n".join(lines))

    def text(self, field: str) -> str:
        return _text(self._fields.get(field), field)

    def texts(self, field: str) -> list[str]:
        return [_text(item, field) for item in self._items(field)]

    def id(self, field: str) -> int:
        """Return 0, which nothing has as its id, if the field is absent."""
        return _id(self._fields.get(field), field)

    def flag(self, field: str, default: bool) -> bool:
        value = self._fields.get(field)
        if not isinstance(value, bool | None):
            raise _wrong_type(field, "true or false")
        return default if value is None else value

    def ids(self, field: str) -> list[int]:
        return [_id(item, field) for item in self._items(field)]

    def _items(self, field: str) -> list[object]:
        value = self._fields.get(field)
        if not isinstance(value, list | None):
            raise _wrong_type(field, "an array")
        return value or []


def _parse(data: bytes) -> dict[str, Any]:
    try:
        text = data.decode().strip()
        document, _ = json.JSONDecoder().raw_decode(text)
    except UnicodeDecodeError:
        raise Rejection(400, "invalid character: the body is not UTF-8") from None
    except json.JSONDecodeError as error:
        if error.pos >= len(text) or error.msg.startswith("Unterminated"):
            raise Rejection(400, "unexpected EOF" if text else "EOF") from None
        raise Rejection(400, f"invalid character {text[error.pos]!r} at {error.pos}") from None
    except (RecursionError, ValueError):
        raise Rejection(400, "json: cannot unmarshal a value that is so deep or so long") from None
    if not isinstance(document, dict | None):
        raise _wrong_type("the body", "an object")
    return document or {}


def _text(value: object, field: str) -> str:
    if not isinstance(value, str | None):
        raise _wrong_type(field, "a string")
    return storable(value or "", field)


def _id(value: object, field: str) -> int:
    if value is None:
        return 0
    if type(value) is not int or not fits_an_id(value):
        raise _wrong_type(field, "a 64-bit integer")
    return value


def _wrong_type(field: str, wanted: str) -> Rejection:
    return Rejection(400, f"json: cannot unmarshal {field}: expected {wanted}")
