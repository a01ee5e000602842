import json
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from agent_todo_daemon.parsing.times import find_time

REQUIRED = json.loads((Path(__file__).parents[1] / "cases/spoken-times.json").read_text("utf-8"))
# Monday 4 January 2027, 14:00, in Shanghai.
NOW = datetime.fromisoformat(REQUIRED["now"]).astimezone(ZoneInfo(REQUIRED["timezone"]))


# The wait for something to finish is not a time, and `capture` sets it.
@pytest.mark.parametrize("case", [c for c in REQUIRED["captured"] if "finishes" not in c["text"]])
def test_required_cases(case):
    found = find_time(case["text"], NOW)
    assert not (found and found.is_unclear)
    for name in case.keys() - {"text"}:
        moment = found and getattr(found, name)
        assert (moment and f"{moment:%Y-%m-%d %H:%M}") == case[name]
