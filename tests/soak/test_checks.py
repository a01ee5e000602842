"""Each of the soak's checks can fail: sound evidence is spoilt in one way at a time."""

from datetime import UTC, datetime

import pytest

from tests.soak import checks, plan
from tests.soak.evidence import Evidence
from tests.soak.summary import summary

ROOM, DONE, BLOCKED = "irc #one", "aaaaaaaa", "bbbbbbbb"


def a_run(session, began, ended, outcome):
    times = (datetime.fromtimestamp(at, UTC).isoformat() for at in (began, ended))
    run = dict(zip(("asked_at", "ended_at"), times, strict=True))
    return run | {"session": f"agent:main:{session}", "outcome": outcome}


def a_task(task_id, job, status, runs, result="", reason=""):
    task = {"id": task_id, "title": f"Do {job}", "status": status, "runs": runs}
    return task | {"result": result, "blocked_reason": reason}


@pytest.fixture
def evidence():
    """A promise whose first run was lost after its side effect, and a question in the forum."""
    runs = [a_run(DONE, 10, 30, "lost"), a_run(DONE, 40, 50, "done")]
    sample = dict.fromkeys([*checks.MOST_GROWTH, "pid", "chat records", "token sums"], 1)
    return Evidence(
        seed=1,
        planned=2,
        jobs=[
            {"name": "job0", "origin": ROOM, "habit": "finishes"},
            {"name": "job1", "origin": plan.FORUM, "habit": "asks in vain"},
        ],
        tasks=[
            a_task(DONE, "job0", "done", runs, result=f"result-{DONE}"),
            a_task(BLOCKED, "job1", "blocked", [], reason="Which colour?"),
        ],
        faults=[{"kind": fault.kind, "from": 20, "to": 25} for fault in plan.faults(1, 2)],
        effects=[[DONE, "15", "0"], [DONE, "45", "1"]],
        heard={ROOM: f"result-{DONE}", "job1": f"question-{BLOCKED}\nagent-todo {BLOCKED}"},
        alerts=[f"Task {BLOCKED} is blocked"],
        samples=[sample | {"jobs": 100 * number} for number in range(8)],
        sessions=[f"agent:main:{DONE}"],
    )


def rise(measure, amount):
    return lambda e: [sample.update({measure: 1 + amount}) for sample in e.samples[-2:]]


def only_the_daemon_was_killed(evidence):
    for fault in evidence.faults:
        fault["kind"] = plan.DAEMON_KILL


def a_young_daemon_doubles(evidence):
    for sample in evidence.samples:
        sample["jobs"] = 1
    rise("memory", 50 * 2**20)(evidence)


def too_many_sessions(evidence):
    runs = [a_run(number, 60, 61, "done") for number in range(checks.SESSIONS_KEPT)]
    evidence.tasks[0]["runs"] += runs
    evidence.sessions += [run["session"] for run in runs]


SPOILERS = {
    checks.ran_to_its_end: [
        lambda e: e.jobs.pop(),
        lambda e: e.faults.pop(),
        lambda e: e.errors.append("It is stuck."),
        lambda e: e.log_errors.append("Traceback"),
    ],
    checks.each_job_made_its_tasks: [
        lambda e: e.tasks.pop(),
        lambda e: e.tasks.append(e.tasks[0]),
    ],
    checks.each_task_ended_as_its_model_behaved: [
        lambda e: e.tasks[0].update(status="running"),
        lambda e: e.tasks[0].update(status="blocked"),
        lambda e: e.tasks[0].update(result=""),
        lambda e: e.tasks[1].update(status="done"),
        lambda e: e.tasks[1].update(blocked_reason="out of attempts"),
    ],
    checks.each_blocked_task_is_before_a_person: [
        lambda e: e.alerts.clear(),
        lambda e: e.heard.pop("job1"),
    ],
    checks.no_side_effect_came_twice_unexplained: [
        lambda e: e.effects.clear(),
        lambda e: e.effects.append([DONE, "46", "1"]),
        lambda e: e.effects.append([DONE, "55", "1"]),
        lambda e: e.effects[1].__setitem__(2, "0"),
        lambda e: e.tasks[0]["runs"][0].update(outcome="no verdict"),
        only_the_daemon_was_killed,
    ],
    checks.each_result_was_heard_once: [
        lambda e: e.heard.update({ROOM: ""}),
        lambda e: e.heard.update({ROOM: e.heard[ROOM] * 2}),
        lambda e: e.heard.update({"irc #two": e.heard[ROOM]}),
        lambda e: e.heard.update(job1=e.heard["job1"] * 2),
    ],
    checks.the_daemon_is_flat: [
        lambda e: e.samples[-1].update(pid=2),
        a_young_daemon_doubles,
        *(rise(measure, most + 1) for measure, most in checks.MOST_GROWTH.items()),
    ],
    checks.records_keep_step_with_tasks: [rise("chat records", 3), rise("token sums", 2)],
    checks.old_sessions_are_deleted: [lambda e: e.sessions.clear(), too_many_sessions],
}


def test_sound_evidence_passes(evidence):
    assert summary(evidence).count("passed: ") == len(checks.CHECKS)


@pytest.mark.parametrize(
    ("check", "spoil"), [(check, spoil) for check in checks.CHECKS for spoil in SPOILERS[check]]
)
def test_spoilt_evidence_fails(evidence, check, spoil):
    spoil(evidence)
    assert list(check(evidence))
    assert "FAILED" in summary(evidence)


def test_a_short_soak_has_every_habit_origin_and_fault():
    jobs = plan.jobs(7, len(plan.HABITS))
    assert {job.habit for job in jobs} == set(plan.HABITS)
    assert {job.origin for job in jobs} == {plan.COMMAND, plan.FORUM, *plan.CHATS}
    assert len({fault.kind for fault in plan.faults(7, len(jobs))}) == 3
    assert jobs == plan.jobs(7, len(jobs)) != plan.jobs(8, len(jobs))
