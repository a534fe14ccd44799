import os
import shutil

import pytest

PATIENCE_MS = 90_000  # Only a failing test waits this long, so it can suit the slowest machine.


def then_loaded(action):
    """Playwright returns once a click's new page starts to load, and its scripts may not have run yet."""

    def act(locator, *args, **options):
        action(locator, *args, **options)
        locator.page.wait_for_load_state()

    return act


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("COMPOSES_TEST_BROWSER") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        pytest.skip("no Chromium on PATH, and COMPOSES_TEST_BROWSER names none")
    from playwright.sync_api import Locator, expect, sync_playwright

    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread.
        for name in ("click", "press"):
            patch.setattr(Locator, name, then_loaded(getattr(Locator, name)))
        expect.set_options(timeout=PATIENCE_MS)
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A fresh tab. A script error on any page fails the test."""
    context = browser.new_context(viewport={"width": 1360, "height": 900})
    context.set_default_timeout(PATIENCE_MS)
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert errors == []
