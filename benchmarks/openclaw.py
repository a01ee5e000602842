"""What a run adds to OpenClaw's own time, on real gateways. It needs `make test-openclaw` first.

The bare client has an open connection to the same gateway, and sends the same brief to a new
session. It takes turns with the daemon.
"""

import json
import os
import statistics
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import pairwise
from typing import Any
from unittest import mock

from agent_todo_daemon import async_thread
from agent_todo_daemon.openclaw.gateway.client import Gateway as Client
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
from benchmarks.daemon import FIRST_SWEEP_SECONDS, daemon_in, idle
from benchmarks.home import AGENT_TODO, Home, task, throw_away_home, write_queue
from tests.real_openclaw.gateway import NEW, OLD, PATIENCE, Gateway
from tests.real_openclaw.model import Model
from tests.support.home import Workspace, wait_for, write
from tests.support.runs import loaded_config

FLEET = 1000
ROUNDS = 15
IN_A_ROW = 6
_WARMING_ROUNDS = 2
_REST = 2  # The gateway goes on working for a while after a turn.


def measure() -> None:
    for version in (NEW, OLD):
        with real_gateway(version) as (home, gateway, client), daemon_in(home):
            gateway.model.script("Hello.\nTASK_DONE")
            ops = Workspace(home.path / "ops")
            print(f"  OpenClaw {version}", flush=True)
            _first_request(home, ops, gateway.model, client)
            _next_request(home, ops, gateway.model, client)


def idle_fleet() -> None:
    """One agent is OpenClaw's, which keeps the daemon connected. The settings add the others."""
    with real_gateway(NEW) as (home, gateway, _):
        places = [home.path / f"agent-{number}" for number in range(FLEET - 1)]
        for place in places:
            (place / ".agent-todo").mkdir(parents=True)
            write_queue(place, [task("done") for _ in range(100)])
        agents = {place.name: {"workspace": str(place)} for place in places}
        write(home.path / ".config/agent-todo/config.yaml", json.dumps({"agents": agents}))
        with daemon_in(home, settle=2 * FIRST_SWEEP_SECONDS) as process:
            cost = idle([*places, home.path / "ops"], process)
            assert any(c.raddr and c.raddr.port == gateway.port for c in process.net_connections())
        print(f"  {FLEET:,} workspaces: {cost}, {len(gateway.model.requests)} model calls")


@contextmanager
def real_gateway(
    version: str, agents: dict[str, Any] | None = None
) -> Iterator[tuple[Home, Gateway, Client]]:
    with throw_away_home(0) as home, Model() as model:
        gateway = Gateway(version, home.path, model, agents)
        home.environment = gateway.environment
        for name in ("ops", *(agents or ())):
            (home.path / name).mkdir()
        with mock.patch.dict(os.environ, gateway.environment, clear=True):
            runtime = OpenClawRuntime(loaded_config(), lambda: None)
            try:
                gateway.start()
                runtime.check()
                yield home, gateway, runtime.gateway
            finally:
                runtime.close()
                gateway.kill()


def bare_turn(client: Client, agent: str, message: str) -> Future[Any]:
    """The future has the gateway's final answer."""

    async def turn() -> Any:
        key = str(uuid.uuid4())
        params = {"agentId": agent, "sessionKey": f"agent:{agent}:bare:{key}", "message": message}
        connection = await client.connection()
        _, final = await connection.begin("agent", params | {"idempotencyKey": key}, PATIENCE)
        return await final

    return async_thread.submit(turn())


def _first_request(home: Home, ops: Workspace, model: Model, client: Client) -> None:
    ours, bare, calls = [], [], []
    for _ in range(_WARMING_ROUNDS + ROUNDS):
        began = _after_a_rest(model)
        home.run([AGENT_TODO, "add", "Say hello"], ops.path)
        _wait_until_done(ops)
        asked, _, brief = model.requests[0]
        ours.append(asked - began)
        count = len(model.requests)

        began = _after_a_rest(model)
        bare_turn(client, "ops", brief).result(PATIENCE)
        bare.append(model.requests[0][0] - began)
        calls.append(count)
    print(f"    model calls for a task that needs no tool: {statistics.mean(calls):g}")
    _compare("from `add` to the model's request", ours[-ROUNDS:], bare[-ROUNDS:])


def _next_request(home: Home, ops: Workspace, model: Model, client: Client) -> None:
    """The model answers at once, so the time between requests runs from one's end to the next."""
    ours, bare = [], []
    for _ in range(ROUNDS // (IN_A_ROW - 1)):
        home.run([AGENT_TODO, "pause"], ops.path)
        for _ in range(IN_A_ROW):
            home.run([AGENT_TODO, "add", "Say hello"], ops.path)
        _after_a_rest(model)
        home.run([AGENT_TODO, "resume"], ops.path)
        _wait_until_done(ops)
        ours += _gaps(model)
        brief = model.requests[0][2]

        _after_a_rest(model)
        for _ in range(IN_A_ROW):
            bare_turn(client, "ops", brief).result(PATIENCE)
        bare += _gaps(model)
    _compare("from one task's last answer to the next one's request", ours, bare)


def _gaps(model: Model) -> list[float]:
    return [later[0] - earlier[0] for earlier, later in pairwise(model.requests)]


def _after_a_rest(model: Model) -> float:
    time.sleep(_REST)
    model.requests.clear()
    return time.time()


def _wait_until_done(ops: Workspace) -> None:
    wait_for(lambda: time.sleep(0.1) or all(t["status"] == "done" for t in ops.stored), PATIENCE)


def _compare(what: str, ours: list[float], bare: list[float]) -> None:
    mine, theirs = (1000 * statistics.median(times) for times in (ours, bare))
    print(
        f"    {what}: median {mine:.0f} ms, a bare client {theirs:.0f} ms, "
        f"so {mine - theirs:+.0f} ms",
        flush=True,
    )
