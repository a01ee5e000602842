"""Headless Chromium, driven by Playwright."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.programs import require_program

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
DESKTOP = {"width": 1200, "height": 800}
PHONE = {"width": 360, "height": 740}

_PATH = os.environ["PATH"]  # Debian's launcher is a script that needs it.
_FLAGS = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]


# Playwright keeps an event loop running in this thread, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    require_program(CHROMIUM, "Chromium")
    environment = {"HOME": str(tmp_path_factory.mktemp("chromium")), "PATH": _PATH}
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=CHROMIUM, args=_FLAGS, env=environment
        )
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A fresh tab. The test fails if a page breaks its own security policy."""
    messages = []
    with browser.new_context(viewport=DESKTOP, locale="en-US") as context:
        tab = context.new_page()
        tab.on("console", lambda message: messages.append(message.text))
        yield tab
    assert [text for text in messages if "Content Security Policy" in text] == []


def press(page, name):
    """Press a button, and wait for the page that it leads to."""
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()
