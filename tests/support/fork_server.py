"""The program behind `forks.py`. It imports the daemon once, and forks for each request.

A request is one byte on standard input, with three descriptors: a socket, and the new process's
output and errors. The socket brings what to run, and takes back the pid and then the exit status.
"""

import gc
import importlib
import json
import os
import socket
import sys
import time
from contextlib import suppress

# Of our own modules, only those that every daemon loads: the others are still imported when needed.
PRELOADED = [
    "agent_todo_daemon.cli.daemon",
    "agent_todo_daemon.daemon.loop",
    "agent_todo_daemon.daemon.once",
    "apprise",
    "cryptography.hazmat.primitives.asymmetric.ed25519",
    "cryptography.hazmat.primitives.serialization",
    "jinja2",
    "markdown_it",
    "mdit_py_plugins.tasklists",
    "nats",
    "prometheus_client",
    "psutil",
    "starlette.applications",
    "urllib.request",
    "uvicorn",
    "websockets.asyncio.client",
]


def serve():
    """Return only in a child of the server, with a request's descriptors."""
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 3)[1]:
            if os.fork() == 0:
                return descriptors
            for descriptor in descriptors:
                os.close(descriptor)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    os._exit(0)


def start(link, out, err):
    """Return the source to run, in a further child. Its parent stays to report how it ends."""
    with socket.socket(fileno=link) as caller, caller.makefile("rb") as lines:
        request = json.loads(lines.readline())
        if pid := os.fork():
            os.close(out)
            os.close(err)
            with suppress(OSError):
                caller.sendall(b"%d\n" % pid)
                caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)
    for number, descriptor in enumerate([os.open(os.devnull, os.O_RDONLY), out, err]):
        os.dup2(descriptor, number)
        os.close(descriptor)
    os.chdir(request["folder"])
    os.umask(request["umask"])
    os.environ.clear()
    os.environ.update(request["env"])
    time.tzset()
    sys.argv[:] = ["-c", *request["arguments"]]
    return request["source"]


if __name__ == "__main__":
    for name in PRELOADED:
        importlib.import_module(name)
    sys.modules["apprise"].Apprise.instantiate("json://localhost")  # It loads all of its plugins.
    gc.freeze()  # Else each child's collector would touch, and so copy, all of this memory.
    exec(start(*serve()), {"__name__": "__main__"})
