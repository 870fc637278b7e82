import pytest
from django.conf import settings
from django.utils import translation
from playwright.sync_api import expect, sync_playwright

from tests.conftest import signed_in
from tests.helpers import program

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
expect.set_options(timeout=10_000)


@pytest.fixture(scope="package")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with pytest.MonkeyPatch.context() as patch:
        # Playwright keeps an event loop on the test's thread, and Django takes that for async code.
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
        with sync_playwright() as playwright:
            yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def language():
    """Use `both_languages` on a test to run it in each."""
    return "en"


both_languages = pytest.mark.parametrize("language", ["en", "zh-hans"])


@pytest.fixture
def t(language):
    """Translates into the browser's language."""

    def translate(text):
        with translation.override(language):
            return translation.gettext(text)

    return translate


@pytest.fixture
def visitor(browser, language):
    """A browser profile that is not signed in. A script error or a CSP violation in it fails the test."""
    context = browser.new_context(locale={"en": "en-GB", "zh-hans": "zh-CN"}[language], timezone_id="Asia/Shanghai")
    faults = []
    context.on("weberror", lambda error: faults.append(str(error.error)))
    context.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    yield context
    context.close()
    assert faults == []


@pytest.fixture
def open_page(site, user, visitor):
    """Opens a path in a new tab, signed in as `user`, and waits until its event stream is up."""
    cookie = signed_in(user).cookies[settings.SESSION_COOKIE_NAME]
    visitor.add_cookies([{"name": cookie.key, "value": cookie.value, "url": site}])

    def open_page(path="/"):
        page = visitor.new_page()
        page.goto(site + path)
        page.wait_for_selector("body[data-connected], body:not(.app)")
        return page

    return open_page


def send(page, text):
    page.fill("#prompt", text)
    page.press("#prompt", "Enter")
