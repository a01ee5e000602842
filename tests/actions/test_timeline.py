import random
from datetime import UTC, datetime, timedelta, timezone

from agent_todo_daemon.actions.timeline import Event, Timeline


def test_many_events_come_back_whole_and_in_order_with_ties_as_they_were_added():
    chance, first = random.Random(1), datetime(2027, 1, 4, tzinfo=UTC)
    zones = [timezone(timedelta(hours=hours)) for hours in (-12, 0, 14)]
    timeline, events = Timeline(), []
    assert not timeline
    for number in range(25_000):
        at = (first + timedelta(seconds=chance.randrange(500))).astimezone(chance.choice(zones))
        events.append(Event(at, "main", str(number), "周报 \udcff", "done", "a\nb"))
        timeline.extend(events[-1:])
    assert timeline
    assert list(timeline) == list(timeline) == sorted(events, key=lambda event: event.at)
