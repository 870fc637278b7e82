import threading

import pytest
from playwright.sync_api import expect

from models_app.models import Conversation, Message, Model
from tests.browser.conftest import both_languages, send
from tests.fakes.provider import DONE, Response, answer, delta, error, event
from tests.helpers import until


@pytest.fixture
def page(open_page, chat):
    return open_page(f"/c/{chat}")


def test_an_answer_streams_and_a_reload_rejoins_it(page, fake):
    middle, end = threading.Event(), threading.Event()
    fake.queue(answer(delta(reasoning_content="Hmm."), "One, **two**", ", ", middle, "three, ", end, "four."))
    send(page, "Count <b>up</b>")
    prose = page.locator(".answer .prose:not(.fold *)")
    expect(prose).to_have_text("One, two,")
    expect(page.locator("#prompt")).to_have_value("")

    page.reload()
    expect(page.locator(".prompt")).to_have_text("Count <b>up</b>")
    expect(prose).to_have_text("One, two,")
    middle.set()
    expect(prose).to_have_text("One, two, three,")
    end.set()
    expect(page.locator("[data-status=done].answer .prose:not(.fold *)")).to_have_text("One, two, three, four.")
    expect(page.get_by_text("Hmm.", exact=True)).to_be_hidden()
    expect(page.locator("#conversations")).to_contain_text("Count <b>up</b>")
    assert len(fake.posts) == 1


def test_stop_keeps_the_text(page, fake):
    fake.queue(answer("So far", threading.Event()))
    send(page, "Go")
    expect(page.locator(".answer")).to_contain_text("So far")
    page.keyboard.press("Escape")
    expect(page.locator("[data-status=stopped]")).to_contain_text("So far")
    expect(page.locator("#send")).to_be_visible()


@both_languages
def test_an_error_keeps_the_text_and_offers_a_retry(page, fake, t):
    broken = event({"error": {"message": "worker pool exhausted", "code": 503}})
    fake.queue(Response([delta(content="First, "), broken, DONE]))
    send(page, "Go")
    failed = page.locator("[data-status=failed]")
    expect(failed).to_contain_text("First,")
    expect(failed).to_contain_text(t("The provider had an error on its side. Try again in a moment."))
    expect(failed).to_contain_text("worker pool exhausted")
    page.get_by_role("button", name=t("Retry")).click()
    expect(page.locator(".answer .prose")).to_have_text("Hello there.")
    expect(page.locator("#thread article")).to_have_count(2)


def test_a_retry_of_the_same_request_is_visible(page, fake):
    fake.queue(error(429, "Slow down", Retry_After="1"))
    send(page, "Go")
    expect(page.locator(".answer")).to_contain_text("Trying the same request again (1 of 2)")
    expect(page.locator("[data-status=done].answer")).to_contain_text("Hello there.")


def test_unicode_separators_arrive_intact(page, fake):
    text, end = "north\u2028east\u2029south\x85west", threading.Event()
    fake.queue(answer(text, end))
    send(page, "Go")
    page.wait_for_selector("#live p")
    assert page.text_content("#live p") == text
    end.set()
    assert page.text_content("[data-status=done] .prose p") == text


def test_markdown_is_formatted_and_html_stays_text(page, fake, visitor):
    visitor.grant_permissions(["clipboard-read", "clipboard-write"])
    text = (
        "**提示：**请先保存。 Lunch is $12 and dinner is $30. \\(\\pi r^2\\) <img src=x onerror=alert(1)>\n\n"
        "![chart](https://images.invalid/a.png)\n\n| a | b |\n|---|---|\n| 1 | 2 |\n\n```python\nprint('hi')\n```\n"
    )
    fake.queue(answer(*text))
    send(page, "Go")
    done = page.locator("[data-status=done].answer")
    expect(done.locator("strong")).to_have_text("提示：")
    expect(done).to_contain_text("$12 and dinner is $30")
    expect(done).to_contain_text("<img src=x")
    assert [done.locator(tag).count() for tag in ("math", "table", "img")] == [1, 1, 0]
    done.locator(".code").get_by_role("button", name="Copy").click()
    assert page.evaluate("navigator.clipboard.readText()").strip() == "print('hi')"


@pytest.mark.parametrize("keydown", [{"isComposing": True, "keyCode": 229}, {"isComposing": False, "keyCode": 229}])
def test_enter_in_an_input_method_sends_nothing(page, fake, keydown):
    page.fill("#prompt", "mingtian")
    page.dispatch_event("#prompt", "keydown", {"key": "Enter", **keydown})
    page.fill("#prompt", "明天")
    page.press("#prompt", "Enter")
    expect(page.locator(".prompt")).to_have_text("明天")


def test_a_typed_prompt_is_never_lost(page):
    page.route("**/prompt", lambda route: route.abort())
    send(page, "A long thought")
    expect(page.locator("#refused")).to_contain_text("capsite cannot be reached")
    page.reload()
    expect(page.locator("#prompt")).to_have_value("A long thought")


def test_picking_among_500_models_by_keyboard(page, lab, fake, user):
    rows = [Model(provider=lab, model_id=f"vendor/m-{n}", live={"effort_levels": ["none", "high"]}) for n in range(500)]
    Model.objects.bulk_create(rows)
    page.press("#prompt", "Tab")
    page.locator("#model").press("Enter")
    expect(page.locator("#model-search")).to_be_focused()
    page.keyboard.type("LAB m-43")
    expect(page.locator("#picker button:visible")).to_have_count(11)
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#model")).to_contain_text("vendor/m-430")
    expect(page.locator("#prompt")).to_be_focused()

    expect(page.locator("#effort option")).to_have_text(["Default effort", "Off", "High"])
    page.select_option("#effort", "high")
    expect(page.locator("#effort option[selected]")).to_have_text("High")
    send(page, "Go")
    assert until(lambda: fake.posts)[0].body["reasoning_effort"] == "high"


def test_rename_and_delete(page, chat):
    send(page, "Old name")
    page.hover("#conversations a")
    page.click("#conversations button")
    page.fill("#new-title", "New name")
    page.press("#new-title", "Enter")
    expect(page).to_have_title("New name · capsite")
    page.hover("#conversations a")
    page.click("#conversations button")
    page.get_by_text("Delete this chat").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator(".greeting")).to_be_visible()
    assert not Conversation.objects.filter(id=chat).exists()


def test_earlier_messages_load_on_scrolling_up(open_page, chat):
    last = None
    for number in range(50):
        parts, role = [{"type": "text", "text": f"Line {number}"}], ["user", "assistant"][number % 2]
        last = Message.objects.create(conversation_id=chat, parent=last, role=role, parts=parts)
    Conversation.objects.update(leaf_id=last.pk)
    page = open_page(f"/c/{chat}")
    expect(page.get_by_text("Line 49")).to_be_in_viewport()
    expect(page.locator("#thread article")).to_have_count(20)
    page.evaluate("scroller.scrollTop = 0")
    expect(page.locator("#thread article")).to_have_count(40)
    expect(page.get_by_text("Line 30")).to_be_in_viewport()


def set_hidden(page, hidden):
    """Headless tabs are all visible, so this does what a browser does when its tab changes."""
    page.evaluate(
        """hidden => {
            Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
            document.dispatchEvent(new Event("visibilitychange"));
        }""",
        hidden,
    )


def test_the_eighth_tab_works_and_a_hidden_one_catches_up(open_page, chat):
    tabs = []
    for _ in range(7):
        tabs.append(open_page(f"/c/{chat}"))
        set_hidden(tabs[-1], True)
    eighth = open_page(f"/c/{chat}")
    send(eighth, "Hello")
    expect(eighth.locator("[data-status=done].answer")).to_contain_text("Hello there.")
    expect(tabs[0].locator("article")).to_have_count(0)
    set_hidden(tabs[0], False)
    expect(tabs[0].locator(".answer")).to_contain_text("Hello there.")
    expect(tabs[0].locator("#conversations")).to_contain_text("Hello")
