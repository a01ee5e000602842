"""Finding the gateway, and keeping a connection to it."""

import datetime
import json
import logging
import ssl
from contextlib import closing
from http import HTTPStatus

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from agent_todo_daemon.openclaw import NEW, OLD
from agent_todo_daemon.openclaw.config import read_config
from agent_todo_daemon.openclaw.gateway.endpoint import find_endpoint
from agent_todo_daemon.openclaw.gateway.errors import Rejected, Unanswered, Unreachable
from agent_todo_daemon.openclaw.location import locate
from agent_todo_daemon.runtimes.openclaw import OpenClawRuntime
from tests.support.gateway import Refusal, StandInGateway
from tests.support.home import wait_for, write
from tests.support.runs import Runs, loaded_config

USUAL = "ws://127.0.0.1:18789"
OWN = {"auth": {"token": "own"}}
TOKEN, URL, PORT = (f"OPENCLAW_GATEWAY_{name}" for name in ("TOKEN", "URL", "PORT"))


def remote(url, **more):
    return OWN | {"mode": "remote", "remote": {"url": url, **more}}


def found(home, gateway, variables=(), generation=NEW, **more):
    """Only work the address out. Nothing dials it."""
    home.openclaw(json.dumps({"gateway": gateway, **more}))
    location = locate({"HOME": str(home.path), **dict(variables)}, generation=generation)
    endpoint = find_endpoint(read_config(location).as_read_by(generation), location, generation)
    return endpoint and (endpoint.url, endpoint.token or endpoint.password)


@pytest.mark.parametrize(
    ("gateway", "variables", "expected"),
    [
        (OWN, {}, (USUAL, "own")),
        ({}, {}, None),
        ("nonsense", {}, None),
        ({"auth": {"mode": "none"}}, {}, (USUAL, "")),
        ({}, {TOKEN: " env "}, (USUAL, "env")),
        ({"remote": {"token": "far"}}, {}, (USUAL, "far")),
        ({"auth": {"mode": "password", "password": "pw"}}, {}, (USUAL, "pw")),
        ({"auth": {"mode": "password", "token": "own"}}, {}, None),
        ({"auth": {"token": "${MINE}"}}, {"MINE": "x"}, (USUAL, "x")),
        ({"auth": {"token": "$MINE"}}, {"MINE": "x"}, (USUAL, "x")),
        ({"auth": {"token": "${MINE}"}, "remote": {"token": "far"}}, {}, None),
        ({"auth": {"token": {"source": "env", "id": "MINE"}}}, {"MINE": "x"}, (USUAL, "x")),
        ({"auth": {"token": {"source": "store", "id": "MINE"}}}, {"MINE": "x"}, None),
        (OWN | {"port": 5}, {}, ("ws://127.0.0.1:5", "own")),
        (OWN | {"port": 5}, {PORT: "0.0.0.0:6"}, ("ws://127.0.0.1:6", "own")),
        (OWN | {"port": 5}, {PORT: "many"}, ("ws://127.0.0.1:5", "own")),
        (OWN | {"remote": {"url": "wss://far.test"}}, {}, (USUAL, "own")),
        (remote("wss://far.test", token="far"), {TOKEN: "env"}, ("wss://far.test", "far")),
        (remote("ws://far.test", token="far"), {}, None),
        (remote("ws://192.0.2.1", token="far"), {}, None),
        (remote("ws://localhost:port"), {}, None),
        (remote(""), {}, None),
        (OWN, {URL: "wss://far.test"}, None),
        (OWN, {URL: "wss://far.test", TOKEN: "env"}, ("wss://far.test", "env")),
    ],
)
@pytest.mark.parametrize("generation", [NEW, OLD])
def test_the_address_and_the_credentials(home, gateway, variables, expected, generation):
    assert found(home, gateway, variables, generation) == expected


@pytest.mark.parametrize(
    ("gateway", "variables", "newer", "older"),
    [
        (OWN, {TOKEN: "env"}, (USUAL, "own"), (USUAL, "env")),
        (OWN, {"OPENCLAW_PROFILE": "a"}, ("ws://127.0.0.1:22220", "own"), (USUAL, "own")),
        (remote("ws://10.0.0.2"), {}, ("ws://10.0.0.2", "own"), None),
    ],
)
def test_where_the_generations_differ(home, gateway, variables, newer, older):
    assert [found(home, gateway, variables, age) for age in (NEW, OLD)] == [newer, older]


def test_a_token_is_read_from_the_env_file(home):
    write(home.path / ".openclaw/.env", f"\ufeff# Mine\r\nexport {TOKEN}='kept'\r\n")
    assert found(home, {}) == (USUAL, "kept")


@pytest.mark.parametrize(
    ("content", "mode", "pointer", "access", "token"),
    [
        ('{"a/b": {"c": "kept"}}', "json", "/a~1b/c", 0o600, "kept"),
        ("kept\r\n", "singleValue", "value", 0o600, "kept"),
        ("kept", "singleValue", "value", 0o644, None),
        ("{", "json", "/a", 0o600, None),
        ("{}", "json", "/a", 0o600, None),
    ],
)
def test_a_token_is_read_from_a_file_of_secrets(home, content, mode, pointer, access, token):
    write(home.path / "secrets", content).chmod(access)
    secrets = {"providers": {"mine": {"source": "file", "path": "~/secrets", "mode": mode}}}
    gateway = {"auth": {"token": {"source": "file", "provider": "mine", "id": pointer}}}
    assert found(home, gateway, secrets=secrets) == (token and (USUAL, token))


def test_a_variable_outside_the_allowlist_is_not_read(home):
    secrets = {"providers": {"default": {"source": "env", "allowlist": []}}}
    gateway = {"auth": {"token": {"source": "env", "provider": "default", "id": "MINE"}}}
    assert found(home, gateway, {"MINE": "x"}, secrets=secrets) is None


@pytest.fixture
def gateway(home):
    with StandInGateway(home) as gateway:
        gateway.configure()
        yield gateway


def call(method="health", timeout=20):
    with closing(OpenClawRuntime(loaded_config(), lambda: None)) as runtime:
        return runtime.gateway.call(method, {}, timeout).result()


def test_the_connection_is_kept_and_each_new_one_is_announced(home, gateway):
    gateway.kill()
    with Runs(home.path, home.path) as runs:
        runs.runtime.connect()
        for count in (1, 2):
            gateway.start()
            wait_for(lambda count=count: len(runs.connections) == count)
            runs.runtime.follow(loaded_config())
            runs.runtime.check()
            gateway.kill()
    assert [method for method, _ in gateway.calls] == ["connect", "health"] * 2


def test_a_new_address_is_followed(home, gateway):
    with Runs(home.path, home.path) as runs, StandInGateway(home) as moved:
        runs.runtime.connect()
        wait_for(lambda: runs.connections)
        moved.configure()
        runs.runtime.follow(loaded_config())
        wait_for(lambda: moved.called("connect") and not gateway.clients)


def test_the_device_key_is_private_lasting_and_made_again_if_damaged(home, gateway):
    key = home.path / ".local/state/agent-todo/gateway.key"
    call()
    call()
    write(key, "damaged")
    call()
    first, second, third = (params["device"]["id"] for params in gateway.called("connect"))
    assert (first == second != third, key.stat().st_mode & 0o777) == (True, 0o600)


def test_a_password_serves(gateway):
    gateway.password = "a password"
    auth = {"mode": "password", "password": gateway.password}
    gateway.configure(gateway={"port": gateway.port, "auth": auth})
    assert call() == {"ok": True}


def test_credentials_that_are_refused_are_shown_once_and_the_program_takes_over(home, gateway):
    gateway.agents("ops")
    gateway.configure(gateway={"port": gateway.port, "auth": {"token": "stale"}})
    with Runs(home.path, home.path) as runs:
        runs.runtime.check()
        runs.runtime.check()
    tokens = [params["auth"]["token"] for params in gateway.called("connect")]
    assert tokens == ["stale", gateway.token, gateway.token]


def test_with_no_program_a_refusal_is_explained(gateway):
    gateway.token = "changed"
    with pytest.raises(Unreachable, match=r"token mismatch\. Check `gateway\.auth`"):
        call()


def test_with_neither_credentials_nor_a_program_nothing_is_dialled(gateway):
    gateway.configure(hide_token=True)
    with pytest.raises(Unreachable, match="Set OPENCLAW_GATEWAY_TOKEN"):
        call()
    assert gateway.calls == []


def test_no_error_or_log_holds_the_token(gateway, caplog):
    def echo(_):
        raise Refusal(f"{gateway.token} is not enough")

    caplog.set_level(logging.DEBUG)
    gateway.answers["health"] = echo
    with pytest.raises(Rejected, match=r"\*\*\* is not enough"):
        call()
    assert gateway.token not in caplog.text


def test_a_call_that_may_have_arrived_is_told_from_one_that_was_not_sent(gateway):
    gateway.answers["send"] = lambda _: gateway.drop()
    with pytest.raises(Unanswered):
        call("send")
    gateway.answers["send"] = lambda _: wait_for(lambda: not gateway.clients)
    with pytest.raises(Unanswered):
        call("send", timeout=0.05)
    gateway.kill()
    with pytest.raises(Unreachable, match=f"127.0.0.1:{gateway.port}, Connection refused"):
        call("send")


def test_neither_a_proxy_nor_a_redirect_gets_the_credentials(home, gateway, monkeypatch):
    def redirect(connection, _):
        response = connection.respond(HTTPStatus.FOUND, "")
        response.headers["Location"] = f"ws://127.0.0.1:{gateway.port}"
        return response

    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("ws_proxy", f"http://127.0.0.1:{gateway.port}")
    with StandInGateway(home, process_request=redirect) as front:
        front.configure()
        with pytest.raises(Unreachable, match="HTTP 302"):
            call()
    assert gateway.calls == []


def certificate(path):
    """Write a self-signed certificate with its key, and return its fingerprint."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name.from_rfc4514_string("CN=openclaw-gateway")
    made = x509.CertificateBuilder(
        name, name, key.public_key(), 1, now, now + datetime.timedelta(1)
    )
    signed, pem = made.sign(key, hashes.SHA256()), serialization.Encoding.PEM
    secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    write(path, signed.public_bytes(pem) + secret)
    return signed.fingerprint(hashes.SHA256()).hex(":").upper()


def test_over_tls_only_the_named_certificate_is_trusted(home):
    path = home.path / ".openclaw/gateway/tls/gateway-cert.pem"
    fingerprint = certificate(path)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    with StandInGateway(home, ssl=context) as gateway:
        url = f"wss://127.0.0.1:{gateway.port}"
        gateway.configure(gateway=gateway.section | {"tls": {"enabled": True}})
        assert call() == {"ok": True}
        gateway.configure(
            gateway=remote(url, token=gateway.token, tlsFingerprint=f"sha256:{fingerprint}")
        )
        assert call() == {"ok": True}
        for pin in ({"tlsFingerprint": certificate(home.path / "other.pem")}, {}):
            gateway.configure(gateway=remote(url, token=gateway.token, **pin))
            with pytest.raises(Unreachable, match="certificate"):
                call()
        assert len(gateway.called("connect")) == 2
