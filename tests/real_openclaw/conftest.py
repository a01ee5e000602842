"""One gateway of each generation, which is slow to start and so is shared."""

import pytest

from tests.real_openclaw.gateway import NEW, OLD, Gateway
from tests.real_openclaw.model import Model

_NO_SHELL = {"talker": {"workspace": "~/talker", "tools": {"profile": "messaging"}}}


@pytest.fixture(
    scope="session",
    params=[pytest.param(v, marks=pytest.mark.xdist_group(v)) for v in (NEW, OLD)],
)
def shared_gateway(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gateway").resolve()
    for agent in ("main", "ops", "talker"):
        (folder / agent).mkdir()
    with Model() as model:
        gateway = Gateway(request.param, folder, model, _NO_SHELL)
        try:
            yield gateway
        finally:
            gateway.kill()


@pytest.fixture
def running_gateway(shared_gateway):
    """The shared gateway, with a model that has no script and has had no request."""
    if not shared_gateway.is_running:
        shared_gateway.start()
    shared_gateway.model.reset()
    yield shared_gateway
    shared_gateway.model.reset()
