"""Headless Chromium for tests. Import the ``browser`` and ``page`` fixtures into a conftest.py."""

import os
import shutil

import pytest

MARKUP = "</script></title><img src=x onerror=alert(1)>\"'&amp;{{7*7}}"
_NAMES = ("chromium", "chromium-browser", "google-chrome")
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture(scope="module")
def browser():
    executable = next(filter(None, map(shutil.which, _NAMES)), None)
    if executable is None:
        # So that a broken install cannot pass for success.
        (pytest.fail if os.environ.get("NERKIT_TEST_BROWSER") else pytest.skip)("needs chromium on PATH")
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=executable, args=_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a blocked load, or a request to anywhere else."""
    opened, faults, origins = browser.new_page(), [], []

    def requested(route):
        url = route.request.url
        if route.request.is_navigation_request():
            origins.append(url)
        if url.startswith(tuple(origins)):
            route.continue_()
        else:
            faults.append(url)
            route.abort()

    def logged(message):
        # The browser also logs an answer such as 401, which a page may well expect.
        if message.type == "error" and "the server responded with a status" not in message.text:
            faults.append(message.text)

    opened.route("**/*", requested)
    opened.on("pageerror", lambda error: faults.append(str(error)))
    opened.on("dialog", lambda dialog: (faults.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    opened.on("console", logged)
    yield opened
    opened.close()
    assert not faults
