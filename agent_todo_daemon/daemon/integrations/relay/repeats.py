"""When an offer is made again. The broker can lose a message that it has acknowledged.

The receiver answers every offer with a report, so one repeat makes up for a loss in either
direction. Messages carry no `Nats-Msg-Id`, with which the broker would drop a repeat.
"""

from __future__ import annotations

import math

from agent_todo_daemon.core import answers
from agent_todo_daemon.core.clock import DAY, HOUR, LONG_AGO
from agent_todo_daemon.core.deliveries import WITHDRAWN, hand_off_state
from agent_todo_daemon.core.task import Task
from agent_todo_daemon.daemon.integrations.relay.messages import host_of
from agent_todo_daemon.daemon.integrations.relay.presence import Presence

FIRST_GAP = 20.0  # After an offer that has had no answer. It doubles with each repeat.
LONGEST_SILENCE = float(HOUR)  # Of a hand-off that the receiver is known to have.


def repeat_time(record: Task, presence: Presence) -> float:
    """Return the time after which the receiver's next announcement brings a repeat.

    So nothing is sent to a machine that is off, however long for.
    """
    state = hand_off_state(record)
    if not (record.delegated_to and state and state == record.delivered):
        return math.inf
    # An earlier release refuses a task that it has, if it has renamed the agent since.
    is_old = presence.marks.get(host_of(record.delegated_to)) == ""
    if is_old and (record.delegated_status or state == WITHDRAWN):
        return math.inf
    if state == WITHDRAWN and (record.is_ended_there or not record.offered_at):
        return math.inf
    if state == WITHDRAWN or not record.delegated_status or answers.on_their_way(record):
        gap = min(FIRST_GAP * 2 ** min(record.offer_repeats, DAY.bit_length()), DAY)
        return (record.offered_at or LONG_AGO).timestamp() + gap
    last_word = max(record.offered_at or LONG_AGO, record.updated_at or LONG_AGO)
    return last_word.timestamp() + LONGEST_SILENCE


def is_repeat_due(record: Task, presence: Presence) -> bool:
    return presence.heard_at(host_of(record.delegated_to)) >= repeat_time(record, presence)
