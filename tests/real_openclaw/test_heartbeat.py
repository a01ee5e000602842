"""Heartbeats and skills on real gateways."""

import re
import time

import pytest

from tests.real_openclaw.gateway import NEW, OLD, PATIENCE, Gateway
from tests.real_openclaw.model import Model
from tests.support.home import todo, wait_for
from tests.support.script import Exec, Stall


@pytest.fixture(params=[pytest.param(v, marks=pytest.mark.xdist_group(v)) for v in (NEW, OLD)])
def gateway(request, home, monkeypatch):
    with Model() as model:
        gateway = Gateway(request.param, home.path, model)
        for name, value in gateway.environment.items():
            monkeypatch.setenv(name, value)
        try:
            yield gateway
        finally:
            gateway.kill()


def set_heartbeat(gateway, **more):
    heartbeat = {"every": "2s"} | more
    gateway.agents["main"] = {"default": True, "workspace": "~/main", "heartbeat": heartbeat}
    gateway.configure()


def next_heartbeats(gateway, count):
    """Return what the gateway says of some heartbeats that are yet to come."""
    since, beats = time.time() * 1000, {}

    def have_passed():
        if (last := gateway.call("last-heartbeat")) and last["ts"] > since:
            beats[last["ts"]] = last
        return len(beats) >= count

    wait_for(have_passed, PATIENCE)
    return list(beats.values())


def test_heartbeats_cost_nothing_when_idle_and_start_no_second_copy_of_a_run(home, gateway):
    main, model = home.workspace("main"), gateway.model
    set_heartbeat(gateway)
    daemon = home.daemon()
    gateway.start()
    assert {beat["status"] for beat in next_heartbeats(gateway, 2)} == {"skipped"}
    assert model.requests == []

    def follow_the_block(messages):
        claim = re.search(r"`([^`]* run-pending --claim)`", str(messages))[1]
        return Exec(f"cat .agent-todo/inbox.md; {claim}")

    heartbeat, run, seen = Stall(follow_the_block), Stall(), []

    def answer(messages):
        role, text = messages[-1]
        if role == "tool":
            seen.append(text)
            return "HEARTBEAT_OK"
        return run if "title: Deploy" in text else "HEARTBEAT_OK"

    # OpenClaw may put off a heartbeat during a turn, so one is held until the run has begun.
    model.script(heartbeat, answer)
    home.settings("defaults: {heartbeat: always}")
    if gateway.version == NEW:
        assert not main.heartbeat.exists()
        assert "updated" in main("setup-heartbeat", "--write").out
        assert "already configured" in main("setup-heartbeat", "--write").out
        # It skips a heartbeat that has nowhere to reply, and cuts one off after its period.
        set_heartbeat(gateway, target="none", timeoutSeconds=PATIENCE)
    wait_for(heartbeat.reached.is_set, PATIENCE)
    task = main.add("Deploy")
    wait_for(run.reached.is_set, PATIENCE)
    heartbeat.release()
    inbox, _, handed_out = wait_for(lambda: seen, PATIENCE)[0].strip().rpartition("\n")
    assert ("leave it alone" in inbox, handed_out) == (True, "HEARTBEAT_OK")
    run.release()
    wait_for(lambda: main.status_of(task) == "done", PATIENCE)
    assert (len(main.show(task)["runs"]), main.show(task)["attempts"], daemon.stop()) == (1, 1, 0)


def test_openclaw_lists_our_skills(home, gateway):
    home.workspace("main"), home.workspace("ops")
    todo("install-skill", "--all")
    owner = ["--agent", "ops"] if gateway.version == NEW else []
    skills = gateway.json("skills", "list", *owner)["skills"]
    assert {skill["name"] for skill in skills if skill["eligible"]} >= {"agent-todo", "agent-forum"}
