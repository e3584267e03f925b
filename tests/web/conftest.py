import pytest
from playwright.sync_api import sync_playwright

from tests.support.serving import serving


@pytest.fixture
def app(tmp_path):
    with serving(tmp_path / "olera.db", tmp_path / "rules") as running:
        yield running


# Playwright's event loop counts as running until it stops, so it must not outlive the module.
@pytest.fixture(scope="module")
def browser(chromium):
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=["--disable-background-networking"]
        )
        yield launched
        launched.close()


@pytest.fixture
def tab(browser):
    """A tab in which any uncaught error of a script fails the test."""
    context = browser.new_context(viewport={"width": 1400, "height": 1000})
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    context.close()
    assert errors == []
