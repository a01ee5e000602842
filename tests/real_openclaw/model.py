"""A scripted model behind OpenAI's chat API.

`model.script(step, ...)` gives it the steps of tests/support/script.py.
"""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.script import Exec, Refuse, Script

_OPENCLAWS_OWN = "<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>"


class Model(ThreadingHTTPServer):
    """`requests` holds the time and the last message of each, and `conversations` all its messages.

    `tools` names those that the last request offered, and `sizes` has each request's characters.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests = []
        self.conversations = []
        self.tools, self.sizes = [], []
        self.script = Script("HEARTBEAT_OK")
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.reset()
        self.shutdown()
        self.server_close()

    def reset(self):
        """Let go of every request that is held, and forget the script and the requests."""
        self.script("HEARTBEAT_OK")
        self.script.release_all()
        self.requests, self.conversations, self.sizes = [], [], []

    def handle_error(self, request, client_address):
        """A gateway that is killed leaves its request unread."""


def _text_of(message):
    content = message.get("content") or ""
    return content if isinstance(content, str) else "".join(p.get("text", "") for p in content)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        request = json.loads(body)
        self.server.sizes.append(len(body))
        self.server.tools = [tool["function"]["name"] for tool in request.get("tools", [])]
        messages = [(message["role"], _text_of(message)) for message in request["messages"]]
        messages = [(role, text) for role, text in messages if not text.startswith(_OPENCLAWS_OWN)]
        self.server.conversations.append(messages)
        self.server.requests.append((time.time(), *messages[-1]))
        step = self.server.script.answer_to(messages)
        if isinstance(step, Refuse):
            self._refuse(step)
        elif isinstance(step, Exec):
            function = {"name": "exec", "arguments": json.dumps({"command": step.command})}
            call = {"index": 0, "id": f"call{time.time_ns()}", "type": "function"}
            said = {"content": step.text} if step.text else {}
            delta = said | {"tool_calls": [call | {"function": function}]}
            self._stream(delta, "tool_calls", step.tokens)
        else:
            self._stream({"content": step.text}, "stop", step.tokens)

    def _refuse(self, step):
        body = json.dumps({"error": {"message": step.message}}).encode()
        self.send_response(step.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, delta, reason, tokens=0):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        usage = {"prompt_tokens": tokens - 1, "completion_tokens": 1, "total_tokens": tokens}
        for choice, more in (
            ({"delta": {"role": "assistant"} | delta}, {}),
            ({"delta": {}, "finish_reason": reason}, {"usage": usage} if tokens else {}),
        ):
            chunk = {
                "id": "x",
                "object": "chat.completion.chunk",
                "choices": [{"index": 0} | choice],
            }
            self.wfile.write(f"data: {json.dumps(chunk | more)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass
