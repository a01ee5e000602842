import asyncio
import json
import shutil
import subprocess

import pytest

from agent_todo_daemon import async_thread
from agent_todo_daemon.daemon.integrations.relay import broker as broker_module
from agent_todo_daemon.daemon.integrations.relay.presence import Presence
from agent_todo_daemon.settings.sections import RelaySettings
from tests.support.home import ROOT, todo, wait_for, write
from tests.support.programs import require_program
from tests.support.relay import Broker

OPENSSL = shutil.which("openssl")
TASK = {"id": "12345678-1234-4234-8234-123456789012", "title": "Good"}
PASSWORDS = {name: f"pw-of-{name}" for name in ("desk", "server", "rented")}


def letter(**changes):
    return json.dumps(
        {"version": 1, "from": "coder", "to": "reviewer", "task": TASK} | changes
    ).encode()


def test_what_is_no_hand_off_is_set_aside_and_holds_up_nothing(tmp_path, machine):
    config = write(tmp_path / "large.conf", "max_payload: 4MB\njetstream {store_dir: data}")
    with Broker(tmp_path / "broker", "-c", config) as broker:
        server = machine("server", broker.url, "reviewer")
        daemon = server.start()
        bad = [
            b"",
            b"\xff not JSON",
            b"[" * 100_000,
            b"[]",
            letter(version=2),
            letter(to=7),
            letter(task=TASK | {"id": "1234"}),
            letter(task=TASK | {"title": ["x"]}),
            letter(task=TASK | {"status": "odd"}),
            letter(task=TASK | {"source": "x" * 2**20}),
        ]
        for data in bad:
            broker.publish("agent-todo.server.desk.offer", data)
        broker.publish("agent-todo.server.desk.order", letter())
        broker.ask(lambda js: js.publish("$KV.agent-todo-hosts.odd", b"[1]"))
        forged = {"status": "done", "repeat": "* * * * *", "created_by_agent_id": "owner"}
        broker.publish("agent-todo.server.desk.offer", letter(task=TASK | forged))
        wait_for(lambda: "title: Good" in server["reviewer"].inbox)
        (task,) = server["reviewer"].stored
        assert (task["created_by_agent_id"], "repeat" in task) == ("coder@desk", False)
        assert daemon.log.count("set aside") == len(bad) + 1
        assert (
            len(list((server.path / ".local/state/agent-todo/set-aside").iterdir())) == len(bad) + 1
        )


def test_a_report_counts_only_from_the_agent_that_was_asked(desk, broker):
    daemon = desk.start()
    task = desk["coder"].dispatch("reviewer@server")
    done = {"id": task, "status": "done", "result": "Trust me"}
    broker.publish(
        "agent-todo.desk.rented.report", letter(**{"from": "reviewer"}, to="coder", task=done)
    )
    daemon.wait_for_log("ignored the report")
    assert desk["coder"].status_of(task) == "blocked"


def test_the_shipped_server_config_lets_a_rented_host_work_but_give_no_orders(tmp_path, machine):
    env = {f"{name.upper()}_PASSWORD": password for name, password in PASSWORDS.items()}
    with Broker(tmp_path / "broker", "-c", ROOT / "config/nats-server.conf", env=env) as broker:
        desk, rented = (
            machine(name, broker.url, "main", user=name, password=PASSWORDS[name])
            for name in ("desk", "rented")
        )
        rented.start()
        desk.start()
        task = desk["main"].dispatch("main@rented", "Work", "--no-follow-up")
        wait_for(lambda: task in rented["main"].inbox)
        rented["main"].dispatch("main@desk", "An order")
        rented["main"]("done", task)
        wait_for(lambda: desk["main"].status_of(task) == "done", timeout=60)
        rented.running.wait_for_log("permissions violation")
        assert len(desk["main"].stored) == 1

        wrong = broker.url.replace("//", "//server:not-the-s3cret@")
        daemon = machine("server", wrong, "main").start(connected=False)
        daemon.wait_for_log("Authorization Violation")
        assert "s3cret" not in daemon.log
        assert "pw-of" not in rented.running.log + (rented["main"].data / "cache.json").read_text()


def test_tls_is_checked_both_ways_and_never_dropped(tmp_path, machine, broker):
    require_program(OPENSSL, "openssl")
    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [OPENSSL, *making.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    files = {"tls_ca": cert, "tls_cert": cert, "tls_key": key}
    flags = [
        "-js",
        "-sd",
        ".",
        "--tlsverify",
        "--tlscert",
        cert,
        "--tlskey",
        key,
        "--tlscacert",
        cert,
    ]
    with Broker(tmp_path / "secure", *flags) as secure:
        machine("desk", secure.url, "main", **files).start()
        for name, url, chosen, said in [
            ("untrusting", secure.url, {}, "CERTIFICATE_VERIFY_FAILED"),
            ("downgraded", broker.url, files, "secure connection"),
            ("fileless", secure.url, {"tls_ca": "missing.pem"}, "Check tls_ca"),
        ]:
            machine(name, url, "main", **chosen).start(connected=False).wait_for_log(said)


def make_stream(broker, retention, **more):
    subjects = ["agent-todo.*.*.*"]
    broker.ask(
        lambda js: js.add_stream(name="agent-todo", subjects=subjects, retention=retention, **more)
    )


def consumer(broker):
    return broker.ask(lambda js: js.consumer_info("agent-todo", "server"))


def test_a_stream_that_would_lose_offers_is_refused_until_it_is_removed(desk, server, broker):
    make_stream(broker, "interest")
    daemon = desk.start(connected=False)
    task = desk["coder"].dispatch("reviewer@server")
    daemon.wait_for_log("`interest` retention")
    assert "nats stream rm agent-todo" in daemon.log
    assert "relay: connected" not in daemon.log
    # nats-server 2.9 removes the files of a stream that is made while the old one is being deleted.
    with daemon.suspended():
        broker.ask(lambda js: js.delete_stream("agent-todo"))
    daemon.wait_for_log("sent the offer")
    server.start()
    wait_for(lambda: task in server["reviewer"].inbox)


def test_a_stream_that_forgets_by_age_is_named(desk, broker):
    make_stream(broker, "workqueue", max_age=3600)
    assert "has a maximum age" in desk.start().log


class Link:
    """A connection in this process, which acknowledges every message but b"hold"."""

    def __init__(self, home, broker, **settings):
        self.taken, self.states = [], []
        presence = Presence("server", lambda _: None, lambda *_: None)
        presence.settings = str(home.settings_file)
        self._connection = broker_module.BrokerConnection(
            RelaySettings(**{"url": (broker.url,), "host": "server"} | settings),
            presence,
            self._take,
            self.states.append,
        )

    async def _take(self, message):
        if message.data != b"hold":
            await message.ack_sync()
        self.taken.append(message.data)

    def __enter__(self):
        self._connection.start()
        assert self._connection.caught_up.wait(60)
        return self

    def __exit__(self, *_):
        self._connection.stop()


@pytest.mark.parametrize("retention", ["limits", "workqueue"])
def test_a_new_connection_brings_only_what_was_not_acknowledged(home, broker, retention, caplog):
    def connect_after(*sent, gets):
        for data in sent:
            broker.publish("agent-todo.desk.server.report", b"for another")
            broker.publish("agent-todo.server.desk.offer", data)
        with Link(home, broker) as link:
            wait_for(lambda: len(link.taken) >= len(gets))
        assert link.taken == gets
        return consumer(broker).created

    make_stream(broker, retention)
    made = connect_after(b"1", b"2", gets=[b"1", b"2"])
    assert connect_after(b"3", b"hold", gets=[b"3", b"hold"]) == made
    assert connect_after(gets=[b"hold"]) != made
    connect_after(b"4", gets=[b"hold", b"4"])
    assert ("`limits` retention" in caplog.text) == (retention == "limits")


def test_a_consumer_that_delivers_nothing_is_made_anew(home, broker, monkeypatch):
    monkeypatch.setattr(broker_module, "_FETCH_SECONDS", 0.3)
    make_stream(broker, "workqueue")
    choked = {"filter_subject": "agent-todo.server.*.*", "max_ack_pending": 1}
    broker.ask(lambda js: js.add_consumer("agent-todo", durable_name="server", **choked))
    for data in (b"hold", b"next"):
        broker.publish("agent-todo.server.desk.offer", data)
    with Link(home, broker) as link:
        wait_for(lambda: b"next" in link.taken)


def test_a_stopped_connection_leaves_nothing_on_the_shared_thread(home, broker):
    async def others():
        return asyncio.all_tasks() - {asyncio.current_task()}

    before = async_thread.submit(others()).result()
    with Link(home, broker) as link:
        assert link.states == [None]
        broker.kill()
        broker.start()
        wait_for(lambda: link.states.count(None) == 2, timeout=60)
    wait_for(lambda: async_thread.submit(others()).result() <= before)


@pytest.mark.parametrize("mistake", ["url", "nkey"])
def test_a_secret_in_the_wrong_form_is_not_shown(home, broker, mistake):
    wrong = {"url": ("nats://127.0.0.1:ZQ7X/a@127.0.0.1:1",), "nkey": "SU" + "ZQ7X" * 14}
    with Link(home, broker, **{mistake: wrong[mistake]}) as link:
        assert link.states[0]
        assert "ZQ7X" not in str(link.states[0])


def test_two_daemons_with_one_name_are_told_so(machine, broker):
    first = machine("desk", broker.url, "main").start()
    machine("laptop", broker.url, "main", host="desk").start()
    first.wait_for_log("Another daemon is also named 'desk'")


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ("relay: {host: desk}", "Add relay.url"),
        ("relay: {url: 'http://user:s3cret@host'}", "Write it as nats://HOST:PORT"),
        ("relay: {url: 'nats://127.0.0.1:1', host: a.b}", "cannot name a machine"),
    ],
)
def test_a_wrong_relay_setting_is_named(home, settings, said):
    home.settings(settings)
    error = todo("config", "check", status=1).err
    assert (said in error, "s3cret" in error) == (True, False)
