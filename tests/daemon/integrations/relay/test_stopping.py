"""The link is stopped at an awkward moment."""

import json
import signal
import sys

from tests.support.home import wait_for

# Source text to run before the daemon starts, to hold a send at the moment under test.
HOLD = """
import asyncio, sys
from agent_todo_daemon.daemon.integrations.relay.broker import BrokerConnection
def announce_hold():
    print("holding a send", file=sys.stderr, flush=True)
"""
UNANSWERED = """
async def publish(self, letter):
    announce_hold()
    await asyncio.Event().wait()
BrokerConnection.publish = publish
"""
TOO_LATE = """
send = BrokerConnection.send
def send_once_stopped(self, letters):
    BrokerConnection.send = send
    announce_hold()
    self._stopped.result()
    return send(self, letters)
BrokerConnection.send = send_once_stopped
"""
# A wake that keeps a stopping daemon waiting, with its link stopped.
OUTLASTS_SIGTERM = """
import pathlib, signal, time
signal.signal(signal.SIGTERM, lambda *_: pathlib.Path("told").touch())
pathlib.Path("woken").touch()
time.sleep(30)
"""


def test_a_send_cut_short_by_a_stop_is_no_fault_and_is_made_again(desk, server):
    daemon = desk.start(HOLD, UNANSWERED)
    task = desk["coder"].dispatch("reviewer@server")
    daemon.wait_for_log("holding a send")
    assert daemon.stop() == 0
    assert "WARNING" not in daemon.log
    desk.start()
    server.start()
    wait_for(lambda: task in server["reviewer"].inbox)


def test_a_send_that_misses_the_old_link_goes_through_the_new_one(desk, server, broker):
    daemon = desk.start(HOLD, TOO_LATE)
    server.start()
    task = desk["coder"].dispatch("reviewer@server")
    daemon.wait_for_log("holding a send")
    same_broker = broker.url.replace("127.0.0.1", "localhost")
    desk.settings(json.dumps({"relay": {"url": same_broker, "host": "desk"}}))
    daemon.process.send_signal(signal.SIGHUP)
    wait_for(lambda: task in server["reviewer"].inbox)
    assert "WARNING" not in daemon.log


def test_a_reload_asked_of_a_daemon_that_is_stopping_is_ignored(desk, broker):
    wake = [sys.executable, "-c", OUTLASTS_SIGTERM]
    relay = {"url": broker.url, "host": "desk"}
    desk.settings(json.dumps({"relay": relay, "defaults": {"wake": wake}}))
    daemon = desk.start()
    desk["coder"].add()
    wait_for((desk["coder"].path / "woken").exists)
    daemon.process.terminate()
    wait_for((desk["coder"].path / "told").exists)
    desk.settings(json.dumps({"relay": relay | {"host": "laptop"}}))
    daemon.process.send_signal(signal.SIGHUP)
    assert daemon.process.wait(timeout=30) == 0, daemon.log
    assert "connected as laptop" not in daemon.log
