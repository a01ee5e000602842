"""Drawing `status` in a terminal. All text goes in as `Text`, so that none is read as markup."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from rich import box
from rich.cells import cell_len
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from agent_todo_daemon.actions.overview import AgentOverview
from agent_todo_daemon.cli.screen import HEADINGS, NEEDS_A_PERSON, OTHER_MACHINES, Snapshot
from agent_todo_daemon.language import Phrase

_STYLES = {"unreadable": "red", "working": "green", "claimed": "cyan", "paused": "yellow"}
_LINES_AROUND_ROWS = 6
_FEWEST_ROWS = 3
_WIDEST_CELL = 15
_NARROWEST_TASK = 24
_LEAST_NEEDED = ("delegated", "blocked", "next", "wake")


def show(take: Callable[[], Snapshot], every_seconds: float | None) -> None:
    console = Console()
    if every_seconds is None:
        console.print(_screen(take(), *console.size))
        return
    with (
        suppress(KeyboardInterrupt),
        Live(console=console, screen=True, auto_refresh=False) as live,
    ):
        while True:
            live.update(_screen(take(), *console.size), refresh=True)
            time.sleep(every_seconds)


def _screen(snapshot: Snapshot, width: int, height: int) -> RenderableType:
    lists = _list(snapshot, NEEDS_A_PERSON, snapshot.concerns(width // 5), "bold red", height // 3)
    lists += _list(snapshot, OTHER_MACHINES, snapshot.machines(), "bold", height // 6)
    room = max(height - len(lists) - _LINES_AROUND_ROWS, _FEWEST_ROWS)
    agents = snapshot.agents
    if len(agents) > room:
        agents = sorted(agents, key=AgentOverview.urgency)[:room]
    headline = Text(snapshot.headline(), "green" if snapshot.daemon else "bold red")
    rest = _rest(snapshot, len(snapshot.agents) - len(agents))
    return Group(headline, Text(), _table(snapshot, agents, width), *rest, *lists)


def _table(snapshot: Snapshot, agents: list[AgentOverview], width: int) -> Table:
    """On a narrow screen, other columns give way to the task."""
    rows = [dict(zip(HEADINGS, snapshot.row(state), strict=True)) for state in agents]
    headings = {name: snapshot.say(heading) for name, heading in HEADINGS.items()}
    widths = {
        name: min(max(cell_len(row[name]) for row in [headings, *rows]), _WIDEST_CELL)
        for name in HEADINGS
        if name != "task"
    }
    empty = [name for name in _LEAST_NEEDED if all(row[name] == "-" for row in rows)]
    for name in (*empty, *_LEAST_NEEDED):
        if sum(widths.values()) + len(widths) + _NARROWEST_TASK > width:
            widths.pop(name, None)
    shown = [name for name in HEADINGS if name in widths or name == "task"]
    columns = [
        Column(
            Text(headings[name]), no_wrap=True, width=widths.get(name), ratio=name == "task" or None
        )
        for name in shown
    ]
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=0, expand=True)
    for state, row in zip(agents, rows, strict=True):
        styles = {"agent": "bold", "state": _STYLES.get(state.activity, "dim")}
        table.add_row(*(Text(row[name], styles.get(name, "")) for name in shown))
    return table


def _list(
    snapshot: Snapshot, heading: Phrase, items: list[str], style: str, room: int
) -> list[Text]:
    if not items:
        return []
    # A few may take several lines each. Many get one each.
    is_crowded = len(items) > _FEWEST_ROWS
    shown = [Text(f"- {item}", no_wrap=is_crowded, overflow="ellipsis") for item in items[:room]]
    return [Text(), Text(snapshot.say(heading), style), *shown, *_rest(snapshot, len(items) - room)]


def _rest(snapshot: Snapshot, count: int) -> list[Text]:
    more = Phrase("… and {count} more, which `agent-todo status | less` shows", count=count)
    return [Text(snapshot.say(more), "dim")] if count > 0 else []
