"""A stand-in for OpenClaw's gateway, in this process. Its frames have the real ones' shapes.

    with StandInGateway(home, NEW) as gateway:      # Or OLD. It listens at once.
        ops, = gateway.agents("ops")                # As home.agents, with a `gateway` section.
        gateway.script(Exec("touch made"), "Made it.\\nTASK_DONE")     # See script.py.
        ...
        gateway.wait_for_turns(1)[0]["message"]

With no script, each turn answers "TASK_DONE". `Exec` really runs its command, in the workspace.

`turns` has the parameters of each `agent` call that began a turn, `calls` every (method, params),
`prompts` the messages of each model call, and `sessions` each session by its key.
`drop()` closes the connections. `kill()` and `start()` are a crash and a restart, after which NEW
resumes its turns under new ids. `configure()` adds the `gateway` section to the config that is
there. With `agents(..., hide_token=True)`, only the stand-in `openclaw` program can connect.
`answers[method] = function(params)` adds or replaces a method; it may raise `Refusal`.
"""

import base64
import json
import logging
import os
import signal
import socket
import subprocess
import threading
import time
import uuid
from contextlib import suppress
from dataclasses import dataclass, field

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from tests.support.home import free_port, wait_for
from tests.support.openclaw import Entrance, StandIn
from tests.support.script import Exec, Refuse, Script

NEW, OLD = "2026.9.6", "2026.3.24"
_QUIET = logging.Logger("stand-in", logging.CRITICAL)


class Refusal(Exception):
    def __init__(self, message, code="INVALID_REQUEST"):
        self.error = {"code": code, "message": message}


@dataclass
class Session:
    rows: list = field(default_factory=list)
    info: dict = field(default_factory=dict)
    lane: threading.Lock = field(default_factory=threading.Lock)


@dataclass(eq=False)
class _Turn:
    id: str
    params: dict
    client: object = None
    call_id: object = None
    has_begun: bool = False
    is_aborted: bool = False
    is_killed: bool = False
    final: dict | None = None
    over: threading.Event = field(default_factory=threading.Event)

    @property
    def key(self):
        return self.params["sessionKey"].lower()

    def is_cut_short(self):
        return self.is_aborted or self.is_killed


def _now():
    return int(time.time() * 1000)


def _send(client, frame):
    with suppress(ConnectionClosed):
        if client:
            client.send(json.dumps(frame))


class StandInGateway:
    """`yield_after` is the time after which a command goes to the background."""

    def __init__(self, home, version=NEW, **server_options):
        self.version, self.port, self.token = version, free_port(), os.urandom(16).hex()
        self.password = None
        self.yield_after = 10
        self.script = Script("TASK_DONE")
        self.turns, self.calls, self.prompts, self.sessions = [], [], [], {}
        self.clients = {}
        self.answers = {
            "health": lambda _: {"ok": True},
            "agent.wait": self._wait,
            "chat.history": self._history,
            "sessions.get": self._get,
            "sessions.list": self._list,
            "sessions.abort": self._abort,
            "sessions.steer": self._steer,
            "sessions.delete": self._delete,
        }
        if version == NEW:
            self.answers |= {"tasks.list": self._list_commands, "tasks.cancel": self._cancel}
        self._home, self._server_options = home, server_options
        self._workspaces, self._runs, self._commands = None, {}, []
        self._server, self._entrance = None, Entrance(self._serve)
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        self._entrance.close()
        for command in self._commands:
            self._end(command)

    @property
    def section(self):
        return {"port": self.port, "auth": {"mode": "token", "token": self.token}}

    def agents(self, *ids, hide_token=False, **more):
        """Write OpenClaw's config, with `more` at its top, and return the agents' workspaces."""
        self.program = StandIn(self._home, self.version)
        self.program.pass_calls_to(self, self._entrance)
        workspaces = self._home.agents(*ids)
        self._workspaces = {name: ws.path for name, ws in zip(ids, workspaces, strict=True)}
        self.configure(hide_token, **more)
        return workspaces

    def configure(self, hide_token=False, **more):
        file, section = self._home.openclaw_file, self.section
        if hide_token:
            section["auth"]["token"] = {"source": "exec", "provider": "vault", "id": "gateway"}
        config = json.loads(file.read_text()) if file.exists() else {}
        self._home.openclaw(json.dumps(config | {"gateway": section} | more))

    def wait_for_turns(self, count):
        wait_for(lambda: len(self.turns) >= count)
        return self.turns

    def called(self, method):
        return [params for name, params in self.calls if name == method]

    def start(self):
        self._booted_at = _now()
        self._server = serve(
            self._serve,
            sock=wait_for(self._listen),
            logger=_QUIET,
            max_size=None,
            **self._server_options,
        )
        cut_short = [turn for turn in self._runs.values() if turn.has_begun and not turn.final]
        self._runs = {}
        for turn in cut_short if self.version == NEW else ():
            source = {"kind": "internal_system", "sourceTool": "main_session_restart_recovery"}
            resumption = {
                "message": "[System] Your turn was interrupted.",
                "inputProvenance": source,
            }
            self._launch(_Turn(str(uuid.uuid4()), turn.params | resumption))
        self._listening = threading.Thread(target=self._server.serve_forever, daemon=True)
        self._listening.start()

    def drop(self):
        for client in list(self.clients):
            with suppress(OSError):
                client.socket.shutdown(socket.SHUT_RDWR)

    def kill(self):
        for turn in list(self._runs.values()):
            turn.is_killed = True
        server, self._server = self._server, None
        self.drop()
        if server:
            server.shutdown()
            self._listening.join()
        for turn in list(self._runs.values()):
            turn.over.wait(5)

    def forget_runs(self):
        """Lose the runs' keys and results, as the real one does after some minutes."""
        self._runs = {}

    def chat(self, session, message):
        """Begin a turn as a person's message in a chat would."""
        params = {"sessionKey": session, "message": message}
        self._launch(_Turn(str(uuid.uuid4()), params))

    def _listen(self):
        """A child that is just being started has a copy of the old socket, for a moment."""
        with suppress(OSError):
            return socket.create_server(("127.0.0.1", self.port))

    def _serve(self, client):
        nonce = str(uuid.uuid4())
        self.clients[client] = scopes = []
        challenge = {"nonce": nonce, "ts": _now()}
        try:
            _send(client, {"type": "event", "event": "connect.challenge", "payload": challenge})
            for frame in map(json.loads, client) if self._server else ():
                method, params = frame["method"], frame["params"]
                self.calls.append((method, params))
                arguments = (client, scopes, nonce, frame["id"], method, params)
                threading.Thread(target=self._answer, args=arguments, daemon=True).start()
        except ConnectionClosed:
            pass
        finally:
            del self.clients[client]

    def _answer(self, client, scopes, nonce, call_id, method, params):
        head = {"type": "res", "id": call_id}
        try:
            if method == "connect":
                payload = self._admit(params, nonce)
                scopes += params["scopes"]
            elif not scopes or (method == "sessions.delete" and "operator.admin" not in scopes):
                raise Refusal("missing scope: operator.admin")
            elif method in self.answers:
                payload = self.answers[method](params)
            elif method == "agent":
                return self._agent(client, call_id, params)
            else:
                raise Refusal(f"unknown method: {method}")
        except Refusal as refusal:
            return _send(client, head | {"ok": False, "error": refusal.error})
        return _send(client, head | {"ok": True, "payload": payload})

    def _admit(self, params, nonce):
        kind = "password" if self.password else "token"
        if params["auth"].get(kind) != (self.password or self.token):
            raise Refusal(f"unauthorized: gateway {kind} mismatch")
        if device := params.get("device"):
            who = params["client"]
            claims = ["v3", device["id"], who["id"], who["mode"], params["role"]]
            claims += [",".join(params["scopes"]), str(device["signedAt"])]
            claims += [params["auth"].get("token", ""), nonce, who["platform"], ""]
            key, signature = (
                base64.urlsafe_b64decode(device[name] + "==") for name in ("publicKey", "signature")
            )
            Ed25519PublicKey.from_public_bytes(key).verify(signature, "|".join(claims).encode())
        return {
            "server": {"version": self.version},
            "auth": {"scopes": params["scopes"]},
            "snapshot": {"uptimeMs": _now() - self._booted_at},
        }

    def _agent(self, client, call_id, params):
        run_id, head = params["idempotencyKey"], {"type": "res", "id": call_id}
        accepted = {"ok": True, "payload": {"runId": run_id, "status": "accepted"}}
        if known := self._runs.get(run_id):
            return _send(client, head | (known.final or accepted))
        if "no-such" in params.get("channel", ""):
            raise Refusal(f"invalid agent params: unknown channel: {params['channel']}")
        agent = params.get("agentId")
        if agent and self._workspaces is not None and agent not in self._workspaces:
            raise Refusal(f'invalid agent params: unknown agent id "{agent}"')
        accepted["payload"]["acceptedAt"] = _now()
        turn = _Turn(run_id, {"sessionKey": f"agent:{agent}:main"} | params, client, call_id)
        self._runs[run_id] = turn
        self.turns.append(params)
        _send(client, head | accepted)
        return self._launch(turn)

    def _launch(self, turn):
        self._runs[turn.id] = turn
        session = self.sessions.setdefault(turn.key, Session())
        session.info |= {"key": turn.key, "updatedAt": _now()}
        threading.Thread(target=self._run, args=[turn, session], daemon=True).start()

    def _run(self, turn, session):
        rows = []
        while not turn.is_cut_short() and not session.lane.acquire(timeout=0.02):
            pass
        if not turn.is_cut_short():
            turn.has_begun = True
            session.info |= {"status": "running", "startedAt": _now(), "updatedAt": _now()}
            self._event(turn, "lifecycle", phase="start")
            try:
                rows = self._converse(turn, session)
            finally:
                session.lane.release()
        if not turn.is_killed:
            self._finish(turn, session, rows)
        turn.over.set()

    def _converse(self, turn, session):
        mark = {"provenance": turn.params.get("inputProvenance")}
        if self.version == NEW:
            mark["idempotencyKey"] = f"{turn.id}:user"
        rows = []

        def add(role, text, *blocks, **more):
            content = [{"type": "text", "text": text}] if text else []
            rows.append({"role": role, "content": content + list(blocks), **more})
            rows[-1]["timestamp"] = _now()
            if self.version == NEW and role != "user":
                rows[-1]["__openclaw"] = {"runId": turn.id}
            session.rows.append(rows[-1])

        add("user", turn.params["message"], **mark)
        while not turn.is_cut_short():
            self.prompts.append([_as_prompt(row) for row in session.rows])
            step = self.script.answer_to(self.prompts[-1], turn.is_cut_short)
            if step is None or turn.is_cut_short():
                break
            if isinstance(step, Refuse):
                add(
                    "assistant",
                    "",
                    stopReason="error",
                    errorMessage=f"{step.status} {step.message}",
                )
                break
            usage = {"input": step.tokens - 1, "output": 1} if step.tokens else {}
            if step.text:
                self._event(turn, "assistant", text=step.text)
            if not isinstance(step, Exec):
                add("assistant", step.text, stopReason="stop", usage=usage)
                break
            add("assistant", step.text, {"type": "toolCall"}, stopReason="toolUse", usage=usage)
            self._event(turn, "tool", phase="start", name="exec")
            output, details = self._exec(turn, step.command)
            add("toolResult", output, toolName="exec", details=details)
            self._event(turn, "tool", phase="result", name="exec")
        return rows

    def _exec(self, turn, command):
        folder = (self._workspaces or {}).get(turn.key.split(":")[1], self._home.path)
        log, started_at = self._home.path / f"exec-{uuid.uuid4()}.log", _now()
        with log.open("wb") as out:
            process = subprocess.Popen(
                ["/bin/sh", "-c", command],
                cwd=folder,
                env=os.environ | {"PATH": os.environ["PATH"] + os.pathsep + os.defpath},
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                start_new_session=True,
            )
        self._commands.append(process)
        while process.poll() is None:
            if turn.is_cut_short():
                self._end(process)
            elif _now() - started_at > self.yield_after * 1000:
                threading.Thread(target=process.wait, daemon=True).start()
                running = {"status": "running", "pid": process.pid, "startedAt": started_at}
                running["sessionId"] = f"command-{process.pid}"
                return "Command still running", running
            time.sleep(0.005)
        return log.read_text(errors="replace").strip(), {"status": "completed"}

    def _end(self, command):
        if command.returncode is None:
            with suppress(ProcessLookupError):
                os.killpg(command.pid, signal.SIGKILL)
            command.wait()

    def _finish(self, turn, session, rows):
        answers = [row for row in rows if row["role"] == "assistant"]
        last = answers[-1] if answers else {}
        error = last.get("errorMessage")
        texts = [text for row in answers if (text := _as_prompt(row)[1])]
        usage = {
            part: sum(row.get("usage", {}).get(part, 0) for row in answers)
            for part in ("input", "output")
        }
        usage["total"] = sum((last.get("usage", {}) if self.version == OLD else usage).values())
        meta = {"agentMeta": {"usage": usage}, "aborted": turn.is_aborted}
        meta["stopReason"] = last.get("stopReason")
        shown = [error] if error else texts if self.version == OLD else texts[-1:]
        result = {"payloads": [{"text": text} for text in shown], "meta": meta}
        final = {"ok": True, "payload": {"runId": turn.id, "status": "ok", "result": result}}
        if self.version == NEW and turn.is_aborted:
            final["payload"] = {"runId": turn.id, "status": "timeout", "stopReason": "rpc"}
        elif self.version == NEW and error and len(answers) == 1:
            final = {"ok": False, "error": {"code": "UNAVAILABLE", "message": error}}
        elif self.version == NEW and (error or not texts):
            final["payload"]["status"] = "error"
            meta["error"] = {"kind": "incomplete_turn", "message": error or "No response."}
            del meta["stopReason"]
        if turn.has_begun and not any(o.has_begun for o in self._active(turn.key) if o is not turn):
            status = "killed" if turn.is_aborted else "failed" if error else "done"
            session.info |= {"status": status, "lastRunId": turn.id, "lastRunError": error}
        self._event(turn, "lifecycle", phase="error" if error else "end")
        turn.final = final
        _send(turn.client, {"type": "res", "id": turn.call_id} | final)

    def _event(self, turn, stream, **data):
        payload = {"runId": turn.id, "sessionKey": turn.key, "stream": stream, "data": data}
        for client in [turn.client] if stream == "tool" else list(self.clients):
            if self.clients.get(client) and not turn.is_killed:
                _send(client, {"type": "event", "event": "agent", "payload": payload})

    def _active(self, key):
        return [t for t in list(self._runs.values()) if t.key == key.lower() and not t.final]

    def _wait(self, params):
        turn = self._runs.get(params["runId"])
        (turn.over if turn else threading.Event()).wait(params["timeoutMs"] / 1000)
        return {"status": "ok" if turn and turn.final else "timeout"}

    def _get(self, params):
        rows = self.sessions.get(params["key"].lower(), Session()).rows
        if self.version == OLD and not any(row["role"] == "assistant" for row in rows):
            rows = []  # It stores nothing of a session before the model's first answer.
        return {"messages": rows[-params.get("limit", 200) :]}

    def _history(self, params):
        key = params["sessionKey"]
        history = self._get({"key": key, "limit": params.get("limit", 200)})
        if self.version == NEW:
            active = self._active(key)
            info = self.sessions.get(key.lower(), Session()).info
            history["sessionInfo"] = info | {"hasActiveRun": bool(active)}
            queued = [{"runId": t.id, "state": "queued"} for t in active if not t.has_begun]
            history["pendingInputs"] = {"items": queued}
            history["inFlightRun"] = next(({"runId": t.id} for t in active if t.has_begun), None)
        return history

    def _list(self, params):
        found = list(self.sessions.items())
        return {"sessions": [s.info for key, s in found if params.get("search", "") in key]}

    def _abort(self, params):
        turn = self._runs.get(params.get("runId"))
        if turn and self.version == NEW:
            turn.is_aborted = True
        return {"ok": True}

    def _list_commands(self, _):
        running = [command.pid for command in self._commands if command.returncode is None]
        return {"tasks": [{"id": str(pid), "sourceId": f"command-{pid}"} for pid in running]}

    def _cancel(self, params):
        (command,) = [c for c in self._commands if str(c.pid) == params["taskId"]]
        self._end(command)
        return {"found": True, "cancelled": True}

    def _steer(self, params):
        assert params["message"] == "/stop"
        for turn in self._active(params["key"]):
            turn.is_aborted = True
        return {"ok": True}

    def _delete(self, params):
        self._steer(params | {"message": "/stop"})
        return {"ok": True, "deleted": bool(self.sessions.pop(params["key"].lower(), None))}


def _as_prompt(row):
    role = "tool" if row["role"] == "toolResult" else row["role"]
    return role, "".join(block.get("text", "") for block in row["content"])
