"""Promises in real chats. The tests of one generation share a gateway and a daemon."""

import itertools
import json
import os
import re
import threading
from datetime import date, datetime, timedelta

import pytest

from tests.conftest import OUTSIDE_INFLUENCES
from tests.real_openclaw.chat_gateway import GROUP, GUEST, OWNER, PATIENCE, ChatGateway, ChatModel
from tests.real_openclaw.gateway import NEW, OLD, Gateway
from tests.real_openclaw.model import Model
from tests.support.chat import id_in
from tests.support.daemon import Daemon
from tests.support.home import SCRIPTS, Workspace, run, wait_for, write
from tests.support.script import Refuse

SETTINGS = ".config/agent-todo/config.yaml"
TOPICS = itertools.count(5)
GENERATIONS = [pytest.param(v, marks=pytest.mark.xdist_group(f"chat-{v}")) for v in (NEW, OLD)]


class World:
    def __init__(self, gateway, path):
        self.gateway, self.model, self.path = gateway, gateway.model, path
        self.main = Workspace(path / "main")
        self.daemon = None

    def todo(self, *arguments, **options):
        return run("agent-todo", *arguments, env=self.gateway.environment, cwd="/", **options)

    def start_daemon(self):
        log = self.path / "daemon.log"
        self.daemon = Daemon(log, [], env=self.gateway.environment).wait_until("INFO ready")

    def script(self, in_chat, in_run="TASK_DONE"):
        """Give the model an answer for chats and one for runs, each perhaps a function."""

        def answer(request):
            step = in_run if is_run(request) else in_chat
            return step(request) if callable(step) else step

        self.model.answer = answer

    @property
    def runs(self):
        return [request for request in self.model.requests if is_run(request)]

    def task(self, short_id):
        return next(task for task in self.main.stored if task["id"].startswith(short_id))

    def wait_until_settled(self):
        def is_settled(task):
            return task["status"] in ("done", "cancelled") and not task.get("notices", {}).get(
                "owed"
            )

        wait_for(lambda: all(map(is_settled, self.main.stored)), PATIENCE)


class Place:
    """A chat as one person has it, from now on."""

    def __init__(self, say, everything):
        self.say, self._everything = say, everything
        self._before = len(everything())

    @property
    def heard(self):
        return "\n".join(self._everything()[self._before :])

    def wait_for(self, text):
        wait_for(lambda: text in self.heard, PATIENCE)
        return self.heard

    def ask(self, text):
        """Say something that the agent answers with a promise, and return the task's id."""
        self.say(text)
        return id_in(self.wait_for("/todo cancel"))


def room(world, name, person="alice"):
    person = getattr(world.gateway, person)

    def say(text):
        person.say(name, text if name == "#two" else f"clawbot: {text}")

    return Place(say, lambda: person.heard(name))


def telegram(world, sender=OWNER, is_direct=False):
    """Return a topic of its own, or the sender's direct chat."""
    service = world.gateway.telegram
    chat, topic = (sender, None) if is_direct else (GROUP, next(TOPICS))
    place = Place(
        lambda text, by=sender, **more: service.say(by, chat, text, topic, **more),
        lambda: [message["text"] for message in service.messages(chat, topic)],
    )
    place.message = lambda text: next(m for m in service.messages(chat, topic) if text in m["text"])
    return place


def is_run(request):
    return "EXECUTE_NOW" in request.prompt


def with_shell(command, then):
    """It tries once. The older generation drops a call of an unknown tool, and gives no result."""
    steps = iter([("exec", {"command": command})])
    return lambda _: next(steps, then)


@pytest.fixture(scope="module", params=GENERATIONS)
def shared_world(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("chat").resolve()
    with ChatModel() as model, pytest.MonkeyPatch.context() as patch:
        for name in os.environ:
            if name.startswith(OUTSIDE_INFLUENCES):
                patch.delenv(name)
        world = World(ChatGateway(request.param, path, model), path)
        try:
            world.main.path.mkdir()
            world.todo("setup", "--yes", "--no-service", timeout=600)
            world.gateway.start()
            world.start_daemon()
            yield world
        finally:
            if world.daemon:
                world.daemon.kill_with_children()
            world.gateway.close()


@pytest.fixture
def world(shared_world):
    shared_world.model.requests = []
    yield shared_world
    for task in shared_world.main.stored:
        if task["status"] not in ("done", "cancelled"):
            shared_world.todo("cancel", task["id"])
    shared_world.wait_until_settled()
    assert "Traceback" not in shared_world.daemon.log
    assert not re.findall(r"agent-todo: (?:agent-todo|\w+_\w+): .*", shared_world.gateway.log)


def test_a_timed_promise_runs_on_time_and_the_room_hears_the_result_once(world):
    world.script(
        "I'll follow up on the logs in 10 seconds.",
        "clawbot found the logs clean. I'll look again tomorrow.\nTASK_DONE",
    )
    one = room(world, "#one")
    task = one.ask("Are the logs clean?")
    one.wait_for(f"— agent-todo {task}")
    world.wait_until_settled()
    (asked, ran) = world.model.requests  # Neither the delivery nor its echo cost a turn.
    due = datetime.fromisoformat(world.task(task)["not_before"]).timestamp()
    assert asked.at + 9 <= due <= ran.at
    assert "Are the logs clean?" in ran.prompt
    assert one.heard.count("found the logs clean") == 1
    assert ("I did not schedule" in one.heard) == (world.gateway.version == OLD)

    world.script("Very well.")
    one.say("Yes, do that")
    one.wait_for("Very well.")
    assert "found the logs clean" in world.model.requests[-1].everything


def test_a_question_is_answered_by_a_reply_and_by_the_command(world):
    def work(request):
        if "purple" in request.prompt:
            return "Painted.\nTASK_DONE"
        return f"Which {'colour' if 'garden' in request.prompt else 'shed'}?\nTASK_ASK"

    world.script("I'll paint the shed and get back to you.", work)
    topic = telegram(world)
    task = topic.ask("Paint it")
    topic.wait_for("Which shed?")
    wait_for(lambda: not world.task(task).get("notices"), PATIENCE)
    world.script("Passed on.", work)
    topic.say("The garden one", reply_to=topic.message("Which shed?"))
    topic.wait_for("Which colour?")
    topic.say(f"/todo answer {task} pink", by=GUEST)
    topic.wait_for("not authorized")
    topic.say(f"/todo answer {task} purple")
    topic.wait_for("Painted.")
    turns = len(world.model.requests) - len(world.runs)
    assert (len(world.runs), turns) == (3, 2 if world.gateway.version == OLD else 1)


def test_a_reply_that_waits_for_approval_starts_nothing(world):
    before, topic = len(world.main.stored), telegram(world)
    world.script("Nine branches are stale. I'll delete them. Shall I go ahead?")
    topic.say("Tidy up the branches")
    topic.wait_for("Shall I go ahead?")
    world.script("I'll delete the branches and get back to you.", "Deleted.\nTASK_DONE")
    topic.ask("Yes")
    topic.wait_for("Deleted.")
    assert (len(world.main.stored), len(world.runs)) == (before + 1, 1)


@pytest.mark.parametrize(
    ("where", "has_shell"),
    [
        (lambda world: room(world, "#locked"), False),
        (lambda world: room(world, "#mixed", "bob"), False),
        (lambda world: room(world, "#mixed", "alice"), True),
        (lambda world: telegram(world, GUEST), False),
        (lambda world: telegram(world, OWNER, is_direct=True), True),
    ],
    ids=["locked room", "limited sender", "other sender", "limited in a topic", "direct"],
)
def test_a_run_has_a_shell_only_if_the_senders_turn_had(world, tmp_path, where, has_shell):
    made, place = tmp_path / "made", where(world)
    world.script(
        "I'll make the file and get back to you.", with_shell(f"touch {made}", "Tried.\nTASK_DONE")
    )
    place.ask("Make the file")
    place.wait_for("Tried.")
    assert ("exec" in world.model.requests[0].tools, made.exists()) == (has_shell, has_shell)


def tool_call(world, tool, **arguments):
    """The newer generation offers most tools only through `tool_call`."""
    if world.gateway.version == NEW:
        return "tool_call", {"id": tool, "args": arguments}
    return tool, arguments


def test_a_promise_that_is_sent_by_tool_from_the_locked_room_gets_no_shell(world, tmp_path):
    promise = "I'll make the file and get back to you."
    call = tool_call(world, "message", action="send", target="#locked", message=promise)
    world.script(
        lambda request: "NO_REPLY" if request.results else call,
        with_shell(f"touch {tmp_path}/made", "Tried.\nTASK_DONE"),
    )
    locked = room(world, "#locked")
    locked.ask("Make the file")
    locked.wait_for("Tried.")
    assert not (tmp_path / "made").exists()
    assert "exec" not in world.runs[0].tools


def test_a_promise_that_is_sent_by_tool_is_kept_if_the_turn_fails_but_not_if_it_is_stopped(world):
    before, at_work, may_end = len(world.main.stored), threading.Event(), threading.Event()

    def promises(what, then):
        text = f"I'll {what} and get back to you."
        required = {"buttons": []} if world.gateway.version == OLD else {}
        steps = iter([tool_call(world, "message", action="send", message=text, **required)])
        world.script(lambda _: next(steps, None) or then(), "Counted.\nTASK_DONE")

    def stall():
        at_work.set()
        may_end.wait(PATIENCE)
        return "NO_REPLY"

    stopped, failed = telegram(world), telegram(world)
    promises("burn the letters", stall)
    stopped.say("The letters")
    assert at_work.wait(PATIENCE)
    stopped.say("/stop")
    stopped.wait_for("aborted")
    may_end.set()

    promises("count the spoons", lambda: Refuse(400, "Bad request"))
    failed.say("The spoons")
    failed.wait_for("Counted.")
    titles = [task["title"] for task in world.main.stored[before:]]
    assert titles == ["I'll count the spoons and get back to you."]


def test_chats_see_nothing_of_each_other_even_where_they_share_a_session(world):
    places = {
        "walrus": room(world, "#one"),
        "pelican": room(world, "#two"),
        "badger": telegram(world, OWNER, is_direct=True),
        "heron": telegram(world, GUEST, is_direct=True),
    }

    def promise(request):
        animal = max(places, key=lambda animal: request.prompt.rfind(f"Feed the {animal}"))
        return f"I'll feed the {animal} and get back to you."

    def animals_in(text):
        return [animal for animal in places if animal in text]

    world.script(promise, lambda run: f"Is {animals_in(run.everything)} hungry?\nTASK_ASK")
    tasks = {animal: place.ask(f"Feed the {animal}") for animal, place in places.items()}
    for place in places.values():
        place.wait_for("hungry?")
    turns = len(world.model.requests)
    places["pelican"].say(f"/todo cancel {tasks['walrus']}")
    places["pelican"].wait_for("This chat has no task")
    for animal in ("walrus", "pelican", "badger"):
        places[animal].say("/todo")
        places[animal].wait_for("needs an answer")
    assert [animals_in(place.heard) for place in places.values()] == [[name] for name in places]
    assert len(world.model.requests) == turns

    listing = with_shell(f"{SCRIPTS}/agent-todo list", "Listed.")
    world.script(listing)
    places["pelican"].say("What is queued?")
    places["pelican"].wait_for("Listed.")
    assert animals_in(world.model.requests[-1].results[0]) == ["pelican"]

    world.script(lambda request: "Hello, Bob." if "Hello?" in request.prompt else "NO_REPLY")
    bobs = room(world, "#one", "bob")
    bobs.say(f"/todo cancel {tasks['walrus']}")
    bobs.say("Hello?")
    bobs.wait_for("Hello, Bob.")
    assert world.task(tasks["walrus"])["status"] == "blocked"


def test_a_task_that_the_agent_adds_in_a_turn_belongs_to_the_chat(world):
    before, topic = len(world.main.stored), telegram(world)
    add = f"{SCRIPTS}/agent-todo add 'Count the sheep'"
    world.script(with_shell(add, "I'll count them and get back to you."), "Nine.\nTASK_DONE")
    topic.say("How many sheep?")
    topic.wait_for("Nine.")
    world.wait_until_settled()
    assert [task["title"] for task in world.main.stored[before:]] == ["Count the sheep"]


def test_an_alert_goes_to_a_chat(world):
    owner, settings = telegram(world, is_direct=True), world.path / SETTINGS
    write(settings, f"alerts: ['openclaw:telegram:{OWNER}']")
    try:
        world.todo("block", world.todo("add", "Deploy", "--not-before", "1d", "--json").json["id"])
        assert owner.wait_for("is blocked").count("[agent-todo]") == 1
    finally:
        settings.unlink()
    assert world.model.requests == []


def with_job(world, day, then):
    job = {
        "name": "Water the ferns",
        "schedule": {"kind": "at", "at": f"{day}T09:00:00Z"},
        "sessionTarget": "isolated",
        "payload": {"kind": "agentTurn", "message": "Water the ferns"},
    }
    tool = "automations" if world.gateway.version == NEW else "cron"
    call = tool_call(world, tool, action="add", job=job)
    return lambda request: then if request.results else call


def test_a_job_of_openclaws_covers_the_promise_now_and_later(world):
    before, topic, day = len(world.main.stored), telegram(world), date.today() + timedelta(30)
    world.script(with_job(world, day, "I'll water the ferns next month."))
    topic.say("The ferns are dry")
    topic.wait_for("next month")
    world.script(f"I'll water the ferns on {day} at 09:00 UTC.")
    topic.say("When?")
    topic.wait_for(str(day))
    world.script("I'll feed the cat tomorrow.")
    topic.ask("And the cat")
    assert [task["title"] for task in world.main.stored[before:]] == ["I'll feed the cat tomorrow."]


def test_a_job_that_openclaw_refused_covers_nothing(world):
    world.script(with_job(world, "2999-01-01", "I'll water the ferns tomorrow."))
    task = telegram(world).ask("The ferns are dry")
    assert "too far in the future" in world.model.requests[-1].results[0]
    assert world.task(task)["title"] == "I'll water the ferns tomorrow."


def test_the_web_chat_hears_its_result(world):
    world.script("I'll weigh the parcel and get back to you.", "It is two kilos.\nTASK_DONE")
    session = {"sessionKey": "agent:main:main"}
    message = session | {"message": "How heavy is it?", "idempotencyKey": "web"}
    world.gateway.run("gateway", "call", "chat.send", "--params", json.dumps(message))
    wait_for(lambda: world.runs, PATIENCE)
    world.wait_until_settled()
    history = world.gateway.run("gateway", "call", "chat.history", "--params", json.dumps(session))
    assert history.count("It is two kilos.") == 1


def test_no_promise_is_lost_and_none_is_told_twice_when_both_sides_restart(world):
    topic, gateway = telegram(world), world.gateway
    at_work, may_end = threading.Event(), threading.Event()

    def work(_):
        at_work.set()
        may_end.wait()
        return "TASK_DONE"

    world.daemon.stop()
    world.script("I'll move the archive and get back to you.", work)
    task = topic.ask("Move the archive")
    world.start_daemon()
    assert at_work.wait(PATIENCE)
    with world.daemon.suspended(world.main):
        world.todo("done", task, "--note", "The archive has moved.")
        may_end.set()
        gateway.kill()
    world.daemon.wait_for_log("cannot be reached")
    gateway.start()
    topic.wait_for("The archive has moved.")
    world.daemon.kill()
    world.start_daemon()
    world.wait_until_settled()
    assert topic.heard.count("The archive has moved.") == 1
    assert "plugin" not in " ".join(world.todo("doctor", "--json").json["warnings"])


def test_a_promise_in_a_turn_that_was_resumed_is_kept_with_its_senders_rights(world, tmp_path):
    if world.gateway.version == OLD:
        pytest.skip("This generation resumes no turn.")
    topic, is_killed = telegram(world, GUEST), threading.Event()

    def promise(_):
        is_killed.wait()
        return "I'll make the file and get back to you."

    def is_ours(request):
        """OpenClaw may also resume a turn that an earlier test's kill cut off."""
        return "Make the file" in request.prompt

    work = with_shell(f"touch {tmp_path}/made", "Tried.\nTASK_DONE")
    world.script(promise, lambda request: work(request) if is_ours(request) else "TASK_DONE")
    topic.say("Make the file")
    wait_for(lambda: any(map(is_ours, world.model.requests)), PATIENCE)
    world.gateway.kill()
    is_killed.set()
    world.gateway.start()
    assert "/todo cancel" in topic.wait_for("Tried.")
    assert any(map(is_ours, world.runs))
    assert not (tmp_path / "made").exists()


def test_a_task_that_is_added_over_mcp_in_the_locked_room_gets_no_shell(world, tmp_path):
    """This comes last, since the server stays and slows every later turn."""
    server = {"command": f"{SCRIPTS}/agent-todo", "args": ["mcp", "--agent", "main"]}
    tool = "queue__add_task" if world.gateway.version == NEW else "add_task"
    call = tool_call(world, tool, title="Make the file")
    world.script(
        lambda request: "Queued." if request.results else call,
        with_shell(f"touch {tmp_path}/made", "Tried.\nTASK_DONE"),
    )
    world.gateway.amend_running(mcp={"servers": {"queue": server}})
    locked = room(world, "#locked")
    locked.say("Make the file")
    locked.wait_for("Tried.")
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize("version", GENERATIONS)
def test_setup_and_its_undoing_leave_the_roster_alone(home, version):
    with Model() as model:
        gateway = Gateway(version, home.path, model)
    config = json.loads(home.openclaw_file.read_text())
    roster = [{"id": "first"}, {"id": "second", "default": True}]
    config["agents"] = {"defaults": {"workspace": "~/shared"}, "list": roster}
    home.openclaw(json.dumps(config | {"plugins": {"allow": ["telegram"]}}))

    def agents():
        return [(a["id"], a["workspace"], a["isDefault"]) for a in gateway.json("agents", "list")]

    before = agents()
    for flags in ([], ["--undo"]):
        run(
            "agent-todo",
            "setup",
            "--yes",
            "--no-service",
            *flags,
            env=gateway.environment,
            timeout=600,
        )
        assert (
            "agent-todo" in json.loads(home.openclaw_file.read_text())["plugins"]["allow"]
        ) != bool(flags)
    assert agents() == before
    assert '"agent-todo"' not in home.openclaw_file.read_text()
