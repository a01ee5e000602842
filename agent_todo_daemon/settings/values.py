"""One function for each kind of setting: text as typed in, a checked value out."""

from __future__ import annotations

import difflib
import os
import re
import unicodedata
import zoneinfo
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction

from agent_todo_daemon.core.details import count_in, seconds_in
from agent_todo_daemon.core.handoff import is_host_name
from agent_todo_daemon.core.policy import ALL_DAY
from agent_todo_daemon.errors import Refused
from agent_todo_daemon.language import language_named
from agent_todo_daemon.parsing.repeats import as_cron

Typed = str | list[str]

_YES = ("true", "yes", "on", "1")
_NO = ("false", "no", "off", "0")
_MOST_TOKENS = 10**12
_TOKEN_UNITS = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}
_CLOCK = r"(\d{1,2})(?::([0-5]\d))?"


def text(typed: Typed) -> str:
    if not isinstance(typed, str):
        raise Refused("This must be a single value.", "Put it in quotes.")
    if not typed.strip():
        raise Refused(
            "It is empty.", "Give a value, in quotes if it starts with # or &, or remove the key."
        )
    return typed.strip()


def texts(typed: Typed) -> tuple[str, ...]:
    return tuple(map(text, [typed] if isinstance(typed, str) else typed))


def unjoined(check: Callable[[Typed], object]) -> Callable[[Typed], object]:
    """For a key beside a secret, which a missing comma would join to its value."""

    def checked(typed: Typed) -> object:
        if re.search(r"@|[\s,;，](\S*[:=：]|token|password)", text(typed)):
            raise Refused("This must be a single value.", "Give each key a line of its own.")
        return check(typed)

    return checked


def boolean(typed: Typed) -> bool:
    word = text(typed).lower()
    if word not in _YES + _NO:
        raise Refused("'{value}' is not a yes or a no.", "Use true or false.", value=typed)
    return word in _YES


def one_of(*choices: str) -> Callable[[Typed], str]:
    def choice(typed: Typed) -> str:
        word = text(typed).lower().replace("_", "-")
        word = "off" if word in _NO else word
        if word not in choices:
            raise Refused(
                "'{value}' is not known.",
                "Use one of {choices}.",
                value=typed,
                choices=", ".join(choices),
            )
        return word

    return choice


def count(typed: Typed) -> int:
    return count_in(text(typed))


def token_budget(typed: Typed) -> int:
    """Return 0 for no limit."""
    if typed == "":
        return 0
    number = r"\d{1,13}|\d{1,3}(?:[,_]\d{3}){1,4}|\d{1,4}\.\d{1,6}(?= ?[kmb])"
    if match := re.fullmatch(rf"({number}) ?([kmb]?)", text(typed).lower()):
        amount = Fraction(re.sub("[,_]", "", match[1])) * _TOKEN_UNITS[match[2]]
        if amount.denominator == 1 and 1 <= amount <= _MOST_TOKENS:
            return int(amount)
    raise Refused(
        "'{value}' is not a number of tokens.",
        "Write it as 500k, 2M or 1,000,000, up to 10^12, or as null for no limit.",
        value=typed,
    )


def duration(typed: Typed) -> int:
    return seconds_in(text(typed))


def delay(typed: Typed) -> int:
    return 0 if text(typed) == "0" else seconds_in(text(typed), least=0)


def wake(typed: Typed) -> str | list[str]:
    if isinstance(typed, list):
        if typed and typed[0].strip():
            return typed
    else:
        with suppress(Refused):
            return one_of("auto", "openclaw", "off")(typed)
    # The value is not repeated: a command may hold a secret.
    raise Refused(
        "This is not a way to wake an agent.",
        'Use auto, openclaw, off, or a command as a list of arguments: ["my-agent", "--once"].',
    )


def command(typed: Typed) -> list[str]:
    if isinstance(typed, list) and typed and typed[0].strip():
        return typed
    raise Refused("This is not a command.", 'Give it as a list of arguments: ["make", "test"].')


def check_name(typed: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,63}", typed):
        raise Refused("A check's name is not usable.", "Use letters, digits, - and _.")
    return typed


def check_names(typed: Typed) -> list[str]:
    return list(dict.fromkeys(map(check_name, texts(typed))))


def alert_target(number: int) -> Callable[[str], str]:
    def checked(typed: str) -> str:
        if chat := re.fullmatch(r"openclaw:([\w-]+):(\S.*)", typed, re.IGNORECASE):
            return f"openclaw:{chat[1].lower()}:{chat[2]}"
        if not re.match(r"(?!openclaw:)[a-z0-9+]+://", typed, re.IGNORECASE):
            raise Refused(
                "Entry {number} is not a URL or a chat.",
                'Use an Apprise URL in quotes, such as "ntfys://example.org/topic", or '
                '"openclaw:CHANNEL:TARGET".',
                number=number,
            )
        return typed

    return checked


def url(*schemes: str) -> Callable[[Typed], str]:
    def checked(typed: Typed) -> str:
        scheme, _, rest = text(typed).partition("://")
        if scheme.lower() not in schemes or not _is_location(rest):
            # The value is not repeated: it may hold a secret.
            raise Refused(
                "This is not a usable address.",
                "Write it as {scheme}://HOST:PORT.",
                scheme=schemes[0],
            )
        return f"{scheme.lower()}://{rest}"

    return checked


def _is_location(rest: str) -> bool:
    """Check what follows the scheme: a host, and a port that is a number if there is one."""
    host = rest.rpartition("@")[2].partition("/")[0]
    return bool(re.fullmatch(r"[^\s/]\S*", rest) and re.fullmatch(r"(\[.+\]|[^:]+)(:\d*)?", host))


def host_name(typed: Typed) -> str:
    if not is_host_name(name := text(typed).lower()):
        raise Refused(
            "'{value}' cannot name a machine.", "Use letters, digits, - and _.", value=typed
        )
    return name


def language(typed: Typed) -> str:
    return language_named(text(typed)) or one_of("en", "zh")(typed)


def schedule(typed: Typed) -> str:
    return as_cron(text(typed))


def schedule_or_off(typed: Typed) -> str:
    return "" if text(typed).lower() in _NO else schedule(typed)


def timezone(typed: Typed) -> str:
    name = text(typed)
    try:
        return zoneinfo.ZoneInfo(name).key
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        known = {zone.lower(): zone for zone in zoneinfo.available_timezones()}
    spelling = name.lower().replace(" ", "_")
    if spelling in known:
        return known[spelling]
    nearest = difflib.get_close_matches(spelling[:100], known, n=1, cutoff=0.75)
    raise Refused(
        "'{value}' is not a time zone.",
        "Use a name such as {example}.",
        value=name,
        example=known[nearest[0]] if nearest else "Asia/Shanghai",
    )


def hours(typed: Typed) -> str:
    """Return a span of the day as HH:MM-HH:MM."""
    plain = unicodedata.normalize("NFKC", text(typed))
    match = re.fullmatch(rf"{_CLOCK} ?(?:[-–—~]|to) ?{_CLOCK}", " ".join(plain.split()))
    if match:
        opens, closes = (f"{int(match[n]):02}:{match[n + 1] or '00'}" for n in (1, 3))
        closes = "24:00" if closes == "00:00" else closes
        if opens < "24:00" and closes <= "24:00" and opens != closes:
            return f"{opens}-{closes}"
    raise Refused(
        "'{value}' is not a span of the day.",
        'Write it as "09:00-18:00", "22:00-06:00" or, for all day, "{all_day}".',
        value=typed,
        all_day=ALL_DAY,
    )


def inbox_path(typed: Typed) -> str:
    path = os.path.normpath(text(typed))
    folder, name = os.path.split(path.lower())
    if path.startswith(("/", "~")) or path.split("/")[0] in (".", ".."):
        raise Refused(
            "'{value}' is not a file inside the workspace.",
            "Use a relative path such as .agent-todo/inbox.md.",
            value=typed,
        )
    is_ours = folder == ".agent-todo" and (
        name in ("lock", "paused") or name.endswith((".json", ".jsonl"))
    )
    if is_ours or path.lower() in ("heartbeat.md", ".agent-todo"):
        raise Refused(
            "'{value}' has another use, and the inbox would overwrite it.",
            "Use a relative path such as .agent-todo/inbox.md.",
            value=typed,
        )
    return path


def profile(typed: Typed) -> str:
    name = text(typed)
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", name):
        raise Refused(
            "'{value}' is not a profile's name.", "Use letters, digits, - and _.", value=name
        )
    return name
