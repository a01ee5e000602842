"""An agent program for `run`, which asks this process for the steps of tests/support/script.py."""

import json
import socketserver
import threading

from tests.support.script import Exec, Script

_PROGRAM = """
import json, os, socket, subprocess, sys

messages = [["user", sys.stdin.buffer.read().decode()]]
while True:
    with socket.create_connection(("127.0.0.1", {port})) as link:
        link.sendall(json.dumps(messages).encode() + b"\\n")
        step = json.loads(link.makefile().readline())
    if "command" not in step:
        break
    subprocess.run(["/bin/sh", "-c", step["command"]], env={{"PATH": os.defpath}})
    messages.append(["tool", ""])
sys.stdout.buffer.write(step["text"].encode())
"""


class ScriptedCommand(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, home):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = Script("TASK_DONE")
        self.program = home.program("agent", _PROGRAM.format(port=self.server_address[1]))
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.script.release_all()
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A program that is stopped does not read its answer."""


class _Handler(socketserver.StreamRequestHandler):
    def handle(self):
        step = self.server.script.answer_to(json.loads(self.rfile.readline()))
        answer = {"command": step.command} if isinstance(step, Exec) else {"text": step.text}
        self.wfile.write(json.dumps(answer).encode() + b"\n")
