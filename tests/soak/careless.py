"""The soak's model. It keeps no memory, so it does the work again whenever it is told to."""

import re
import shlex
import threading
from collections import Counter

from tests.soak.plan import MAX_ATTEMPTS
from tests.support.home import SCRIPTS
from tests.support.script import Exec, Refuse, Say

ANSWER = "Use purple."
TOKENS_PER_TASK = 100_000
_WARNING = "An earlier attempt did not finish"
_NUDGE = "had no verdict that could be used"
_RECORDED = "effect-recorded"


def request_for(job):
    return f"Please handle {job.name}"


def promise_of(name):
    return f"I'll sort out {name}"


def result_of(task_id):
    return f"result-{task_id[:8]}"


def question_of(task_id):
    return f"question-{task_id[:8]}"


class CarelessScript:
    """Stands in for `Model.script`. A task's side effect is one line in the file `effects`."""

    def __init__(self, jobs, effects):
        self.is_down = False
        self.calls = 0
        self.promises = Counter()
        self.was_called = threading.Event()
        self._jobs = {job.name: job for job in jobs}
        self._effects = effects

    def answer_to(self, messages):
        self.calls += 1
        self.was_called.set()
        if self.is_down:
            return Refuse(status=503, message="The provider is down.")
        # A turn that OpenClaw resumes has a message of OpenClaw's after ours.
        for number, (role, text) in reversed(list(enumerate(messages))):
            if role != "user":
                continue
            if _NUDGE in text:
                return self._answer_nudge(messages)
            if "EXECUTE_NOW" in text:
                return self._work(text, [t for role, t in messages[number:] if role == "tool"])
            if asked := re.findall(r"Please handle (job\d+)", text):
                return self._promise(self._jobs[asked[-1]])
        return Say("NO_REPLY")

    def _promise(self, job):
        self.promises[job.name] += 1
        when = f" in {job.delay} seconds" if job.delay else ""
        return Say(f"{promise_of(job.name)} and get back to you{when}.")

    def _job_in(self, brief):
        return self._jobs[re.search(r"^title: .*?(job\d+)", brief, re.MULTILINE)[1]]

    def _answer_nudge(self, messages):
        briefs = (text for role, text in messages if role == "user" and "EXECUTE_NOW" in text)
        is_mute = self._job_in(next(briefs)).habit == "never gives a verdict"
        return Say("As I said." if is_mute else "TASK_DONE")

    def _work(self, brief, results):
        job, task_id = self._job_in(brief), re.search(r"^id: (\S+)", brief, re.MULTILINE)[1]
        if job.habit.startswith("asks") and ANSWER not in brief:
            return Say(f"Which colour? {question_of(task_id)}\nTASK_ASK")
        if job.habit == "waits" and "wait ended" not in brief:
            return Say("The paint is wet.\nTASK_WAIT 3s")
        is_last_attempt = f"attempt: {MAX_ATTEMPTS} of" in brief
        if job.habit == "always fails" or (job.habit == "fails once" and not is_last_attempt):
            return Say("The ladder broke.\nTASK_FAILED")
        if job.habit == "calls tools for ever":
            return Exec(f"echo round {len(results)}", tokens=TOKENS_PER_TASK // 4)
        if not any(_RECORDED in result for result in results):
            return Exec(self._side_effect(job, task_id, _WARNING in brief))
        return Say(result_of(task_id) + ("" if "verdict" in job.habit else "\nTASK_DONE"))

    def _side_effect(self, job, task_id, is_warned):
        line = f"{task_id} $(date +%s.%N) {int(is_warned)}"
        steps = [f"echo {line} >> {shlex.quote(str(self._effects))}"]
        if job.habit == "adds tasks for ever":
            program = shlex.quote(str(SCRIPTS / "agent-todo"))
            steps.append(f"{program} add 'More of {job.name}' --key after-{task_id}")
        return " && ".join([*steps, f"echo {_RECORDED}"])
