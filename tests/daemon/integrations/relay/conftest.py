import pytest

from tests.support.relay import Broker, Machine


@pytest.fixture
def broker(tmp_path):
    with Broker(tmp_path / "broker") as broker:
        yield broker


@pytest.fixture
def machine(tmp_path):
    made = []

    def make(name, url, *agents, **relay):
        made.append(Machine(tmp_path.resolve(), name, url, agents, **relay))
        return made[-1]

    yield make
    for each in made:
        each.stop_daemons()


@pytest.fixture
def desk(machine, broker):
    return machine("desk", broker.url, "coder", "main")


@pytest.fixture
def server(machine, broker):
    return machine("server", broker.url, "reviewer", "main")
