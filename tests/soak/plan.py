"""What a soak asks for and which faults it causes, drawn from its seed."""

import random
from dataclasses import dataclass

# Each agent's share of the jobs that come from no chat. OpenClaw keeps one agent's database open
# between turns, and opening another's costs more than a turn, so most of the work is main's.
AGENTS = {"main": 96, "ops": 4}
CHATS = ("irc #one", "irc #two", "telegram 5", "telegram 6")  # These talk to the agent main.
COMMAND, FORUM = "command", "forum"
MAX_ATTEMPTS, MAX_CHAIN = 2, 2

# How the model behaves, and in how many of a hundred jobs.
HABITS = {
    "finishes": 72,
    "asks": 6,
    "asks in vain": 1,
    "forgets the verdict": 6,
    "never gives a verdict": 1,
    "waits": 6,
    "fails once": 5,
    "always fails": 1,
    "adds tasks for ever": 1,
    "calls tools for ever": 1,
}
_ORIGINS = {COMMAND: 12, FORUM: 4} | dict.fromkeys(CHATS, 1)

DAEMON_KILL, GATEWAY_KILL, OUTAGE = "daemon killed", "gateway killed", "provider down"
# The last daemon lives through the rest of the jobs, or a leak would have no time to show.
_DAEMON_KILLED_UNTIL = 0.4


@dataclass(frozen=True)
class Job:
    """One thing that a person asks for. A chat's promise is for `delay` seconds later."""

    name: str
    origin: str
    agent: str
    habit: str
    delay: int = 0


@dataclass(frozen=True)
class Fault:
    """It comes `delay` seconds after the model has been called, once so many jobs are out."""

    after_jobs: int
    kind: str
    delay: float
    outage_seconds: float


def jobs(seed, count):
    chance = random.Random(f"jobs {seed}")
    drawn = zip(
        *(_dealt(kinds, count, chance) for kinds in (_ORIGINS, HABITS, AGENTS)), strict=True
    )
    return [
        Job(f"job{number:04}", origin, "main", habit, chance.choice((0, 0, 5)))
        if origin in CHATS
        else Job(f"job{number:04}", origin, agent, habit)
        for number, (origin, habit, agent) in enumerate(drawn)
    ]


def faults(seed, count):
    chance = random.Random(f"faults {seed}")

    def spread(kind, times, until):
        step = count * until / times
        return [
            Fault(
                int((n + chance.uniform(0.2, 1)) * step),
                kind,
                chance.random(),
                chance.uniform(3, 15),
            )
            for n in range(times)
        ]

    every = [
        *spread(DAEMON_KILL, max(2, count // 40), _DAEMON_KILLED_UNTIL),
        *spread(GATEWAY_KILL, max(1, count // 200), 0.9),
        *spread(OUTAGE, max(1, count // 200), 0.9),
    ]
    return sorted(every, key=lambda fault: fault.after_jobs)


def _dealt(weights, count, chance):
    """Each kind comes at least once, so that a short soak meets them all."""
    more = chance.choices(list(weights), list(weights.values()), k=count)
    cards = [*weights, *more][:count]
    chance.shuffle(cards)
    return cards
