"""Headless Chromium for tests. Import the ``browser`` and ``page`` fixtures into a test module."""

import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright")
    executable = next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if executable is None:
        pytest.skip("needs chromium on PATH")
    with api.sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-sync"]
        launched = playwright.chromium.launch(executable_path=executable, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, a refused load, or a request that leaves the machine."""
    opened, faults = browser.new_page(), []
    local = ("file:", "data:", "http://127.0.0.1:")
    opened.on("pageerror", lambda error: faults.append(str(error)))
    opened.on("console", lambda message: message.type == "error" and faults.append(message.text))
    opened.on("request", lambda request: request.url.startswith(local) or faults.append(request.url))
    yield opened
    opened.close()
    assert not faults
