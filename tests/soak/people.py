"""The people of a soak, who ask for jobs and answer questions where they asked."""

import re
import time
from collections import defaultdict

from tests.soak.careless import ANSWER, promise_of, question_of, request_for
from tests.soak.plan import CHATS, COMMAND, DAEMON_KILL, FORUM

_SAY_AGAIN_AFTER = 45  # Seconds after a fault of the gateway or the provider that met the words.


def by_job(tasks):
    found = defaultdict(list)
    for task in tasks:
        if name := re.search(r"job\d+", task["title"]):
            found[name[0]].append(task)
    return found


def awaits_answer(job, task):
    return (
        job.habit == "asks" and task["status"] == "blocked" and "colour" in task["blocked_reason"]
    )


class People:
    def __init__(self, world, faults):
        self.topics = {}
        self.repeated = 0
        self._world = world
        self._faults = faults  # Those that are over.
        self._said_at = {}
        self._unanswered = {}  # By chat: the job whose request has had no promise yet.

    def may_ask(self, job):
        """Nobody talks over a request, since OpenClaw would merge the two into one turn."""
        return job.origin not in self._unanswered

    def ask(self, job):
        text = request_for(job)
        if job.origin == COMMAND:
            self._world.todo("--agent", job.agent, "add", text)
        elif job.origin == FORUM:
            self.topics[job.name] = self._world.forum.create_topic(text, text, [job.agent])["id"]
        else:
            self._unanswered[job.origin] = job
            self._say(job.origin, text)

    def follow(self, job, tasks):
        if job.origin in CHATS:
            _, promise, since = self._world.heard(job.origin).rpartition(promise_of(job.name))
            if not tasks and (not promise or "could not be scheduled" in since):
                self._say(job.origin, request_for(job))
            elif self._unanswered.get(job.origin) is job:
                del self._unanswered[job.origin]
        for task in tasks:
            if awaits_answer(job, task):
                self._answer(job, task["id"])

    def posts(self, name):
        return self._world.forum.topic(self.topics[name])["replies"]

    def _answer(self, job, task_id):
        """A question is answered only once it has reached the person."""
        question = question_of(task_id)
        if job.origin in CHATS:
            if question in self._world.heard(job.origin):
                self._say(job.origin, f"/todo answer {task_id[:8]} {ANSWER}")
        elif job.origin == FORUM:
            posts = self.posts(job.name)
            if posts and question in posts[-1]["content"]:
                self._world.forum.reply(self.topics[job.name], ANSWER, reply_to_id=posts[-1]["id"])
        elif any(question in alert["message"] for alert in self._world.alerts.received):
            self._world.todo("--agent", job.agent, "unblock", task_id, "--note", ANSWER)

    def _say(self, chat, text):
        last = self._said_at.get(text)
        ends = (fault["to"] for fault in self._faults if fault["kind"] != DAEMON_KILL)
        if last is None or last < max(ends, default=0) < time.time() - _SAY_AGAIN_AFTER:
            self.repeated += last is not None
            self._said_at[text] = time.time()
            self._world.say(chat, text)
