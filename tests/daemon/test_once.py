"""`--once` ends, however the work that it waits for ends."""

import shutil
import sys

import pytest

from tests.support.gateway import StandInGateway
from tests.support.home import run

START = "from agent_todo_daemon.cli.daemon import main; raise SystemExit(main())"
ENDS_UNANNOUNCED = """
from agent_todo_daemon.daemon.sessions import SessionCleaner
from unittest import mock
forget = SessionCleaner._forget
def forget_quietly(cleaner, *news):
    with mock.patch.object(cleaner._context.background, "ask_for_pass"):
        forget(cleaner, *news)
SessionCleaner._forget = forget_quietly
"""
FAILS_ODDLY = """
from agent_todo_daemon.openclaw.gateway.client import Gateway
from agent_todo_daemon.errors import StorageError
async def fail(*_):
    raise StorageError("The disk is full.")
Gateway.request_as_admin = fail
"""


@pytest.mark.parametrize("mishap", [ENDS_UNANNOUNCED, FAILS_ODDLY], ids=["unannounced", "failed"])
def test_it_ends_when_all_that_it_may_do_is_to_delete_a_session(home, mishap):
    with StandInGateway(home) as gateway:
        (ws,) = gateway.agents("main")
        home.settings("defaults: {max_tokens_per_day: 1}")
        ws.add()
        run("agent-todo-daemon", "--once")
        assert gateway.sessions
        shutil.rmtree(ws.data)  # The session's task is gone, so the session is due for deletion.
        task = ws.add()
        run(sys.executable, "-c", mishap + START, "--once", timeout=60)
        assert ws.status_of(task) == "pending"
