import pytest

from agent_todo_daemon.runtimes.openclaw import run


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    """The stand-in gateway knows of a request as soon as it has it."""
    monkeypatch.setattr(run, "ARRIVAL_LIMIT", 0.1)
    monkeypatch.setattr(run, "FIRST_WAIT", 1)
