"""Typed access to a stored JSON object. The object stays the truth, so unknown keys survive."""

from __future__ import annotations

from datetime import datetime

TYPE_CHECKING = False  # Importing `typing` would slow every command down.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, ClassVar, Generic, TypeVar

    Value = TypeVar("Value")
else:
    Value = None

    class Generic:
        """Stands in for `typing.Generic`, which only the type checker needs."""

        def __class_getitem__(cls, _):
            return cls


class Record:
    """A stored object behind `Field`s. `on_change` is called whenever one gets a new value."""

    __slots__ = ("_stored", "on_change")
    FIELDS: ClassVar[dict[str, Field[Any]]] = {}

    def __init_subclass__(cls) -> None:
        own = {name: field for name, field in vars(cls).items() if isinstance(field, Field)}
        cls.FIELDS = cls.FIELDS | own

    def __init__(
        self, stored: dict[str, Any], on_change: Callable[[], None] = lambda: None
    ) -> None:
        self._stored = stored
        self.on_change = on_change

    @property
    def stored(self) -> Mapping[str, Any]:
        """The object as it is saved."""
        return self._stored

    def text_of(self, name: str) -> str:
        """Return a time as it is stored. agent-todo 1.2.1 kept any text as a deadline."""
        return str(self.FIELDS[name].read(self))

    def take(self, other: Record, *names: str) -> None:
        """Copy these fields from another record, exactly as they are stored."""
        for name in names:
            field = self.FIELDS[name]
            field.write(self, field.read(other))

    def reset(self, *names: str) -> None:
        """Return these fields to their defaults."""
        for name in names:
            self.FIELDS[name].write(self, self.FIELDS[name].default)


class Field(Generic[Value]):
    """One value of a record. A missing value, or one of the wrong type, reads as the default.

    `at` is "object.key" for a value inside a nested object. `travels` names the copies of a task
    that get the value. A default is stored only if `always` is set.
    """

    kind: type = str
    default: Any = ""

    def __init__(
        self, default: Any = None, *, at: str = "", travels: str = "", always: bool = False
    ) -> None:
        self.default = self.default if default is None else default
        self.within, _, self.key = at.rpartition(".")
        self.travels = travels.split()
        self.always = always

    def __set_name__(self, _: type, name: str) -> None:
        self.key = self.key or name

    def read(self, record: Record, _: type | None = None) -> Any:
        """Return the JSON value."""
        holder: Any = record._stored
        if self.within and type(holder := holder.get(self.within)) is not dict:
            return self.default
        value = holder.get(self.key)
        return value if type(value) is self.kind else self.default

    def write(self, record: Record, value: Any) -> None:
        """Store a JSON value."""
        if value == self.read(record) or (not value and not self.read(record)):
            return
        holder = record._stored
        if self.within:
            # A copy, since the object may be shared with a copy of the record.
            nested = holder.get(self.within)
            holder = record._stored[self.within] = dict(nested) if type(nested) is dict else {}
        if self.always or not (value == self.default or (not value and not self.default)):
            holder[self.key] = self.kind(value)
        else:
            holder.pop(self.key, None)
            if self.within and not holder:
                del record._stored[self.within]
        record.on_change()

    if TYPE_CHECKING:

        def __get__(self, record: Record, _: type | None = None) -> Value: ...

        def __set__(self, record: Record, value: Value) -> None: ...

    else:  # Every task is read many times in a pass, and this saves a call each time.
        __get__, __set__ = read, write


class Text(Field[str]):
    """A string."""


class Count(Field[int]):
    """A whole number."""

    kind, default = int, 0


class Flag(Field[bool]):
    """A yes or a no."""

    kind, default = bool, False


class Texts(Field["Sequence[str]"]):
    """A list of strings. Assign a new list to change it."""

    kind, default = list, ()

    def __get__(self, record: Record, _: type | None = None) -> Sequence[str]:
        items: Sequence[str] = self.read(record)
        # The top level is checked when a queue is loaded.
        return [item for item in items if type(item) is str] if self.within and items else items


class Objects(Field["Sequence[dict[str, Any]]"]):
    """A list of JSON objects. Assign a new list to change it."""

    kind, default = list, ()


class Time(Field["datetime | None"]):
    """A moment, stored in whole seconds."""

    precision = "seconds"

    def __get__(self, record: Record, _: type | None = None) -> datetime | None:
        return read_time(text) if (text := self.read(record)) else None

    def __set__(self, record: Record, value: datetime | None) -> None:
        self.write(record, value.isoformat(timespec=self.precision) if value else "")


class ExactTime(Time):
    """A moment that a short lease is counted from, or that tells two events apart."""

    precision = "milliseconds"


def read_time(text: str) -> datetime | None:
    """Read an ISO 8601 time. One with no zone is in the system's."""
    try:
        moment = datetime.fromisoformat(text)
        return moment if moment.tzinfo else moment.astimezone()
    except (ValueError, OverflowError):
        return None
