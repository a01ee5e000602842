"""Other people's programs that some tests need."""

import os

import pytest


def require_program(path, name):
    if path is None:
        is_required = os.environ.get("REQUIRE_TEST_PROGRAMS") == "1"
        (pytest.fail if is_required else pytest.skip)(f"{name} is not installed")
