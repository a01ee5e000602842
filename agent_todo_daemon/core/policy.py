"""How one agent is served. The values here are the defaults."""

from __future__ import annotations

from datetime import datetime, timedelta, tzinfo

ALL_DAY = "00:00-24:00"


class Policy:
    """Checked settings as plain JSON values, so that a workspace's cache can hold them."""

    language: str = "en"
    timezone: str = ""  # The system's.
    enabled: bool = True
    schedule: str = "* * * * *"
    claim_on_change: bool = True
    active_hours: str = ALL_DAY
    inbox: str = ".agent-todo/inbox.md"
    heartbeat: str = "auto"

    def __init__(self, **chosen: object) -> None:
        vars(self).update(chosen)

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
