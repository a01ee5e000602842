import json
import shutil
import subprocess

import pytest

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
    daemon.wait_for_log("took the report")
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
