import os
import shutil

import pytest


@pytest.fixture(scope="module")
def browser():
    path = os.environ.get("COMPOSES_TEST_BROWSER") or next(
        filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
    )
    if not path:
        pytest.skip("no Chromium on PATH, and COMPOSES_TEST_BROWSER names none")
    from playwright.sync_api import sync_playwright

    with pytest.MonkeyPatch.context() as patch, sync_playwright() as playwright:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread.
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture
def page(browser):
    """A fresh tab. A script error on any page fails the test."""
    context = browser.new_context(viewport={"width": 1360, "height": 900})
    errors = []
    context.on("weberror", lambda error: errors.append(error.error))
    yield context.new_page()
    context.close()
    assert errors == []
