"""The activity page: what the fleet did and what that cost, archive included."""

from __future__ import annotations

import json
from datetime import date, datetime, timedelta
from urllib.parse import urlencode

from starlette.requests import Request
from starlette.responses import Response

from agent_todo_daemon.actions.history import Place, newest_entries, start_of, sum_by_day
from agent_todo_daemon.actions.search import Search
from agent_todo_daemon.core.clock import LONG_AGO, NEVER
from agent_todo_daemon.errors import AgentTodoError, NotFound, Refused
from agent_todo_daemon.web.board.names import FINISHES, PROBLEMS
from agent_todo_daemon.web.board.page import Page

PAGE_SIZE = 50
_KINDS = {"": (), "finished": FINISHES, "problems": PROBLEMS}
_FILTERS = ("q", "agent", "show", "from", "to")
_DAY = timedelta(days=1)
_USUAL_CHART, _LONGEST_CHART = 14 * _DAY, 92 * _DAY
# Any zone's offset can be added to a time between these, and a year taken from it.
_EARLIEST, _LATEST = datetime(1000, 1, 1), datetime(9000, 1, 1)


def activity_page(request: Request) -> Response:
    page, asked = Page(request), request.query_params
    filters = {name: asked.get(name, "").strip() for name in _FILTERS}
    faults: dict[str, AgentTodoError] = {}
    agents = [
        page.site.agent(slug, lambda error: faults.update({str(error): error}))
        for slug in ([filters["agent"]] if filters["agent"] else page.site.specs)
    ]
    zone = page.site.registry.default_policy.zone()
    now = datetime.now(zone)
    first, last = _day(filters["from"]), _day(filters["to"])
    if first and last and first > last:
        first, last = last, first
    search = Search(
        since=start_of(first, zone) if first else LONG_AGO,
        until=start_of(last + _DAY, zone) if last else NEVER,
        words=filters["q"],
        kinds=_KINDS.get(filters["show"], ()),
    )
    before = _place(asked.get("before", ""))
    entries = newest_entries(agents, search, PAGE_SIZE + 1, before, now)

    def link(**changes: object) -> str:
        return "/activity?" + urlencode({k: v for k, v in (filters | changes).items() if v})

    period = None
    if not before:
        end = last or max(now.date(), first or date.min)
        start = max(first or end - _USUAL_CHART + _DAY, end - _LONGEST_CHART + _DAY)
        period = sum_by_day(agents, start, end, zone, search.words)
    has_more = len(entries) > PAGE_SIZE
    return page.draw(
        "activity",
        filters=filters,
        agents={slug: spec.known_as()[0] for slug, spec in page.site.specs.items()},
        faults=list(faults.values()),
        period=period,
        entries=entries[:PAGE_SIZE],
        link=link,
        newest=before and link(),
        older=has_more and link(before=json.dumps(entries[PAGE_SIZE - 1].place)),
    )


def _day(text: str) -> date | None:
    if not text:
        return None
    try:
        return min(max(date.fromisoformat(text), _EARLIEST.date()), _LATEST.date())
    except ValueError:
        raise Refused("'{text}' is not a date.", "Write it as 2026-03-24.", text=text) from None


def _place(text: str) -> Place | None:
    if not text:
        return None
    try:
        seconds, task_id, number, agent_id = json.loads(text)
        if _EARLIEST.timestamp() <= seconds <= _LATEST.timestamp():
            return float(seconds), str(task_id), int(number), str(agent_id)
    except (TypeError, ValueError, OverflowError, RecursionError):
        pass
    raise NotFound("There is no such page.")
