"""The fixtures of the HTML report's tests."""

import contextlib
from typing import Callable, Iterator

import browsers
import harness
import pages
import pytest

BROWSER_CLASSES = {"chromium": browsers.Chromium, "firefox": browsers.Firefox}


@pytest.fixture(scope="session")
def get_browser() -> Iterator[Callable[[str], browsers.Browser]]:
    """Starts each browser when a test first needs it."""
    running: dict[str, browsers.Browser] = {}
    with contextlib.ExitStack() as stack:

        def get_or_start(name: str) -> browsers.Browser:
            if name not in running:
                running[name] = stack.enter_context(BROWSER_CLASSES[name]())
            return running[name]

        yield get_or_start


@pytest.fixture(name="browser")
def get_page_browser(page: pages.Page) -> browsers.Browser:
    return page.browser


@pytest.fixture
def page(
    request: pytest.FixtureRequest,
    workspace: harness.Workspace,
    get_browser: Callable[[str], browsers.Browser],
) -> Iterator[pages.Page]:
    """A page in Chromium, unless pages.each_browser selects one. Its console must stay empty."""
    browser = get_browser(getattr(request, "param", "chromium"))
    browser.resize(1280, 900)
    yield pages.Page(workspace, browser)
    errors = browser.get_errors()
    browser.open("about:blank")
    assert errors == []
