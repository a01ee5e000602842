"""A server on loopback that takes Apprise's posts: json://, or another service's in JSON."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.home import wait_for


class Webhook(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"json://user:s3cret@127.0.0.1:{self.server_port}/t0ken"
        self.is_failing = False
        self.refuses = lambda body: False
        self.may_answer = threading.Event()
        self.may_answer.set()
        self.failures = 0
        self.received = []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.may_answer.set()
        self.shutdown()
        self.server_close()

    @property
    def titles(self):
        return [alert["title"].removeprefix("[agent-todo] ") for alert in self.received]

    def wait_for(self, count):
        wait_for(lambda: len(self.received) >= count)
        return self.titles


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if is_failing := self.server.is_failing or self.server.refuses(body):
            self.server.failures += 1
        else:
            self.server.received.append(body)
        self.server.may_answer.wait()
        with suppress(OSError):  # The sender may have stopped waiting.
            self.send_response(500 if is_failing else 200)
            self.end_headers()

    def log_message(self, *_):
        pass
