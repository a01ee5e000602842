import errno
import fcntl
import os

import pytest

from agent_todo_daemon.flush import flush


def as_on_macos(monkeypatch, failure=None):
    calls = []

    def control(*arguments):
        calls.append(arguments)
        if failure:
            raise OSError(failure, os.strerror(failure))

    monkeypatch.setattr(fcntl, "F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr(fcntl, "fcntl", control)
    monkeypatch.setattr(os, "fsync", calls.append)
    return calls


def test_it_takes_a_folder_and_reports_a_failure(tmp_path):
    descriptor = os.open(tmp_path, os.O_RDONLY)
    flush(descriptor)
    os.close(descriptor)
    with pytest.raises(OSError, match="Bad file descriptor"):
        flush(descriptor)


@pytest.mark.parametrize(("failure", "wanted"), [(None, [(7, 51)]), (errno.ENOTSUP, [(7, 51), 7])])
def test_macos_empties_the_drives_cache_where_it_can(monkeypatch, failure, wanted):
    calls = as_on_macos(monkeypatch, failure)
    flush(7)
    assert calls == wanted


def test_a_failing_drive_is_not_hidden_by_the_weaker_call(monkeypatch):
    as_on_macos(monkeypatch, errno.EIO)
    with pytest.raises(OSError, match="Input/output"):
        flush(7)
