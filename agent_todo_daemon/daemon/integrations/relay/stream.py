"""The broker's stream of hand-offs, and this machine's consumer of it."""

from __future__ import annotations

import logging

from nats.js import api
from nats.js.client import JetStreamContext
from nats.js.errors import APIError, NotFoundError

from agent_todo_daemon.daemon.integrations.relay.messages import PREFIX
from agent_todo_daemon.errors import AgentTodoError, Refused
from agent_todo_daemon.language import Phrase

log = logging.getLogger(__name__)

STREAM = "agent-todo"
_ACK_WAIT_SECONDS = 30.0


async def open_stream(jetstream: JetStreamContext) -> api.StreamInfo:
    """One that exists is left as its owner has tuned it, but refused if it would lose offers."""
    try:
        info = await jetstream.stream_info(STREAM)
    except NotFoundError:
        subjects = [f"{PREFIX}.*.*.*"]
        retention = api.RetentionPolicy.WORK_QUEUE
        await jetstream.add_stream(name=STREAM, subjects=subjects, retention=retention)
        info = await jetstream.stream_info(STREAM)
    if info.config.retention == api.RetentionPolicy.INTEREST:
        raise Refused(
            "The broker's stream {stream} has `interest` retention, which drops a hand-off to a "
            "machine that has not connected yet.",
            "{remedy}",
            stream=STREAM,
            remedy=_remedy(),
        )
    return info


async def mend_if_files_are_gone(jetstream: JetStreamContext, refusal: APIError) -> None:
    """nats-server 2.9 can remove the files of a stream that is made while the old one is deleted.

    It then delivers nothing, and soon stores nothing. A purge gives the stream new files.
    """
    if "no such file or directory" not in (refusal.description or ""):
        return
    state = (await jetstream.stream_info(STREAM)).state
    try:  # If this can be read, there is something to lose, or another daemon has mended it.
        await jetstream.get_msg(STREAM, state.first_seq or 1)
    except NotFoundError:
        await jetstream.purge_stream(STREAM)
        log.warning(
            "relay: the broker had lost the files of the stream %s, which is now empty", STREAM
        )


def drawback_of(info: api.StreamInfo) -> AgentTodoError | None:
    """Name what is amiss with a stream that can still be used."""
    if info.config.retention == api.RetentionPolicy.LIMITS:
        cause = Phrase("has `limits` retention, so it keeps every hand-off that was delivered")
    elif info.config.max_age:
        cause = Phrase("has a maximum age, so it drops hand-offs to a machine that is off for long")
    else:
        return None
    return Refused(
        "The broker's stream {stream} {cause}.",
        "{remedy}",
        stream=STREAM,
        cause=cause,
        remedy=_remedy(),
    )


async def open_inbox(
    jetstream: JetStreamContext, host: str, is_stuck: bool = False
) -> JetStreamContext.PullSubscription:
    """Keep the host's consumer, which knows what was taken, unless it was cut off in mid-work.

    A broker that was killed can restore a consumer that waits for a message which has since been
    removed, and nats-server 2.9 then delivers nothing more through it. One that was cut off is
    therefore made anew where it had got to, which also brings its messages again at once.
    """
    # What one workspace cannot take yet stays pending, and must not hold up the rest.
    config = api.ConsumerConfig(ack_wait=_ACK_WAIT_SECONDS, max_ack_pending=-1)
    subject = f"{PREFIX}.{host}.*.*"
    try:
        old = await jetstream.consumer_info(STREAM, host)
    except NotFoundError:
        return await jetstream.pull_subscribe(subject, host, STREAM, config)
    stream = await jetstream.stream_info(STREAM, subjects_filter=subject)
    keeps_history = stream.config.retention == api.RetentionPolicy.LIMITS
    # A broker killed between noting an acknowledgement and removing its message keeps that.
    held = sum((stream.state.subjects or {}).values())
    has_passed_some = not keeps_history and held > (old.num_pending or 0)
    # After a power cut the stream may have lost messages whose numbers the consumer has passed.
    is_ahead = _place(old.delivered) > stream.state.last_seq
    is_ours = old.config.filter_subject == subject
    if is_stuck or old.num_ack_pending or has_passed_some or is_ahead or not is_ours:
        if keeps_history and is_ours and not is_ahead:
            config.deliver_policy = api.DeliverPolicy.BY_START_SEQUENCE
            config.opt_start_seq = max(_place(old.ack_floor) + 1, old.config.opt_start_seq or 1)
        await jetstream.delete_consumer(STREAM, host)
    return await jetstream.pull_subscribe(subject, host, STREAM, config)


def _place(sequence: api.SequenceInfo | None) -> int:
    return sequence.stream_seq if sequence else 0


def _remedy() -> Phrase:
    return Phrase(
        "Remove it with `nats stream rm {stream}`. The daemon then makes one with `workqueue` "
        "retention, and open hand-offs are sent again.",
        stream=STREAM,
    )
