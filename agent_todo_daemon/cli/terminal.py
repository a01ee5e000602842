"""Drawing `status` in a terminal. All text goes in as `Text`, so that none is read as markup."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from rich import box
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from agent_todo_daemon.cli.screen import HEADINGS, NEEDS_A_PERSON, OTHER_MACHINES, Snapshot
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.queue.overview import AgentState

_STYLES = {"unreadable": "red", "working": "green", "claimed": "cyan", "paused": "yellow"}
_LINES_AROUND_ROWS = 6
_FEWEST_ROWS = 3


def show(take: Callable[[], Snapshot], every_seconds: float | None) -> None:
    console = Console()
    if every_seconds is None:
        console.print(_screen(take(), console.height))
        return
    with (
        suppress(KeyboardInterrupt),
        Live(console=console, screen=True, auto_refresh=False) as live,
    ):
        while True:
            live.update(_screen(take(), console.height), refresh=True)
            time.sleep(every_seconds)


def _screen(snapshot: Snapshot, height: int) -> RenderableType:
    lists = _list(snapshot, NEEDS_A_PERSON, snapshot.concerns(), "bold red", height // 3)
    lists += _list(snapshot, OTHER_MACHINES, snapshot.machines(), "bold", height // 6)
    room = max(height - len(lists) - _LINES_AROUND_ROWS, _FEWEST_ROWS)
    agents = snapshot.agents
    if len(agents) > room:
        agents = sorted(agents, key=AgentState.urgency)[:room]
    headline = Text(snapshot.headline(), "green" if snapshot.daemon else "bold red")
    rest = _rest(snapshot, len(snapshot.agents) - len(agents))
    return Group(headline, Text(), _table(snapshot, agents), *rest, *lists)


def _table(snapshot: Snapshot, agents: list[AgentState]) -> Table:
    columns = [
        Column(Text(snapshot.say(heading)), no_wrap=True, ratio=1 if name == "task" else None)
        for name, heading in HEADINGS.items()
    ]
    columns[0].max_width = 16
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, padding=0, expand=True)
    for state in agents:
        name, activity, *cells = snapshot.row(state)
        style = _STYLES.get(state.activity, "dim")
        table.add_row(Text(name, "bold"), Text(activity, style), *map(Text, cells))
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
