"""All that a soak saw, as the plain data that `evidence.json` holds."""

from dataclasses import dataclass, field


@dataclass
class Evidence:
    seed: int
    planned: int
    seconds: int = 0
    model_calls: int = 0
    repeated: int = 0  # How often a person had to say something again.
    jobs: list = field(default_factory=list)  # Those that were handed out.
    tasks: list = field(default_factory=list)  # As they are stored.
    faults: list = field(default_factory=list)
    effects: list = field(default_factory=list)  # Task, time, and whether its brief had a warning.
    promises: dict = field(default_factory=dict)  # How often the model promised each job.
    heard: dict = field(default_factory=dict)  # By chat, and by job for a forum topic.
    alerts: list = field(default_factory=list)
    samples: list = field(default_factory=list)
    sessions: list = field(default_factory=list)
    log_errors: list = field(default_factory=list)
    errors: list = field(default_factory=list)  # Why the soak itself could not go on.
