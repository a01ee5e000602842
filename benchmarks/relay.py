"""Hand-offs through a broker on loopback, between daemons that each have a HOME."""

import json
import random
import subprocess
import time
from contextlib import ExitStack

from benchmarks.daemon import daemon_in, resident, wait_for_brief
from benchmarks.home import AGENT_TODO, Home, spread, throw_away_home, wait_until
from tests.support.relay import NATS, Broker

HAND_OFFS = 200
IDLE_SECONDS = 60


def measure() -> None:
    if not NATS:
        print("  nats-server is not installed")
        return
    for hosts, agents in (2, 50), (20, 50):
        with ExitStack() as stack:
            homes = [stack.enter_context(throw_away_home(agents)) for _ in range(hosts)]
            broker = stack.enter_context(Broker(homes[0].path / "broker"))
            daemons = []
            for number, home in enumerate(homes):
                settings = home.path / ".config/agent-todo/config.yaml"
                settings.parent.mkdir(parents=True)
                settings.write_text(
                    json.dumps({"relay": {"url": broker.url, "host": f"h{number}"}})
                )
                daemons.append(stack.enter_context(daemon_in(home, settle=0)))
                wait_until(lambda log=home.path / "log": "relay: connected" in log.read_text())
            time.sleep(12)
            before = sum(sum(daemon.cpu_times()[:2]) for daemon in daemons)
            time.sleep(IDLE_SECONDS)
            cpu = sum(sum(daemon.cpu_times()[:2]) for daemon in daemons) - before
            from_disk, from_start = zip(*_hand_offs(homes), strict=True)
            print(f"  {hosts} daemons with {agents} agents each")
            share = cpu / hosts / IDLE_SECONDS
            print(f"    idle, each: {share:.2%} of a core, {resident(daemons[0]):.0f} MiB")
            print(f"    from the record on disk to the remote brief: {spread(list(from_disk))}")
            print(f"    from starting `dispatch`: {spread(list(from_start))}")


def _hand_offs(homes: list[Home]) -> list[tuple[float, float]]:
    chooser = random.Random(1)
    times = []
    for number in range(HAND_OFFS):
        sender, receiver = chooser.sample(homes, 2)
        source, target = chooser.choice(sender.workspaces), chooser.choice(receiver.workspaces)
        address, title = f"{target.name}@h{homes.index(receiver)}", f"Hand-off {number}."
        command = [AGENT_TODO, "dispatch", title, "--to-agent", address, "--no-follow-up", "--json"]
        queue = source / ".agent-todo/tasks.json"
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=source, env=sender.environment, stdout=subprocess.PIPE
        ) as run:
            wait_until(lambda q=queue, t=title: q.exists() and t in q.read_text())
            stored = time.perf_counter()
            wait_for_brief(target, title)
            times.append(tuple((time.perf_counter() - since) * 1000 for since in (stored, started)))
            task_id = json.load(run.stdout)["id"]
        receiver.run([AGENT_TODO, "done", task_id], target)
        wait_until(lambda q=queue: '"blocked"' not in q.read_text())
    return times
