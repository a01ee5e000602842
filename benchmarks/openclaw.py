"""From `add` to the model's request, through real gateways. It needs `make test-openclaw` first."""

import statistics
import time

from benchmarks.daemon import daemon_in
from benchmarks.home import AGENT_TODO, throw_away_home
from tests.real_openclaw.gateway import NEW, OLD, Gateway
from tests.real_openclaw.model import Model
from tests.support.home import wait_for, write

ROUNDS = 15


def measure() -> None:
    for version in (NEW, OLD):
        first, *rest = _rounds(version)
        total, ours = (statistics.median(column) for column in zip(*rest, strict=True))
        print(
            f"  {version}: median {total:.2f} s, of which ours {ours * 1000:.0f} ms; "
            f"the gateway's first turn {first[0]:.2f} s"
        )


def _rounds(version: str) -> list[tuple[float, float]]:
    """Our share runs from the start of `add` to the start of the `openclaw` process."""
    with throw_away_home(0) as home, Model() as model:
        gateway = Gateway(version, home.path, model)
        home.environment = gateway.environment
        stamp = home.path / "launched"
        shim = write(home.path / "shim", f'#!/bin/sh\necho > "{stamp}"\nexec openclaw "$@"\n')
        shim.chmod(0o755)
        write(home.path / ".config/agent-todo/config.yaml", f"openclaw: {{command: '{shim}'}}")
        (workspace := home.path / "ops").mkdir()
        times = []
        try:
            gateway.start()
            with daemon_in(home):
                for _ in range(ROUNDS + 1):
                    model.requests.clear()
                    began = time.time()
                    home.run([AGENT_TODO, "add", "Say hello"], workspace)
                    wait_for(lambda: any(r[2] == "HEARTBEAT_OK" for r in model.requests), 120)
                    times.append((model.wakes[0] - began, stamp.stat().st_mtime - began))
                    time.sleep(2)
        finally:
            gateway.kill()
        return times
