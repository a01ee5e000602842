"""A stand-in for the `openclaw` program. Its answers have the shapes of the real one's."""

import json
import socket
import socketserver
import threading
from contextlib import suppress

from tests.support.home import write

SOURCE = """
import json, os, sys, time
from pathlib import Path

state, arguments = Path(os.environ["HOME"]) / "openclaw-stand-in", sys.argv[1:]
if arguments == ["--version"]:
    sys.exit(print(f"OpenClaw {(state / 'version').read_text()} (eb377ac)"))
is_down = (state / "down").exists()
call = {"arguments": arguments, "is_down": is_down, "folder": os.getcwd(), "pid": os.getpid()}
with (state / "calls").open("a") as calls:
    print(json.dumps(call | {"config": os.environ.get("OPENCLAW_CONFIG_PATH")}), file=calls)
while (state / "hung").exists():
    time.sleep(0.02)
if is_down:
    print(json.dumps({"ok": False, "error": {"message": "Gateway not reachable"}}))
    sys.exit(1)
if "call" in arguments and (state / "gateway").exists():
    import socket

    port, token = (state / "gateway").read_text().split()
    method = arguments[arguments.index("call") + 1]
    given = arguments[arguments.index("--params") + 1] if "--params" in arguments else "{}"
    try:
        with socket.socket() as link, link.makefile("rb") as lines:
            link.connect(("127.0.0.1", int(port)))
            hello = {"auth": {"token": token}, "scopes": ["operator.admin"]}
            for number, (name, params) in enumerate([("connect", hello), (method, json.loads(given))]):
                request = {"type": "req", "id": number, "method": name, "params": params}
                link.sendall(json.dumps(request).encode() + b"\\n")
                answer = next(f for f in map(json.loads, lines) if f.get("id") == number)
        error = answer.get("error") and answer["error"] | {"type": "gateway_request_error"}
    except Exception:
        error = {"type": "gateway_transport_error", "message": "gateway closed (1006)"}
    if error and (state / "version").read_text().startswith("2026.3"):
        kind = "GatewayClientRequestError" if "code" in error else "Error"
        sys.exit(f"Gateway call failed: {kind}: {error['message']}")
    print(json.dumps({"ok": False, "error": error} if error else answer["payload"]))
    sys.exit(bool(error))
print("[plugins] a line that is not JSON")
scratch = state / "scratch"
if arguments[:2] == ["agents", "list"] and (state / "roster").exists():
    print((state / "roster").read_text())
elif arguments[:2] == ["agents", "list"]:
    listed = json.loads((state.parent / ".openclaw/openclaw.json").read_text())["agents"]["list"]
    print(json.dumps([row | {"workspace": os.path.expanduser(row["workspace"])} for row in listed]))
elif arguments[:2] == ["cron", "list"]:
    print(json.dumps({"jobs": [{"id": "j1", "declarationKey": "heartbeat:main"}]}))
elif "--expected-revision" in arguments:
    assert arguments[arguments.index("--expected-revision") + 1] == "7"
    scratch.write_text(sys.stdin.read())
elif arguments[:2] == ["cron", "scratch"]:
    print(json.dumps({"scratch": {"content": scratch.read_text()}, "currentRevision": 7}))
else:
    print(json.dumps({"status": "accepted"}))
"""


class StandIn:
    def __init__(self, home, version="2026.3.24"):
        self.state = home.path / "openclaw-stand-in"
        self.down, self.hung = self.state / "down", self.state / "hung"
        write(self.state / "version", version)
        write(self.state / "calls", "")
        home.program("openclaw", SOURCE)

    def roster(self, **workspaces):
        """Say what `agents list` prints. Until then it is what the config lists."""
        rows = [{"id": name, "workspace": str(path)} for name, path in workspaces.items()]
        write(self.state / "roster", json.dumps(rows))

    def pass_calls_to(self, gateway, entrance):
        """Have `gateway call` reach a stand-in gateway, with credentials that only it knows."""
        write(self.state / "version", gateway.version)
        write(self.state / "gateway", f"{entrance.server_address[1]} {gateway.token}")

    @property
    def calls(self):
        lines = (self.state / "calls").read_text().splitlines(keepends=True)
        return [json.loads(line) for line in lines if line.endswith("\n")]


class Entrance(socketserver.ThreadingTCPServer):
    """Where the program reaches a stand-in gateway, with one frame on each line.

    Importing a WebSocket library would make each call four times as costly.
    """

    daemon_threads = True
    request_queue_size = 128

    def __init__(self, serve):
        super().__init__(("127.0.0.1", 0), lambda link, *_: serve(_Client(link)))
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Client:
    """What the gateway uses of a WebSocket connection."""

    def __init__(self, link):
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = link
        self._sending = threading.Lock()

    def send(self, frame):
        with self._sending, suppress(OSError):
            self.socket.sendall(frame.encode() + b"\n")

    def __iter__(self):
        with suppress(OSError), self.socket.makefile("rb") as lines:
            yield from (line for line in lines if line.endswith(b"\n"))
