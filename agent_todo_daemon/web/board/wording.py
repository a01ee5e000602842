"""Times, lengths, events and sentences, in the reader's language and the settings' time zone."""

from __future__ import annotations

import re
import time
from datetime import datetime

from markupsafe import Markup

from agent_todo_daemon.core.clock import DAY, HOUR, MINUTE
from agent_todo_daemon.core.fields import read_time
from agent_todo_daemon.core.policy import Policy
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase
from agent_todo_daemon.parsing.repeats import describe
from agent_todo_daemon.web.board.names import EVENTS, STATES
from agent_todo_daemon.web.pages import offset_label, time_element


class Wording:
    """Puts values into words for one page."""

    def __init__(self, language: str, policy: Policy) -> None:
        self._language = language
        self._policy = policy
        self.zone = policy.zone()

    def say(self, text: Phrase | AgentTodoError) -> str:
        phrase = text.phrase if isinstance(text, AgentTodoError) else text
        return self._for_a_page(phrase).render(self._language).strip()

    def advice(self, text: Phrase | AgentTodoError | str) -> Markup:
        """As `say`, with the commands that stand in backticks set as code."""
        parts = re.split("`([^`]+)`", text if isinstance(text, str) else self.say(text))
        code = Markup("<code>{}</code>")
        return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))

    def length(self, seconds: float) -> str:
        return self.say(rough_length(seconds))

    def ago(self, moment: float | str) -> str:
        if isinstance(moment, str):
            if not (read := read_time(moment)):
                return moment
            moment = read.timestamp()
        return self.say(Phrase("{age} ago", age=rough_length(time.time() - moment)))

    def tokens(self, count: int) -> str:
        if count < 0:
            return self.say(Phrase("no tokens reported"))
        return self.say(Phrase("{count} tokens", count=f"{count:,}"))

    def event(self, name: object) -> str:
        """A hand-off's record has its receiver's events, each after that agent's id."""
        agent_id, colon, event = str(name).rpartition(": ")
        return agent_id + colon + (self.say(EVENTS[event]) if event in EVENTS else event)

    def repeat(self, stored: str) -> str:
        try:
            return describe(stored, self._language)
        except Refused:  # It was spoiled in an editor.
            return stored

    def zone_note(self) -> str:
        offset = offset_label(datetime.now(self.zone))
        name = self._policy.timezone
        zone = f"{name} ({offset})" if name not in ("", offset) else offset
        return self.say(Phrase("Times are in {zone}.", zone=zone))

    def _for_a_page(self, phrase: Phrase) -> Phrase:
        """The same sentences serve the terminal, where times and statuses stay as stored."""
        values = dict(phrase.values)
        for name, value in values.items():
            if isinstance(value, Phrase):
                values[name] = self._for_a_page(value)
            elif name == "time":
                values[name] = time_element(str(value), self.zone).striptags()
            elif name == "status" and value in STATES:
                values[name] = STATES[value].render(self._language).lower()
        return Phrase(phrase.template, **values)


def rough_length(seconds: float) -> Phrase:
    whole = max(int(seconds), 0)
    if whole >= 2 * DAY:
        return Phrase("{count} days", count=whole // DAY)
    if whole >= HOUR:
        return Phrase("{hours} h {count} min", hours=whole // HOUR, count=whole % HOUR // MINUTE)
    if whole >= MINUTE:
        return Phrase("{count} min", count=whole // MINUTE)
    return Phrase("{count} s", count=whole)
