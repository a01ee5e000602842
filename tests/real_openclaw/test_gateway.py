"""The real daemon on real gateways, as an owner uses them. Only the model is scripted."""

import json
import re
import shutil
import time

import psutil
import pytest

from tests.real_openclaw.gateway import NEW, PATIENCE
from tests.support.home import Workspace, todo, wait_for, write
from tests.support.runs import is_alive, wait_for_pid
from tests.support.script import Exec, Refuse, Say, Stall

MAIN = "agent:ops:main"
DEPLOY = Exec("echo once >> deployments; echo deployed-it")


@pytest.fixture
def gateway(running_gateway, home, monkeypatch):
    """The daemon's settings and state are the test's own, and the queues start empty."""
    for name, value in running_gateway.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HOME", str(home.path))
    monkeypatch.setenv("OPENCLAW_HOME", str(running_gateway.home))
    for folder in running_gateway.home.glob("*/.agent-todo"):
        shutil.rmtree(folder)
    (running_gateway.home / "ops/deployments").unlink(missing_ok=True)
    return running_gateway


@pytest.fixture
def model(gateway):
    return gateway.model


@pytest.fixture
def ops(gateway):
    return Workspace(gateway.home / "ops")


def settled(ws, task, status="done"):
    """Wait until the task has that status and its last run is over, and return it."""

    def shown():
        time.sleep(0.1)  # The gateway needs the processor more.
        found = ws.show(task)
        is_over = found.get("runs") and found["runs"][-1].get("outcome")
        return found if found["status"] == status and is_over else None

    return wait_for(shown, PATIENCE)


def outcomes(task):
    return [run["outcome"] for run in task["runs"]]


def wait_until_why_says(ws, task, words):
    wait_for(lambda: time.sleep(0.1) or words in ws("why", task).out, PATIENCE)


def reach(stall):
    wait_for(stall.reached.is_set, PATIENCE)


def deployments(ws):
    return (ws.path / "deployments").read_text().count("once")


def test_work_that_ends_in_plain_text_is_done_once_and_its_answer_is_kept(home, model, ops):
    model.script(DEPLOY, Say("Version 2 is live.", 30), Say("TASK_DONE", 7))
    daemon = home.daemon()
    task = settled(ops, ops.add("Deploy"))
    assert (task["result"], outcomes(task)) == ("Version 2 is live.", ["no verdict", "done"])
    assert (deployments(ops), len(model.requests), task["attempts"]) == (1, 3, 1)
    assert ("assistant", "Version 2 is live.") in model.conversations[-1]
    usage = todo("usage", "--json").json
    assert (usage["runs"], usage["tokens"]) == (2, 47)

    model.script(DEPLOY, "Version 3 is live.", "As I said.")
    task = settled(ops, ops.add("Deploy again"), "blocked")
    assert "Version 3 is live." in task["blocked_reason"]
    assert (daemon.stop(), deployments(ops), len(model.requests)) == (0, 2, 6)


def test_cancel_stops_the_command_before_it_deploys(home, model, ops, tmp_path):
    model.script(Exec(f"echo $$ > {tmp_path}/pid; sleep 600; {DEPLOY.command}"), Stall(DEPLOY))
    home.daemon()
    task = ops.add("Deploy")
    wait_for_pid(tmp_path / "pid", PATIENCE)
    assert re.search(r"running for \d", ops("why", task).out)
    ops("cancel", task)
    assert outcomes(settled(ops, task, "cancelled")) == ["stopped"]
    wait_for(lambda: not is_alive(tmp_path / "pid"))
    assert not (ops.path / "deployments").exists()


def test_an_agent_with_no_shell_finishes_a_task_in_one_call(home, gateway, model):
    talker = Workspace(gateway.home / "talker")
    model.script("Paris.\n\n**TASK_DONE**")
    home.daemon()
    assert settled(talker, talker.add("Name the capital of France"))["result"] == "Paris."
    ((_, _, brief),) = model.requests
    assert "capital of France" in brief
    assert ("exec" in model.tools, bool(model.tools)) == (False, True)


def test_tasks_cost_no_bookkeeping_and_keep_out_of_the_owners_chat(home, gateway, model, ops):
    def owner_says(text):
        gateway.call("agent", sessionKey=MAIN, message=text, idempotencyKey=text)
        assert gateway.call("agent.wait", runId=text, timeoutMs=100_000)["status"] == "ok"
        return str(model.conversations[-1])

    model.script("Noted.")
    owner_says("My diagnosis is private.")
    model.reset()
    model.script(lambda messages: "Done.\nTASK_DONE" if messages[-1][0] == "tool" else DEPLOY)
    tasks = [ops.add(f"Errand {number}") for number in range(5)]
    home.daemon()
    assert [outcomes(settled(ops, task)) for task in tasks] == [["done"]] * 5
    assert (len(model.requests), deployments(ops)) == (10, 5)
    seen = [set(re.findall(r"Errand \d|diagnosis", str(each))) for each in model.conversations]
    assert seen == [{f"Errand {number // 2}"} for number in range(10)]

    slow = Stall()
    model.script(slow, "You are welcome.")
    last = ops.add("Errand 5")
    reach(slow)
    chat = owner_says("Thank you.")
    assert ("diagnosis" in chat, "Errand" in chat, ops.status_of(last)) == (True, False, "running")
    slow.release()
    settled(ops, last)


@pytest.mark.parametrize("ends_unseen", [False, True])
def test_a_run_outlives_a_daemon_that_is_killed(home, gateway, model, ops, ends_unseen):
    stall = Stall("Live.\nTASK_DONE")
    model.script(DEPLOY, stall, DEPLOY)
    daemon = home.daemon()
    task = ops.add("Deploy")
    reach(stall)
    daemon.kill()
    if ends_unseen:
        stall.release()
        gateway.call("agent.wait", runId=ops.show(task)["runs"][0]["id"], timeoutMs=100_000)
    home.daemon().wait_for_log("asking what became of the run")
    stall.release()
    task = settled(ops, task)
    assert (task["result"], outcomes(task), task["attempts"]) == ("Live.", ["done"], 1)
    assert (deployments(ops), len(model.requests)) == (1, 2)


def test_work_goes_on_from_where_it_was_when_the_gateway_is_killed(home, gateway, model, ops):
    def go_on(messages):
        return "Live.\nTASK_DONE" if ("tool", "deployed-it") in messages else DEPLOY

    stall = Stall()
    model.script(DEPLOY, stall, lambda m: "TASK_DONE" if "Say hello" in str(m) else go_on(m))
    home.settings("defaults: {max_attempts: 1}")
    home.daemon()
    task = ops.add("Deploy")
    reach(stall)
    gateway.kill()
    talker = Workspace(gateway.home / "talker")
    added_meanwhile = talker.add("Say hello")
    for ws, waiting in (ops, task), (talker, added_meanwhile):
        wait_until_why_says(ws, waiting, "cannot be reached")
    assert "cannot be reached" in todo("doctor", status=1).out
    gateway.start()

    task = settled(ops, task)
    # The newer generation resumes the turn by itself. The older has lost it.
    assert outcomes(task) == (["done"] if gateway.version == NEW else ["lost", "done"])
    assert (task["result"], deployments(ops)) == ("Live.", 1)
    assert outcomes(settled(talker, added_meanwhile)) == ["done"]
    assert len(model.requests) == 4


@pytest.mark.parametrize(
    "job",
    ["echo $$ > {pid}; exec sleep 600", "nohup sleep 600 > /dev/null 2>&1 & echo $! > {pid}"],
    ids=["in OpenClaw's background", "in the shell's"],
)
def test_a_process_that_a_task_waits_for_outlives_the_run(home, model, ops, tmp_path, job):
    pid = tmp_path / "pid"
    model.script(
        Exec(job.format(pid=pid)),
        lambda _: f"Building.\nTASK_WAIT --for-pid {pid.read_text()}",
        "Built.\nTASK_DONE",
    )
    home.daemon()
    task = ops.add("Build")
    assert outcomes(settled(ops, task, "pending")) == ["waiting"]
    assert is_alive(pid)
    psutil.Process(int(pid.read_text())).kill()
    assert settled(ops, task)["result"] == "Built."


def test_doctor_proves_the_way_to_an_agent(home, model, ops):
    model.script("TASK_DONE")
    home.daemon()
    report = todo("doctor", "--wake", "--agent", "ops", "--json").json
    assert (report["roster"], report["wake"][:8]) == ("as OpenClaw's ✅", "answered")
    assert ({agent["way"] for agent in report["agents"]}, len(model.requests)) == ({"openclaw"}, 1)


def hide_the_token(home, gateway, **agent_defaults):
    """Leave the token to OpenClaw's program alone. Return the file that lists its arguments."""
    config = json.loads(gateway.config_file.read_text())
    config["gateway"]["auth"]["token"] = {"source": "exec", "provider": "vault", "id": "gateway"}
    config["agents"]["defaults"] |= agent_defaults
    ours, arguments = write(home.path / "ours.json", json.dumps(config)), home.path / "arguments"
    script = (
        f'#!/bin/sh\necho "$@" >> {arguments}\nunset OPENCLAW_CONFIG_PATH\nexec openclaw "$@"\n'
    )
    program = write(home.path / "openclaw", script)
    program.chmod(0o755)
    home.settings(f"openclaw: {{config: {ours}, command: {program}}}")
    return arguments


def test_without_the_token_a_run_goes_through_openclaws_program(home, gateway, model, ops):
    def read_the_brief(messages):
        (path,) = [line for line in messages[-1][1].splitlines() if "/briefs/" in line]
        return Exec(f"cat {path}")

    arguments = hide_the_token(home, gateway)
    model.script(read_the_brief, "Paid.\nTASK_DONE")
    home.daemon()
    task = settled(ops, ops.add("Pay the private invoice"))
    assert (task["result"], outcomes(task), task["runs"][0]["tokens"]) == ("Paid.", ["done"], 20)
    assert ["private invoice" in text for _, _, text in model.requests] == [False, True]
    token = json.loads(gateway.config_file.read_text())["gateway"]["auth"]["token"]
    typed = arguments.read_text()
    assert ("gateway call agent " in typed, "invoice" in typed, token in typed) == (
        True,
        False,
        False,
    )
    assert not list((ops.data / "briefs").iterdir())


def test_a_task_stays_in_the_sandbox_that_the_owner_has_set(home, gateway, model, ops, monkeypatch):
    """A sandboxed turn needs Docker, so OpenClaw is asked what it would do with our session."""
    model.script("TASK_DONE")
    daemon = home.daemon()
    session = settled(ops, ops.add())["runs"][0]["session"]
    daemon.stop()
    config = json.loads(gateway.config_file.read_text())
    config["agents"]["defaults"]["sandbox"] = {"mode": "non-main"}
    with monkeypatch.context() as patch:
        sandboxed = write(home.path / "sandboxed.json", json.dumps(config))
        patch.setitem(gateway.environment, "OPENCLAW_CONFIG_PATH", str(sandboxed))
        explained = [gateway.json("sandbox", "explain", "--session", s) for s in (session, MAIN)]
    assert [each["sandbox"]["sessionIsSandboxed"] for each in explained] == [True, False]

    # The main session would be a way round a sandbox that hides the brief's file.
    hide_the_token(home, gateway, sandbox={"mode": "non-main"})
    home.daemon()
    task = ops.add()
    wait_until_why_says(ops, task, "its sandbox hides the file")
    assert len(model.requests) == 1


def test_a_provider_that_refuses_is_quoted_and_its_repair_is_noticed(home, model, ops):
    model.script(Refuse(401))
    home.settings("defaults: {max_attempts: 1}")
    daemon = home.daemon()
    task = ops.add("Deploy")
    wait_until_why_says(ops, task, "the provider refuses")
    assert re.search("the provider refuses: .*401", daemon.log)
    for shown in todo("status"), todo("doctor", status=1):
        # From the second try on, the newer generation speaks only of an "auth" failure.
        assert re.search("the provider refuses: .*(401|auth)", shown.out)
    model.script(DEPLOY, "Live.\nTASK_DONE")
    ops("resume")
    task = settled(ops, task)
    assert (task["result"], task["attempts"], deployments(ops)) == ("Live.", 1, 1)
    wait_for(lambda: "refuses" not in todo("status").out)
