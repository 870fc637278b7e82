"""The chat page's htmx buttons say when they fail, and act once."""

import threading

import pytest
from django.db import OperationalError
from playwright.sync_api import expect

from models_app.models import Conversation
from models_app.turns import compaction
from tests.browser.conftest import send
from tests.fakes.provider import answer
from tests.helpers import until


def test_a_composer_button_shows_its_error_above_the_box(open_page, sdk, chat, monkeypatch):
    def fail(conversation):
        raise OperationalError

    sdk.ask(chat, "Hello")
    page = open_page(f"/c/{chat}")
    page.route("**/compact", lambda route: route.abort())
    send(page, "/compact")
    expect(page.locator("#refused")).to_contain_text("capsite cannot be reached")

    page.unroute("**/compact")
    monkeypatch.setattr(compaction, "compact", fail)
    page.click("#meter")
    page.get_by_role("button", name="Compact").click()
    expect(page.locator("#refused")).to_contain_text("The database is away")
    expect(page.locator("#dialog")).to_be_hidden()
    expect(page.locator("#toast")).to_be_hidden()


def test_the_composer_runs_one_request_at_a_time(open_page, chat):
    page = open_page(f"/c/{chat}")
    held = []
    page.route("**/planning", lambda route: held.append(route))
    with page.expect_request("**/planning"):
        page.press("#plan", "Enter")
    page.press("#plan", "Enter")
    send(page, "Too soon")
    until(lambda: page.evaluate("true") and held)[0].continue_()
    expect(page.locator("#plan")).to_have_attribute("aria-pressed", "true")
    expect(page.locator("#prompt")).to_have_value("Too soon")
    assert len(held) == 1

    page.unroute("**/planning")
    page.get_by_role("button", name="Stop planning").click()
    expect(page.locator("#planning")).to_have_count(0)
    assert not Conversation.objects.get(pk=chat).planning


@pytest.mark.parametrize("action", ["stop", "model"])
def test_a_shortcut_says_when_the_server_is_away(visitor, open_page, sdk, chat, fake, action):
    fake.queue(answer("Working", threading.Event()))
    sdk.prompt(chat, "Go")
    visitor.route(f"**/{action}", lambda route: route.abort())  # before the page loads, so that no key outruns it
    page = open_page(f"/c/{chat}")
    if action == "stop":
        page.keyboard.press("Escape")
    else:
        page.keyboard.press("Control+.")
        page.press("#model-search", "Enter")
    expect(page.locator("#toast")).to_contain_text("capsite cannot be reached")
