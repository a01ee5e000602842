"""How one agent is served. The values here are the defaults."""

from __future__ import annotations

from datetime import datetime, timedelta, tzinfo

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

ALL_DAY = "00:00-24:00"
# Never cached: they may hold a secret, and an agent could put its own into the cache.
COMMANDS = ("wake_command", "run_command", "check_commands")


class Policy:
    """Checked settings as plain JSON values, which a cache can hold. Durations are seconds."""

    language: str = "en"
    timezone: str = ""  # The system's.
    enabled: bool = True
    schedule: str = "* * * * *"
    claim_on_change: bool = True
    active_hours: str = ALL_DAY
    inbox: str = ".agent-todo/inbox.md"
    heartbeat: str = "auto"
    wake: str = "auto"  # Or "openclaw", "off" or "command".
    wake_command: tuple[str, ...] = ()
    run_command: tuple[str, ...] = ()
    session: str = "task"  # Or "main".
    max_wakes_per_hour: int = 60
    lease: int = 2 * 3600
    max_attempts: int = 3
    retry_after: int = 5 * 60
    promises: bool = True
    max_promises_per_day: int = 50
    follow_up_after: int = 5 * 60
    max_chain: int = 20
    max_wait: int = 7 * 24 * 3600
    max_tokens_per_task: int = 0  # Zero here and below sets no limit.
    max_tokens_per_day: int = 0
    check_commands: dict[str, tuple[str, ...]] = {}  # noqa: RUF012
    check_names: list[str] = []  # noqa: RUF012
    always_check: list[str] = []  # noqa: RUF012
    check_timeout: int = 10 * 60
    has_alerts: bool = False
    has_forum: bool = False
    relay_host: str = ""  # This machine's name, if the relay is on.
    forum_name: str = ""  # The agent's id.

    def __init__(self, **chosen: object) -> None:
        vars(self).update(chosen)

    def checks_for(self, own: Sequence[str]) -> list[str]:
        """Name the checks that a task with these of its own must pass."""
        return list(dict.fromkeys([*own, *self.always_check]))

    def zone(self) -> tzinfo:
        """Return the time zone with its rules, for working out other dates than today."""
        if self.timezone:
            from zoneinfo import ZoneInfo

            return ZoneInfo(self.timezone)
        from dateutil.tz import tzlocal

        return tzlocal()

    def local(self, moment: datetime) -> datetime:
        """Return the moment on this agent's clock, with a fixed offset that is safe to add to."""
        local = moment.astimezone(self.zone() if self.timezone else None)
        return datetime.fromisoformat(local.isoformat())

    def is_active(self, now: datetime) -> bool:
        if self.active_hours == ALL_DAY:
            return True
        opens, closes = self.active_hours.split("-")
        clock = self.local(now).strftime("%H:%M")
        return opens <= clock < closes if opens < closes else not closes <= clock < opens

    def next_opening(self, now: datetime) -> datetime:
        """Return when the active hours next begin."""
        today = now.astimezone(self.zone()).replace(
            hour=int(self.active_hours[:2]), minute=int(self.active_hours[3:5]), second=0
        )
        opening = today if today.timestamp() > now.timestamp() else today + timedelta(days=1)
        return opening.replace(microsecond=0)
