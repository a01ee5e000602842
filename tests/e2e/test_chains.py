"""Loops end, with a real daemon and agents that never stop making work."""

import sys

import pytest

from tests.support.daemon import NO_SWEEPS
from tests.support.gateway import StandInGateway
from tests.support.home import wait_for, write
from tests.support.limits import TODO, held, is_at_rest, script, statuses, turns, wait_for_status
from tests.support.script import Exec
from tests.support.webhook import Webhook

ADDS_ANOTHER = 'todo add "One more thing" >/dev/null; echo TASK_DONE'
UNTIL_GO = "while [ ! -e go ]; do /bin/sleep 0.02; done"
ID_OF_NEXT = (
    'id=$(todo start | { read -r word; read -r key id; echo "$id"; }); [ -n "$id" ] || break'
)


@pytest.fixture
def hook():
    with Webhook() as hook:
        yield hook


def serve(home, hook, defaults, agents="{}"):
    home.settings(f"alerts: ['{hook.url}']\ndefaults: {{{defaults}}}\nagents: {agents}")
    return home.daemon(first=[NO_SWEEPS])


def test_a_task_that_always_adds_another_is_held_and_unblock_grants_as_many_again(home, hook):
    (ws,) = home.agents("main")
    agent = script(home, "agent", f"[ -e calm ] && echo TASK_DONE && exit\n{ADDS_ANOTHER}")
    serve(home, hook, f"run: [{agent}], max_chain: 3")
    ws.add()
    (first,) = wait_for(lambda: is_at_rest(ws) and held(ws))
    assert len(turns(ws)) == 1 + 3
    assert hook.wait_for(1) == ["main: a task is blocked"]
    assert all(text in hook.received[0]["message"] for text in ("3 tasks", f"unblock {first[:8]}"))

    calm = write(ws.path / "calm", "")
    wait_for_status(ws, ws.add("Other work goes on"), "done")
    calm.unlink()
    ws("unblock", first)
    wait_for(lambda: is_at_rest(ws) and held(ws))
    assert len(turns(ws)) == 1 + 3 + 1 + 3
    assert len(hook.wait_for(2)) == 2


def test_a_loop_through_the_python_interface_ends(home, hook):
    (ws,) = home.agents("main")
    add = f"{sys.executable} -c 'import agent_todo_daemon as a; a.add_task(\"More\")'"
    serve(home, hook, f"run: [{script(home, 'agent', f'{add}; echo TASK_DONE')}], max_chain: 2")
    ws.add()
    wait_for(lambda: is_at_rest(ws) and held(ws))
    assert len(turns(ws)) == 3


def test_a_loop_in_openclaw_ends(home):
    with StandInGateway(home) as gateway:
        (ws,) = gateway.agents("main")
        add = Exec(f"OPENCLAW_SHELL=exec {TODO} add More")
        gateway.script(lambda messages: add if messages[-1][0] == "user" else "TASK_DONE")
        home.settings("defaults: {max_chain: 2}")
        home.daemon(first=[NO_SWEEPS])
        ws.add()
        wait_for(lambda: is_at_rest(ws) and held(ws))
        assert len(gateway.turns) == 3


@pytest.mark.parametrize("flag", ["--no-follow-up", ""])
def test_two_agents_that_pass_work_back_and_forth_stop(home, hook, flag):
    both = alpha, beta = home.agents("alpha", "beta")
    agent = script(
        home,
        "agent",
        'other=alpha; [ "$AGENT_TODO_AGENT" = alpha ] && other=beta\n'
        f'todo dispatch "Over to you" --to-agent $other {flag} >/dev/null; echo TASK_DONE',
    )
    serve(home, hook, f"run: [{agent}], max_chain: 3")
    alpha.add()
    wait_for(lambda: len(turns(alpha) + turns(beta)) >= 7 and is_at_rest(*both), timeout=60)
    assert (len(turns(alpha)), len(turns(beta))) == (4, 3)
    asked = [f"{ws.path.name}: a task is blocked" for ws in both if held(ws)]
    assert asked
    assert sorted(hook.wait_for(len(asked))) == asked


@pytest.mark.parametrize(
    "work", ['todo add More; todo done "$id"', 'todo done "$id"; todo add More']
)
def test_a_start_loop_under_one_wake_ends(home, hook, work):
    (ws,) = home.agents("main")
    agent = script(home, "agent", f"while :; do {ID_OF_NEXT}; {work}; done; : >over")
    serve(home, hook, f"wake: [{agent}], max_chain: 3")
    ws.add()
    wait_for((ws.path / "over").exists, timeout=60)
    assert (statuses(ws), len(turns(ws))) == (["done"] * 4 + ["blocked"], 1)
    assert hook.wait_for(1) == ["main: a task is blocked"]


@pytest.mark.parametrize(
    "work",
    [
        'todo done "$AGENT_TODO_TASK"; todo reopen "$AGENT_TODO_TASK"',
        'todo block "$AGENT_TODO_TASK"; todo unblock "$AGENT_TODO_TASK"',
        'todo fail "$AGENT_TODO_TASK"; todo unblock --all',
    ],
)
def test_an_agent_cannot_send_its_own_task_round_for_ever(home, hook, work):
    (ws,) = home.agents("main")
    agent = script(home, "agent", f"{work} || : >refused")
    serve(home, hook, f"run: [{agent}], max_chain: 2, max_attempts: 1")
    ws.add()
    wait_for(lambda: (ws.path / "refused").exists() and is_at_rest(ws), timeout=60)
    assert len(turns(ws)) == 3


@pytest.mark.parametrize("way", ["run", "wake"])
def test_what_a_script_queues_during_a_turn_is_never_counted(home, hook, way):
    ws, other = home.agents("main", "other")
    work = "echo TASK_DONE"
    if way == "wake":
        work = f'todo done "$AGENT_TODO_TASK"; while :; do {ID_OF_NEXT}; todo done "$id"; done'
    agent = script(home, "agent", f'todo start "$AGENT_TODO_TASK"; {UNTIL_GO}; {work}')
    serve(home, hook, f"{way}: [{agent}], max_chain: 1", "{other: {wake: off}}")
    ws.add()
    wait_for(lambda: ws.stored[0].get("started_at"))
    for _ in range(3):
        ws.add()
        other("dispatch", "More", "--to-agent", "main", "--no-follow-up")
    write(ws.path / "go", "")
    wait_for(lambda: statuses(ws) == ["done"] * 7, timeout=60)
    assert not any("origin" in task for task in ws.stored)
