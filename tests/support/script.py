"""What a scripted model does, for the stand-in gateway and for the real ones alike.

`script(step, ...)` gives the answers to the next requests, and the last to all that follow:

    script(Exec("touch made"), Say("Made it.\\nTASK_DONE", tokens=40))
    script(Stall(), "TASK_DONE")                # A string is short for Say.
    script(Refuse(401, "Bad key"))
    script(lambda messages: messages[-1][1])    # Messages are (role, text). It returns a step.
"""

import threading
from dataclasses import dataclass, field


@dataclass
class Say:
    text: str
    tokens: int = 10


@dataclass
class Exec:
    """Call the `exec` tool, after saying `text`."""

    command: str
    tokens: int = 10
    text: str = ""


@dataclass
class Refuse:
    status: int = 401
    message: str = "Incorrect API key provided"


@dataclass
class Stall:
    """Hold the request until `release` is called, and then answer with `then`."""

    then: object = "TASK_DONE"
    reached: threading.Event = field(default_factory=threading.Event)
    released: threading.Event = field(default_factory=threading.Event)

    def release(self):
        self.released.set()


class Script:
    """Hands out the steps, to any thread."""

    def __init__(self, *steps):
        self._steps = list(steps)
        self._stalls = []
        self._choosing = threading.Lock()

    def __call__(self, *steps):
        with self._choosing:
            self._steps = list(steps)

    def release_all(self):
        for stall in self._stalls:
            stall.release()

    def answer_to(self, messages, is_over=lambda: False):
        """Return a Say, an Exec or a Refuse, or None if the turn is over during a stall."""
        with self._choosing:
            step = self._steps.pop(0) if len(self._steps) > 1 else self._steps[0]
        while callable(step) or isinstance(step, Stall):
            if callable(step):
                step = step(messages)
                continue
            self._stalls.append(step)
            step.reached.set()
            while not step.released.wait(0.02):
                if is_over():
                    return None
            step = step.then
        return Say(step) if isinstance(step, str) else step
