"""`agent-todo log` and `usage`: what happened in the fleet, and what it cost."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from datetime import UTC, datetime

from agent_todo_daemon.actions.activity import Activity, Usage, activity_since
from agent_todo_daemon.actions.causes import Caller
from agent_todo_daemon.agents.agent import Agent
from agent_todo_daemon.chats.sight import Sight
from agent_todo_daemon.cli.call import NOTHING_MORE, Call, Reply
from agent_todo_daemon.cli.output import json_array, print_stream
from agent_todo_daemon.core.clock import age_text, time_text
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.core.task import short_id
from agent_todo_daemon.language import Phrase, one_line, shortened
from agent_todo_daemon.parsing.past import parse_since


def log(call: Call) -> Reply:
    """A long span has many events, so each is put into words only as it is printed."""
    activity, since, policy = _activity(call, "24h", with_events=True)
    rows = (e._asdict() | {"at": time_text(policy.local(e.at))} for e in activity.events)
    lines = (f"{line}\n" for line in _log_lines(call, activity, since, policy))
    print_stream(json_array(rows) if call.args.json else lines)
    return NOTHING_MORE


def usage(call: Call) -> Reply:
    activity, since, _ = _activity(call, "today", with_events=False)
    agents = [{"agent_id": name} | asdict(each) for name, each in activity.usage.items()]
    totals = {
        name: sum(getattr(each, name) for each in activity.usage.values())
        for name in ("runs", "tokens")
    }
    return Reply(
        {"since": time_text(since), "agents": agents, **totals},
        call.say(
            Phrase("Since {time}: runs {runs}, tokens {tokens}.", time=time_text(since), **totals)
        ),
        *_usage_lines(call, activity),
    )


def _activity(call: Call, default: str, with_events: bool) -> tuple[Activity, datetime, Policy]:
    registry = call.locator.registry()
    policy = registry.default_policy
    call.settings_language = policy.language
    now = datetime.now(UTC).astimezone(policy.zone())
    since = parse_since(call.args.since or default, now.replace(microsecond=0))
    agents = [Agent(registry, spec, call.warn) for spec in call.locator.specs_in_view()]
    sight = Sight(registry.origin.settings, Caller.of_process().session)
    hides = sight.hides if with_events else lambda _: True
    return activity_since(agents, since, hides=hides), since, policy


def _log_lines(call: Call, activity: Activity, since: datetime, policy: Policy) -> Iterator[str]:
    for event in activity.events:
        yield one_line(
            f"{policy.local(event.at):%m-%d %H:%M}  {event.agent_id}  {short_id(event.task_id)}  "
            f"{event.event}  {shortened(event.title, 60)}"
            + (f": {shortened(event.note, 160)}" if event.note else "")
        )
    if not activity.events:
        yield call.say(Phrase("Nothing has happened since {time}.", time=time_text(since)))
    if costs := _usage_lines(call, activity):
        yield from ("", *costs)


def _usage_lines(call: Call, activity: Activity) -> list[str]:
    return [_usage_line(call, name, each) for name, each in activity.usage.items() if each.runs]


def _usage_line(call: Call, agent_id: str, usage: Usage) -> str:
    line = Phrase(
        "- {agent}: runs {runs}, tokens {tokens}, time {time}",
        agent=agent_id,
        runs=usage.runs,
        tokens=usage.tokens,
        time=age_text(usage.seconds),
    )
    unknown = Phrase(
        "{line}. The runtime reported no tokens for {count}.", line=line, count=usage.unreported
    )
    return call.say(unknown if usage.unreported else line)
