"""Commands with which an owner steers work. First lines are those of agent-todo 1.2.1."""

from __future__ import annotations

from agent_todo_daemon.actions import steering
from agent_todo_daemon.actions.causes import Caller
from agent_todo_daemon.cli.call import Call, Reply
from agent_todo_daemon.cli.lines import announce, detail_lines
from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.selection import running_task
from agent_todo_daemon.core.task import all_fields
from agent_todo_daemon.errors import DamagedQueue, WrongUsage
from agent_todo_daemon.language import Phrase, one_line


def unblock(call: Call) -> Reply:
    if call.args.all == bool(call.args.id):
        raise WrongUsage("Give either a task's id or --all.")
    if call.args.all:
        return _unblock_all(call)
    task, was_blocked = steering.unblock(
        call.agent, call.args.id, call.args.note, Caller.of_process()
    )
    if task.relayed and task.is_delegated and task.delivered:
        return announce("✅ answer queued", task, title=task.title, to_agent=task.delegated_to)
    if was_blocked:
        return announce("✅ task unblocked", task, title=task.title)
    warning = Phrase("⚠️ Task [{id}] is {status}, not blocked.", id=task.id, status=task.status)
    return Reply(task, call.say(warning))


def note(call: Call) -> Reply:
    task = steering.add_note(call.agent, call.args.id, call.args.text)
    late = Phrase("it has started, so only a later attempt will read this")
    return announce(
        "📝 note kept", task, title=task.title, warning=call.say(late) * task.is_started
    )


def reopen(call: Call) -> Reply:
    task = steering.reopen(call.agent, call.args.id, call.args.note, Caller.of_process())
    return announce("✅ task reopened", task, title=task.title)


def move(call: Call) -> Reply:
    task = steering.move(call.agent, call.args.id, call.args.to_agent, Caller.of_process())
    return announce(
        "✅ task moved", task, title=task.title, to_agent=task.moved_to or task.owner_agent_id
    )


def skip(call: Call) -> Reply:
    task, following = steering.skip(call.agent, call.args.id)
    next_run = f"{following.text_of('not_before')} [{following.short_id}]" if following else ""
    return announce("⏭️ task skipped", task, title=task.title, next_run=next_run)


def cancel(call: Call) -> Reply:
    task = steering.cancel(call.agent, call.args.id, call.args.reason, call.args.attempt)
    return announce("❌ task cancelled", task, reason=task.result, repeat_ended=task.repeat)


def pause(call: Call) -> Reply:
    return _agent_state(call, "⏸️ agent paused", steering.pause(call.agent))


def resume(call: Call) -> Reply:
    return _agent_state(call, "▶️ agent resumed", steering.resume(call.agent))


def _unblock_all(call: Call) -> Reply:
    """With no queue named and none around, an owner means every agent's."""
    agent, tasks = call.agent, []
    is_for_one = call.locator.is_narrowed or call.locator.nearest
    for each in [agent] if is_for_one else map(agent.open, call.locator.specs_in_view()):
        try:
            tasks += steering.unblock_all(each, call.args.note, Caller.of_process())
        except DamagedQueue as error:
            if is_for_one:
                raise
            call.warn(error)
    lines = [announce("✅ task unblocked", task, title=task.title).text for task in tasks]
    none = call.say(Phrase("No task is out of attempts."))
    return Reply([all_fields(task) for task in tasks], *lines or [none])


def _agent_state(call: Call, headline: str, queue: Queue) -> Reply:
    agent_id = call.agent.spec.known_as()[0]
    task = running_task(queue)
    running = f"{task.short_id} {'' if task.chat else task.title}".strip() if task else ""
    return Reply(
        {"agent_id": agent_id, "paused": queue.is_paused},
        f"{headline} [{one_line(agent_id)}]",
        *detail_lines(3, still_running=running),
    )
