import pytest

from tests.daemon.integrations.forum.scene import Scene
from tests.support.forum import Forum, OldForum, no_forum_variables, sqlite_forum

__all__ = ["no_forum_variables", "sqlite_forum"]


@pytest.fixture(params=["ours", "1.0.4"])
def server(request, tmp_path):
    with Forum(tmp_path / "forum.db") if request.param == "ours" else OldForum() as server:
        yield server


@pytest.fixture
def scene(home, server):
    return Scene(home, server)


@pytest.fixture
def ours(home, sqlite_forum):
    """The scene on our server alone."""
    return Scene(home, sqlite_forum)
