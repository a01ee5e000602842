from datetime import UTC, datetime, timedelta

MONDAY_AT_EIGHT = datetime(2027, 1, 4, 8, 0, tzinfo=UTC)


class Clock:
    def __init__(self):
        self.now = MONDAY_AT_EIGHT

    def read(self):
        return self.now

    def advance(self, **span):
        self.now += timedelta(**span)
