"""What must hold at the end of a soak. Each check yields a line for each thing that is wrong."""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import pairwise
from statistics import median

from tests.soak import plan
from tests.soak.careless import promise_of, question_of, result_of
from tests.soak.people import by_job

# How far each measure of the last daemon may rise, from the second quarter of its life to the last.
MOST_GROWTH = {
    "memory": 4 * 2**20,
    "open files": 4,
    "threads": 4,
    "state files": 8,
    "state bytes": 8 * 2**10,
}
# A young daemon grows: it keeps 100 finished tasks and their sessions, and an alert loads Apprise.
_WHILE_WARMING_UP, _WARM_AFTER_JOBS = {"memory": 32 * 2**20, "state bytes": 32 * 2**10}, 100
SESSIONS_KEPT = 30  # For each agent: the 20 newest, and up to 10 that await deletion.
_RECORDS_PER_TASK = 3  # The turn that made it, its receipt and its result. A question adds one.

# The habits that need a person in the end, and words from the reason that the person must be given.
_BLOCKED_BY = {
    "asks in vain": "Which colour?",
    "never gives a verdict": "did not say whether it finished",
    "always fails": "out of attempts",
    "adds tasks for ever": "may be a loop",
    "calls tools for ever": "max_tokens_per_task",
}
_CUT_OFF = ("lost", "unavailable")


def ran_to_its_end(evidence):
    yield from evidence.errors
    if len(evidence.jobs) < evidence.planned:
        yield f"only {len(evidence.jobs)} of {evidence.planned} jobs were handed out"
    if len(evidence.faults) < (planned := len(plan.faults(evidence.seed, evidence.planned))):
        yield f"only {len(evidence.faults)} of {planned} faults were caused"
    yield from evidence.log_errors


def each_job_made_its_tasks(evidence):
    tasks = by_job(evidence.tasks)
    for job in evidence.jobs:
        name, made = job["name"], len(tasks[job["name"]])
        each = plan.MAX_CHAIN + 2 if job["habit"] == "adds tasks for ever" else 1
        if not each <= made <= each * evidence.promises.get(name, 1):
            was_promised = promise_of(name) in evidence.heard.get(job["origin"], "")
            yield f"{name} ({job['habit']}{', promised' * was_promised}) made {made} tasks"


def each_task_ended_as_its_model_behaved(evidence):
    parents = {
        task.get("key", "").removeprefix("after-").partition("@")[0] for task in evidence.tasks
    }
    for job, task in _tasks(evidence):
        reason = None if task["id"] in parents else _BLOCKED_BY.get(job["habit"])
        if reason:
            is_right = task["status"] == "blocked" and reason in task["blocked_reason"]
        else:
            is_right = task["status"] == "done" and result_of(task["id"]) in task["result"]
        if not is_right:
            yield f"{_name(job, task)} is {task['status']}: {task['blocked_reason']}"


def each_blocked_task_is_before_a_person(evidence):
    for job, task in _tasks(evidence):
        if task["status"] == "blocked":
            if not any(task["id"][:8] in alert for alert in evidence.alerts):
                yield f"{_name(job, task)} raised no alert"
            place = _place(job, task)
            if place and f"agent-todo {task['id'][:8]}" not in evidence.heard.get(place, ""):
                yield f"{_name(job, task)} is blocked, and {place} was not told"


def no_side_effect_came_twice_unexplained(evidence):
    effects = effects_by_task(evidence)
    for job, task in _tasks(evidence):
        if task["status"] == "done" and not effects[task["id"]]:
            yield f"{_name(job, task)} is done, but its work is not"
        for (first, _), (second, is_warned) in pairwise(effects[task["id"]]):
            if not _explains(evidence.faults, task, first, second, is_warned):
                yield f"{_name(job, task)} did its work again at {second:.0f}"


def each_result_was_heard_once(evidence):
    for job, task in _tasks(evidence):
        for text, is_owed in (
            (result_of(task["id"]), task["status"] == "done" or job["habit"].startswith("never")),
            (question_of(task["id"]), job["habit"].startswith("asks")),
        ):
            place = _place(job, task)
            heard = +Counter({where: said.count(text) for where, said in evidence.heard.items()})
            if heard != ({place: 1} if place and is_owed else {}):
                yield f"{_name(job, task)}: {text} was heard as {dict(heard)}"


def the_daemon_is_flat(evidence):
    if not (measures := growth(evidence)):
        yield "the last daemon was measured too seldom"
    for name, most in MOST_GROWTH.items() if measures else ():
        early, late = measures[name]
        if _is_warming_up(evidence):
            most = _WHILE_WARMING_UP.get(name, most)
        if late - early > most:
            yield f"{name} rose from {early:.0f} to {late:.0f}"


def records_keep_step_with_tasks(evidence):
    """Chats' records are kept for 30 days and token sums for 2,000 tasks, so neither levels off."""
    of_chats = [job for job, _ in _tasks(evidence) if job["origin"] in plan.CHATS]
    most = sum(_RECORDS_PER_TASK + job["habit"].startswith("asks") for job in of_chats)
    if evidence.samples and (kept := evidence.samples[-1]["chat records"]) > most:
        yield f"{kept} chat records for {len(of_chats)} tasks"
    if evidence.samples and (kept := evidence.samples[-1]["token sums"]) > len(evidence.tasks):
        yield f"{kept} token sums for {len(evidence.tasks)} tasks"


def old_sessions_are_deleted(evidence):
    if not (ours := task_sessions(evidence)):
        yield "the gateway listed no task's session"
    for agent, count in Counter(key.split(":")[1] for key in ours if _is_over(ours[key])).items():
        if count > SESSIONS_KEPT:
            yield f"{agent} has {count} sessions of finished tasks"


CHECKS = (
    ran_to_its_end,
    each_job_made_its_tasks,
    each_task_ended_as_its_model_behaved,
    each_blocked_task_is_before_a_person,
    no_side_effect_came_twice_unexplained,
    each_result_was_heard_once,
    the_daemon_is_flat,
    records_keep_step_with_tasks,
    old_sessions_are_deleted,
)


def problems(evidence):
    return {check.__name__.replace("_", " "): list(check(evidence)) for check in CHECKS}


def effects_by_task(evidence):
    effects = defaultdict(list)
    for task_id, at, is_warned in evidence.effects:
        effects[task_id].append((float(at), is_warned == "1"))
    return effects


def growth(evidence):
    """Return each measure's median in the second and in the last quarter of the last daemon's life."""
    samples = [s for s in evidence.samples if s["pid"] == evidence.samples[-1]["pid"]]
    if (quarter := len(samples) // 4) < 2:
        return {}
    parts = samples[quarter : 2 * quarter], samples[-quarter:]
    return {name: [median(s[name] for s in part) for part in parts] for name in samples[0]}


def task_sessions(evidence):
    """Map those of the gateway's sessions that a run has used to their tasks."""
    used = {run["session"].lower(): task for task in evidence.tasks for run in task.get("runs", [])}
    return {key: used[key.lower()] for key in evidence.sessions if key.lower() in used}


def _is_warming_up(evidence):
    first = next(s for s in evidence.samples if s["pid"] == evidence.samples[-1]["pid"])
    return growth(evidence)["jobs"][0] - first["jobs"] < _WARM_AFTER_JOBS


def _explains(faults, task, first, second, is_warned):
    """Only a fault of the gateway or the provider may cut a run off. A daemon's death may not."""
    for run in task["runs"]:
        began, ended = _time(run["asked_at"]), _time(run.get("ended_at"))
        if began <= first <= ended:
            kinds = {
                f["kind"] for f in faults if f["from"] <= min(second, ended) and first <= f["to"]
            }
            if second <= ended:  # OpenClaw resumed the turn, having lost the tool's result.
                return plan.GATEWAY_KILL in kinds
            return run["outcome"] in _CUT_OFF and is_warned and bool(kinds - {plan.DAEMON_KILL})
    return False


def _tasks(evidence):
    tasks = by_job(evidence.tasks)
    return [(job, task) for job in evidence.jobs for task in tasks[job["name"]]]


def _place(job, task):
    """Return where the task must report. What an agent adds in a forum's task has no topic."""
    if job["origin"] == plan.FORUM:
        return None if task["title"].startswith("More of") else job["name"]
    return job["origin"] if job["origin"] in plan.CHATS else None


def _is_over(task):
    return task["status"] in ("done", "cancelled")


def _name(job, task):
    return f"{job['name']} ({job['origin']}, {job['habit']}, task {task['id'][:8]})"


def _time(text):
    return datetime.fromisoformat(text).timestamp() if text else float("inf")
