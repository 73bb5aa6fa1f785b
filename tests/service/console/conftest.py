"""One server with the demo's models, and one headless Chromium, for all the console's tests."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service.console.browsing import sign_in
from tests.service.running import ADMIN_KEY, serving

PATIENCE_MS = 60_000


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """It has the models demo-METHOD. A test that changes a model makes its own."""
    with serving(tmp_path_factory.mktemp("console"), "--demo", workers=1) as server:
        server.wait_for("Score an applicant")
        yield server


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running in this thread, so it must not outlive the console's tests."""
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("The console's tests need `chromium` on the PATH.")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visitor(browser, server):
    """A page that is not signed in. Any script error, missing file or CSP violation fails the test."""
    faults = []

    def note(message):
        # Chromium also logs the status of a page that is itself a refusal.
        refusal = "status of 4" in message.text and "/static/" not in message.location["url"]
        if message.type == "error" and not refusal:
            faults.append(message.text)

    with browser.new_context(base_url=server.url, viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("console", note)
        page.on("pageerror", lambda error: faults.append(str(error)))
        yield page
    assert faults == []


@pytest.fixture
def page(visitor):
    """A page that is signed in as an admin. Addresses start with /admin."""
    sign_in(visitor, ADMIN_KEY)
    return visitor
