import pytest

from agent_todo_daemon.agents.discovery import load_config
from agent_todo_daemon.agents.registry import Origin
from agent_todo_daemon.errors import BadFile
from agent_todo_daemon.settings import load_settings
from tests.support.home import todo, write

PLACES = {
    "web.token": "web:\n  listen: 127.0.0.1:8737\n  token: %s\n",
    "forum.token": "forum:\n  token: %s\n  url: http://127.0.0.1:8080\n",
    "relay.token": "relay:\n  url: nats://127.0.0.1\n  token: %s\n",
    "relay.password": "relay:\n  url: nats://127.0.0.1\n  password: %s\n  user: desk\n",
    "alerts": "alerts:\n  - %s\n",
}
EVERYWHERE = """
web: {listen: "127.0.0.1:8737", token: "${WORD}"}
forum: {url: "http://127.0.0.1:8080", token: "a-${WORD}-$${WORD}"}
relay: {url: ["nats://desk:${WORD}@127.0.0.1"], host: desk, password: "${WORD}"}
alerts: ["json://127.0.0.1/${WORD}"]
"""


def load(home, content, **environment):
    return load_settings(str(home.settings(content)), environment=environment)


def secrets_file(home, content, mode=0o600):
    write(home.settings_file.with_name("secrets.env"), content).chmod(mode)


@pytest.mark.parametrize("key", PLACES)
@pytest.mark.parametrize(
    "typed",
    [
        *(f"{sign}Zq7x" for sign in "#&*!@%`|>[{'\""),
        *["", "''", "' '", "~", "null", "!!Zq7x", "!env Zq7x", "!Zq7x!a", "[Zq7x]", "{Zq7x: 1}"],
        *["Zq7x: 1", '"\\Zq7x"', "${Zq7x", "${Zq7x:-a}", "${}", "$ZQ7X", "$(cat Zq7x)"],
    ],
)
def test_a_secret_that_yaml_would_lose_is_refused_and_not_repeated(home, key, typed):
    with pytest.raises(BadFile, match=r"line \d") as caught:
        load(home, PLACES[key] % typed)
    assert "zq7x" not in str(caught.value).lower().replace(str(home.path).lower(), "")


@pytest.mark.parametrize(
    "content",
    [
        "web: {listen: '127.0.0.1:1', token:Zq7x}",
        "web: {listen: '127.0.0.1:1', token Zq7x}",
        "web: {listen: '127.0.0.1:1', token: ab,Zq7x}",
        "web: {listen: 127.0.0.1:1 token:Zq7x}",
        "web: {listen: 'http://me:Zq7x@127.0.0.1:1'}",
        "web:\n  listen: 127.0.0.1:1\n    token:Zq7x",
        "web:\n  listen: 127.0.0.1:1\n  token:Zq7x\n",
        "web:\n  listen: 127.0.0.1:1\n  tokn: Zq7x\n",
        "web: Zq7x",
        "forum:\n  url: http://127.0.0.1\n  poll: 5s\n   token=Zq7x",
        "forum: {url: 'me:Zq7x@127.0.0.1'}",
        "forum: {url: 'http://a', token: &Zq7x a}\nweb: {token: &Zq7x b}",
        "relay: {url: 'nats://a', host: desk password:Zq7x}",
        "relay: {url: 'http://Zq7x@a'}",
        "alerts:\ntgram://Zq7x/1:",
        "alerts: {tgram://Zq7x/1}",
        "timezone: UTC\n  tgram://Zq7x/1",
        "defaults: {run: agent, --key=Zq7x}",
        "defaults: {checks: {curl -u me:Zq7x}}",
    ],
)
def test_a_slip_beside_a_secret_does_not_show_it(home, content):
    home.settings(content)
    result = todo("config", "check", status=1)
    assert "Zq7x" not in result.out + result.err


@pytest.mark.parametrize("secret", ["#abc", "&abc", "*abc", "!abc", "null", "pa$$word", "$2a$11$x"])
def test_a_quoted_secret_is_taken_as_written(home, secret):
    assert load(home, PLACES["web.token"] % f"'{secret}'").web.token == secret


def test_two_keys_may_share_a_secret(home):
    settings = load(home, PLACES["web.token"] % "&both abc" + PLACES["forum.token"] % "*both")
    assert settings.web.token == settings.forum.token == "abc"


def test_a_variable_is_filled_in_once(home):
    settings = load(home, EVERYWHERE, WORD="#${X}")
    settings.require_secrets()
    assert settings.web.token == settings.relay.password == "#${X}"
    assert settings.forum.token == "a-#${X}-${WORD}"
    assert settings.relay.url == ("nats://desk:#${X}@127.0.0.1",)
    assert settings.alerts == ("json://127.0.0.1/#${X}",)
    assert "#$" not in repr(settings)


def test_an_unquoted_variable_between_braces_gets_a_hint(home):
    with pytest.raises(BadFile, match="quote a variable"):
        load(home, "web: {listen: a, token: ${WORD}}")


@pytest.mark.parametrize("environment", [{}, {"WORD": ""}, {"WORD": " \n"}])
def test_nothing_is_served_without_its_secret(home, environment):
    settings = load(home, EVERYWHERE, **environment)
    assert (settings.web, settings.relay, settings.alerts) == (None, None, ())
    assert "web.token: The variable WORD is not set" in str(settings.missing_secrets["web.token"])
    assert settings.defaults == load(home, EVERYWHERE, WORD="a").defaults


def test_a_url_from_a_variable_is_checked_too(home):
    with pytest.raises(BadFile, match="Entry 1 is not a URL") as caught:
        load(home, PLACES["alerts"] % "${URL}", URL="Zq7x").require_secrets()
    assert "Zq7x" not in str(caught.value)


def test_commands_work_without_the_variable_and_the_daemons_load_does_not(home):
    home.settings(EVERYWHERE)
    assert todo("add", "Ship it").err == ""
    with pytest.raises(BadFile, match="WORD is not set"):
        load_config(Origin.of_process(), needs_secrets=True)


def test_no_secret_is_written_anywhere(home, monkeypatch):
    monkeypatch.setenv("WORD", "Zq7x")
    home.settings(EVERYWHERE)
    todo("add", "Ship it")
    assert "Zq7x" not in todo("service", "print").out
    files = [path for path in home.path.rglob("*") if path.is_file() and not path.is_symlink()]
    assert "cache.json" in [path.name for path in files]
    assert [path for path in files if b"Zq7x" in path.read_bytes()] == []


@pytest.mark.parametrize(
    "content", ["WORD=a$b", "\ufeffWORD=a$b\r\n", "# The board\nexport WORD = 'a$b'  # new\n"]
)
def test_the_file_beside_the_settings_comes_after_the_environment(home, content):
    secrets_file(home, content)
    assert load(home, EVERYWHERE).web.token == "a$b"
    assert load(home, EVERYWHERE, WORD="own").web.token == "own"


def test_a_change_to_that_file_is_noticed(home):
    home.settings(EVERYWHERE)
    secrets_file(home, "WORD=one")
    registry = load_config(Origin.of_process(), needs_secrets=True).registry
    assert registry.is_current()
    secrets_file(home, "WORD=other")
    assert not registry.is_current()


@pytest.mark.parametrize(
    ("content", "mode", "said"),
    [("WORD=a", 0o644, "chmod 600"), ("WORD=a".encode("utf-16"), 0o600, "Save it as UTF-8")],
)
def test_a_file_that_cannot_be_used_is_named(home, content, mode, said):
    secrets_file(home, content, mode)
    with pytest.raises(BadFile, match=f"secrets.env .*{said}"):
        load(home, EVERYWHERE).require_secrets()
