"""What an earlier release stored still opens whole. Add fixtures here, and never change one."""

import json
from pathlib import Path

from agent_todo_daemon.agents.state import AgentState
from agent_todo_daemon.daemon.integrations.relay.messages import Message
from agent_todo_daemon.paths import state_file
from tests.support.home import todo, write

HERE = Path(__file__).parent


def test_a_queue_and_its_archive(home, clock):
    coder, reviewer = home.agents("coder", "reviewer")
    write(coder.tasks_file, (HERE / "tasks-2.json").read_bytes())
    write(coder.data / "archive.jsonl", (HERE / "archive-2.jsonl").read_bytes())
    stored = {task["id"]: task for task in coder.stored}
    archived = json.loads((HERE / "archive-2.jsonl").read_bytes())
    assert archived.items() <= coder.show(archived["id"][:8]).items()
    assert coder.add("Again", "--key", "once") == archived["id"]
    while task := coder("start", "--json").json or reviewer("start", "--json").json:
        (reviewer if task["title"] == "Review" else coder)("done", task["id"])
    left = {
        t["title"]: t["status"] for t in coder.stored if t["id"] in stored and t["status"] != "done"
    }
    assert left == {"Blocked": "blocked", "Deploy": "blocked"}
    for task in map(coder.show, stored):
        for name in (
            "title",
            "tags",
            "key",
            "promise",
            "repeat",
            "relayed",
            "post_owed",
            "lease_seconds",
        ):
            assert task[name] == stored[task["id"]].get(name, task[name])


def test_histories_with_milliseconds(home):
    (coder,) = home.agents("coder")
    write(coder.tasks_file, (HERE / "tasks-exact-times.json").read_bytes())
    log = [(e["title"], e["event"]) for e in todo("log", "--json", "--since", "2026-01-01").json]
    assert log[2:] == [(t, event) for t in ("Sooner", "Later") for event in ("started", "done")]


def test_the_daemons_state(home):
    state, settings = home.path / ".local/state/agent-todo", str(home.settings_file)
    home.settings("relay: {url: 'nats://127.0.0.1:1'}")
    write(state / state_file(settings, "hosts.json"), (HERE / "hosts-1.json").read_bytes())
    assert "ops@server\tOperations" in todo("agents", "list").out
    AgentState(settings, "/workspace").save()
    (saved,) = state.glob("*.agents/*.json")
    write(saved, (HERE / "memory-1.json").read_bytes())
    memory = AgentState(settings, "/workspace")
    assert (memory.wakes.unanswered, memory.wakes.last) == (2, 1798232700.5)
    assert list(memory.alerts_sent) == ["damaged"]


def test_a_message_that_a_broker_still_holds():
    message = Message.decode("agent-todo.server.desk.offer", (HERE / "message-1.json").read_bytes())
    assert (message.sender, message.receiver, message.task.title) == (
        "coder@desk",
        "ops@server",
        "Deploy",
    )
