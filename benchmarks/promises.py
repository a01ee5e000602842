"""Precision and recall of the promise finder, on model-written, model-labelled final replies."""

import json
from datetime import datetime
from pathlib import Path
from typing import NamedTuple
from zoneinfo import ZoneInfo

from agent_todo_daemon.parsing.promises import find_promises

CASES = Path(__file__).parents[1] / "tests" / "cases"
NOW = datetime(2027, 1, 6, 10, tzinfo=ZoneInfo("Asia/Shanghai"))
LANGUAGES = {"en": "English", "zh-Hans": "Simplified", "zh-Hant": "Traditional"}


class Outcome(NamedTuple):
    """A labelled reply, and whether a promise was found in it."""

    text: str
    kind: str
    language: str
    is_promise: bool
    was_found: bool


def outcomes(path: Path) -> list[Outcome]:
    return [
        Outcome(
            case["text"],
            case.get("kind", ""),
            case.get("language", ""),
            case["promise"],
            bool(find_promises(case["text"], NOW)),
        )
        for case in map(json.loads, path.read_text(encoding="utf-8").strip().split("\n"))
    ]


def _share(part: int, whole: int) -> str:
    return f"{part / whole:.3f} ({part}/{whole})" if whole else "n/a"


def _figures(results: list[Outcome]) -> str:
    hits = sum(result.is_promise and result.was_found for result in results)
    return (
        f"precision {_share(hits, sum(result.was_found for result in results))}, "
        f"recall {_share(hits, sum(result.is_promise for result in results))}"
    )


def report(path: Path) -> None:
    """Print totals only, so that a run shows nothing to tune on."""
    results = outcomes(path)
    print(f"  {path.name}, {len(results)} replies")
    print(f"    {'All':12} {_figures(results)}")
    for code, name in LANGUAGES.items():
        print(f"    {name:12} {_figures([one for one in results if one.language == code])}")
    for prefix, name in (("waits-for-approval", "approval"), ("awaits-", "a choice or an answer")):
        waiting = [one.was_found for one in results if one.kind.startswith(prefix)]
        print(f"    Waiting for {name}: {sum(waiting)} of {len(waiting)} made a task")


def measure() -> None:
    report(CASES / "replies-held-out.jsonl")


if __name__ == "__main__":
    measure()
