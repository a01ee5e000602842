"""Precision, recall and deadline agreement of the promise detector, on model-labelled replies."""

import json
import re
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from agent_todo_daemon.errors import Refused
from agent_todo_daemon.parsing.promises import find_promises
from agent_todo_daemon.parsing.times import parse_deadline

CASES = Path(__file__).parents[1] / "tests" / "cases"
NOW = datetime(2027, 1, 6, 10, tzinfo=ZoneInfo("Asia/Shanghai"))


class PassResult(NamedTuple):
    text: str
    is_promise: bool
    was_found: bool
    deadline_agrees: bool


def outcomes(path: Path) -> list[PassResult]:
    """Deadlines are compared as moments. Where none is labelled, none may be found."""
    results = []
    for line in path.read_text(encoding="utf-8").strip().split("\n"):
        case = json.loads(line)
        promises = find_promises(case["text"], NOW)
        deadlines = {promise.deadline for promise in promises if promise.deadline} or {None}
        agrees = _moment(case["deadline_phrase"]) in deadlines
        results.append(PassResult(case["text"], case["commitment"], bool(promises), agrees))
    return results


def _moment(phrase: str | None) -> datetime | None:
    try:
        return parse_deadline(phrase, NOW) if phrase else None
    except Refused:
        return None


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.3f} ({part}/{whole})" if whole else "n/a"


def _figures(results: list[PassResult]) -> str:
    hits = [result for result in results if result.is_promise and result.was_found]
    return (
        f"precision {_share(len(hits), sum(result.was_found for result in results))}, "
        f"recall {_share(len(hits), sum(result.is_promise for result in results))}, "
        f"deadlines {_share(sum(hit.deadline_agrees for hit in hits), len(hits))}"
    )


def _language(text: str) -> str:
    return "Chinese" if re.search("[一-鿿]", text) else "English"


def measure() -> None:
    for path in sorted(CASES.glob("replies*.jsonl")):
        results = outcomes(path)
        print(f"  {path.name}, {len(results)} replies")
        print(f"    {'all':8} {_figures(results)}")
        for language in ("English", "Chinese"):
            part = [result for result in results if _language(result.text) == language]
            print(f"    {language:8} {_figures(part)}")
