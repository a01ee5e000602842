"""A queue in memory."""

import gc
import weakref

from agent_todo_daemon.core.queue import Queue
from agent_todo_daemon.core.task import Task


def test_a_task_does_not_keep_its_queue_in_memory():
    task = Task.new()
    gc.disable()
    try:
        queue = weakref.ref(Queue([task]))
        assert queue() is None
    finally:
        gc.enable()


def test_the_unfinished_tasks_follow_each_change():
    first, second = Task.new(), Task.new()
    queue = Queue([first])
    assert queue.unfinished() == [first]
    queue.keep(second)
    assert queue.unfinished() == [first, second]
    first.status = "done"
    assert queue.unfinished() == [second]
    first.status = "running"
    assert queue.with_status("running") == [first]
