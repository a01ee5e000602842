"""Finished tasks as an archive holds them."""

import json

from tests.support.home import write


def finished(number, at, tokens=100, **fields):
    """A task that was added, run and done at one moment."""
    time = at.isoformat(timespec="seconds")
    return {
        "id": f"{number:08x}-old",
        "title": f"Job {number}",
        "status": "done",
        "result": "Fine",
        **dict.fromkeys(("created_at", "updated_at", "completed_at"), time),
        "history": [{"at": time, "event": event} for event in ("added", "done")],
        "runs": [
            {"id": "r", "started_at": time, "ended_at": time, "outcome": "done", "tokens": tokens}
        ],
    } | fields


def write_archive(ws, tasks):
    lines = (json.dumps(task, ensure_ascii=False) + "\n" for task in tasks)
    write(ws.data / "archive.jsonl", "".join(lines))
