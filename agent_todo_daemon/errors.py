"""Every error that a user can meet. Each knows its cause, its remedy and its exit status."""

from __future__ import annotations

import errno

from agent_todo_daemon.language import Phrase


class AgentTodoError(Exception):
    """The root error. `cause` and `remedy` are templates that share the keyword values."""

    exit_status = 1

    def __init__(self, cause: str, remedy: str = "", /, **values: object) -> None:
        super().__init__(cause)
        self.cause = Phrase(cause, **values)
        self.remedy = Phrase(remedy, **values)

    @property
    def phrase(self) -> Phrase:
        """The cause and the remedy, for use inside other prose."""
        return Phrase("{cause} {remedy}", cause=self.cause, remedy=self.remedy)

    def render(self, language: str) -> str:
        return f"{self.cause.render(language)} {self.remedy.render(language)}".rstrip()

    def __str__(self) -> str:
        return self.render("en")


class WrongUsage(AgentTodoError):
    """The command line makes no sense."""

    exit_status = 2


class Refused(AgentTodoError):
    """The request breaks a rule, or a value in it is not usable."""


class NotFound(Refused):
    """No task or agent has that name."""


class BadFile(AgentTodoError):
    """A file that people write cannot be understood."""


class DamagedQueue(BadFile):
    """`tasks.json` cannot be understood. It is never overwritten or read as empty."""


class StorageError(AgentTodoError):
    """A file could not be read or written."""


class Busy(StorageError):
    """Another process holds the lock."""


def storage_error(path: str, error: OSError) -> StorageError:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        remedy = Phrase("Free some space on that disk, then try again.")
    elif error.errno in (errno.EACCES, errno.EPERM, errno.EROFS):
        remedy = Phrase("Give this user the right to read and write there, then try again.")
    else:
        remedy = Phrase("Check what is at that path, then try again.")
    return StorageError(
        "Cannot use {path}: {detail}.", "{remedy}", path=path, detail=error.strerror, remedy=remedy
    )
