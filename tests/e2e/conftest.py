import pytest

from tests.support.fleet import CommandFleet, GatewayFleet
from tests.support.gateway import NEW, OLD


@pytest.fixture
def openclaw(home):
    with GatewayFleet(home, NEW) as fleet:
        yield fleet


@pytest.fixture(params=[NEW, OLD])
def either_openclaw(home, request):
    with GatewayFleet(home, request.param) as fleet:
        yield fleet


@pytest.fixture
def command(home):
    with CommandFleet(home) as fleet:
        yield fleet


@pytest.fixture(params=["openclaw", "command"])
def fleet(request):
    """For what must hold on every runtime."""
    return request.getfixturevalue(request.param)
