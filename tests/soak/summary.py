"""A soak's result, for a person to read."""

from collections import Counter

from tests.soak import checks

_SHOWN = 10


def summary(evidence):
    runs = [run for task in evidence.tasks for run in task.get("runs", [])]
    effects, measures = checks.effects_by_task(evidence), checks.growth(evidence)
    measures = {name: pair for name, pair in measures.items() if name not in ("at", "pid")}
    lines = [
        f"Seed {evidence.seed}: {len(evidence.jobs)} of {evidence.planned} jobs in "
        f"{evidence.seconds} s, with {evidence.model_calls} model calls",
        f"Asked by: {_counted(job['origin'].split()[0] for job in evidence.jobs)}",
        f"Faults: {_counted(fault['kind'] for fault in evidence.faults)}",
        f"Tasks: {_counted(task['status'] for task in evidence.tasks)}",
        f"Runs: {_counted(run.get('outcome') or 'open' for run in runs)}",
        f"Side effects: {len(evidence.effects)}, repeats: {len(evidence.effects) - len(effects)}",
        f"Said again in a chat: {evidence.repeated}",
        f"Sessions: {len(evidence.sessions)}, of tasks: {len(checks.task_sessions(evidence))}",
        "The last daemon, in the second and in the last quarter of its life:",
        *(f"  {name}: {early:,.0f} and {late:,.0f}" for name, (early, late) in measures.items()),
    ]
    for check, found in checks.problems(evidence).items():
        lines.append(f"FAILED ({len(found)}): {check}" if found else f"passed: {check}")
        lines += [f"  {problem}" for problem in found[:_SHOWN]]
    return "\n".join(lines)


def _counted(names):
    return ", ".join(f"{name} {count}" for name, count in Counter(names).most_common())
