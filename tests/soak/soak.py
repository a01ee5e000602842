"""One soak from start to end: it hands out the jobs, causes the faults and keeps the evidence."""

import json
import re
import threading
import time
import traceback
from dataclasses import asdict

from tests.soak import plan
from tests.soak.checks import old_sessions_are_deleted
from tests.soak.evidence import Evidence
from tests.soak.people import People, awaits_answer, by_job
from tests.soak.world import World
from tests.support.home import write

_JOBS_AT_ONCE = 12
_STUCK_AFTER = 400  # Longer than the daemon's longest pause after an outage.
_WIND_UP_SECONDS, _DELETING_SECONDS = 90, 300
_TICK, _SAMPLE_EVERY, _SAVE_EVERY = 0.3, 1, 30


class Soak:
    def __init__(self, folder, seed, count):
        self.evidence = Evidence(seed, count)
        self._folder = folder
        self._waiting = plan.jobs(seed, count)
        self._asked, self._open = [], []
        self._world = World(folder, self._waiting)
        self._people = People(self._world, self.evidence.faults)
        self._faults = threading.Thread(target=self._cause_faults, daemon=True)
        self._is_over = threading.Event()
        self._end_by = float("inf")

    def wind_up(self):
        """Hand out nothing more, and give the jobs that are out a little time."""
        self._waiting = []
        self._end_by = time.monotonic() + _WIND_UP_SECONDS
        self._is_over.set()

    def run(self):
        try:
            self._world.start()
            try:
                self._faults.start()
                self._serve()
            except (Exception, KeyboardInterrupt):
                self.evidence.errors.append(traceback.format_exc())
            self._is_over.set()
            self._faults.join()
            try:
                self._list_sessions()
            except Exception:
                self.evidence.errors.append(traceback.format_exc())
            self._save(with_topics=True)
        finally:
            self._world.close()
        return self.evidence

    def _serve(self):
        began = moved = sampled = saved = time.monotonic()
        while self._waiting or self._open or self._faults.is_alive() or self._owes_news():
            now = time.monotonic()
            self.evidence.seconds = round(now - began)
            assert now < self._end_by, "Work was still open when the time to wind up ran out."
            assert now - moved < _STUCK_AFTER, f"No job has ended for {_STUCK_AFTER} seconds."
            if self._follow_open_jobs():
                moved = now
            self._hand_out()
            if now - sampled > _SAMPLE_EVERY and (sample := self._world.sample()):
                sampled = now
                self.evidence.samples.append(sample | {"jobs": len(self.evidence.jobs)})
            if now - saved > _SAVE_EVERY:
                saved = now
                self._save(with_topics=False)
                settled = len(self.evidence.jobs) - len(self._open)
                print(f"{now - began:5.0f} s: {settled} jobs have ended", flush=True)
            time.sleep(_TICK)

    def _list_sessions(self):
        """The daemon puts off deleting them until their agent is idle."""
        give_up = min(time.monotonic() + _DELETING_SECONDS, self._end_by)
        while True:
            self.evidence.tasks, self.evidence.sessions = (
                self._world.tasks(),
                self._world.sessions(),
            )
            if not any(old_sessions_are_deleted(self.evidence)) or time.monotonic() > give_up:
                return

    def _hand_out(self):
        while len(self._open) < _JOBS_AT_ONCE:
            if not (job := next(filter(self._people.may_ask, self._waiting[:20]), None)):
                return
            self._waiting = [other for other in self._waiting if other is not job]
            self._people.ask(job)
            self._asked.append(job)
            self._open.append(job)
            self.evidence.jobs.append(asdict(job))

    def _follow_open_jobs(self):
        """Tell whether any has ended."""
        tasks, before = by_job(self._world.tasks()), len(self._open)
        for job in self._open:
            self._people.follow(job, tasks[job.name])
        self._open = [job for job in self._asked if not _has_ended(job, tasks[job.name])]
        return len(self._open) < before

    def _owes_news(self):
        return any(
            task.get("notices", {}).get("owed") or task.get("alerts_owed") or task.get("post_owed")
            for task in self._world.tasks()
        )

    def _cause_faults(self):
        try:
            for fault in plan.faults(self.evidence.seed, self.evidence.planned):
                while len(self.evidence.jobs) < fault.after_jobs and not self._is_over.wait(_TICK):
                    pass
                self._world.script.was_called.clear()
                self._world.script.was_called.wait(10)
                if self._is_over.wait(fault.delay):
                    return
                began = time.time()
                self._cause(fault)
                self.evidence.faults.append({"kind": fault.kind, "from": began, "to": time.time()})
        except Exception:
            self.evidence.errors.append(traceback.format_exc())
            self.wind_up()

    def _cause(self, fault):
        world = self._world
        if fault.kind == plan.DAEMON_KILL:
            assert world.daemons[-1].process.poll() is None, "The daemon had ended by itself."
            world.daemons[-1].kill()
            world.start_daemon()
        elif fault.kind == plan.GATEWAY_KILL:
            world.gateway.kill()
            world.gateway.start()
        else:
            world.script.is_down = True
            time.sleep(fault.outage_seconds)
            world.script.is_down = False

    def _save(self, with_topics):
        world, evidence = self._world, self.evidence
        evidence.tasks = world.tasks()
        evidence.effects = [line.split() for line in world.effects.read_text().splitlines()]
        evidence.heard = {chat: world.heard(chat) for chat in plan.CHATS}
        for name in self._people.topics if with_topics else ():
            evidence.heard[name] = "\n".join(post["content"] for post in self._people.posts(name))
        evidence.alerts = [alert["message"] for alert in world.alerts.received]
        evidence.promises = dict(world.script.promises)
        evidence.model_calls, evidence.repeated = world.script.calls, self._people.repeated
        logs = "".join(daemon.log for daemon in world.daemons)
        evidence.log_errors = re.findall(r"^.*(?:Traceback|Unexpected| ERROR ).*", logs, re.M)
        write(self._folder / "evidence.json", json.dumps(vars(evidence)))


def _has_ended(job, tasks):
    return bool(tasks) and all(
        task["status"] in ("done", "cancelled", "blocked")
        and not awaits_answer(job, task)
        and all(run.get("outcome") for run in task.get("runs", []))
        for task in tasks
    )
