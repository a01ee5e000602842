import json

from tests.support.daemon import NO_SWEEPS, QUICK_RETRIES
from tests.support.forks import START_DAEMON
from tests.support.home import run, run_forked


class Scene:
    """Two agents with the bridge on, and a person, Ann, who talks to them."""

    def __init__(self, home, server, **settings):
        self.home = home
        self.coder, self.ops = home.agents("coder", "ops")
        home.settings(json.dumps({"forum": {"url": server.url, "poll": "1s"}} | settings))
        self.ann, self.as_coder, self.as_ops = map(server.client, ("ann", "coder", "ops"))
        self.ann.register("test")
        self.once()

    def once(self, status=0):
        return run("agent-todo-daemon", "--once", status=status)

    def daemon(self):
        return self.home.daemon(first=[NO_SWEEPS, QUICK_RETRIES])

    def topic(self, *mentions):
        return self.ann.create_topic("Release", "Is it ready?", mentions)["id"]

    def replies(self, topic):
        return [(r["author"]["name"], r["content"]) for r in self.ann.topic(topic)["replies"]]

    def texts(self, topic):
        return [text for _, text in self.replies(topic)]

    def start_task_for(self, topic, *flags):
        task = self.coder.add("Check the build", "--source", f"forum:#{topic}", *flags)
        self.coder("start", task)
        return task

    def finish_task_for(self, topic, note="All green"):
        task = self.start_task_for(topic)
        self.coder("done", task, "--note", note)
        return task


def tasks_of(ws):
    return ws("list", "--json").json


def dying_before(method):
    return (
        "import os; from agent_todo_daemon.forum.client import ForumClient\n"
        f"ForumClient.{method} = lambda *_, **__: os._exit(9)"
    )


def dying_after(method):
    return (
        "import os; from agent_todo_daemon.forum.client import ForumClient\n"
        f"real = ForumClient.{method}\n"
        f"ForumClient.{method} = lambda *a, **k: (real(*a, **k), os._exit(9))"
    )


def once_with(prelude, status):
    run_forked(f"{prelude}\n{START_DAEMON}", "--once", status=status)
