import threading

from playwright.sync_api import expect

from models_app.models import Provider
from tests.browser.conftest import send
from tests.fakes.provider import answer
from tests.usage.test_usage import PRICES, counted, set_prices


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def test_editing_regenerating_and_flipping(open_page, visitor, chat, fake, lab):
    page, other = open_page(f"/c/{chat}"), open_page(f"/c/{chat}")
    page.bring_to_front()
    go_on = threading.Event()
    fake.queue(answer("**One**"), answer("Two", go_on), answer("Three"), answer("Four"))
    send(page, "Hi")
    press(page, "Regenerate")
    expect(page.locator(".answer .prose")).to_have_text("Two")
    expect(page.locator(".edit")).to_be_hidden()
    go_on.set()
    press(page, "Regenerate with another model")
    page.click("#picker [value=beta]")
    expect(page.locator(".pager")).to_have_text("3/3")
    expect(page.locator(".answer header")).to_contain_text("beta")

    page.get_by_label("Previous version").focus()
    for place in ("2/3", "1/3"):
        page.keyboard.press("Enter")
        expect(page.locator(".pager")).to_have_text(place)
    expect(page.get_by_label("Next version")).to_be_focused()
    expect(other.locator(".answer .prose")).to_have_text("One")
    visitor.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Copy")
    expect(page.locator("#toast")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == "**One**"

    box = page.get_by_label("Edit the message")
    press(page, "Edit")
    expect(box).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator(".edit")).to_be_focused()
    page.keyboard.press("Enter")
    expect(box).to_have_value("Hi")
    box.fill("mingtian")
    for confirming in ({"isComposing": True}, {"keyCode": 229}):  # the second is Safari's
        box.dispatch_event("keydown", {"key": "Enter", **confirming})
    box.fill("明天")
    box.press("Enter")
    expect(other.locator(".answer .prose")).to_have_text("Four")
    expect(page.locator(".prompt .pager")).to_have_text("2/2")
    assert [post.body["messages"][-1]["content"] for post in fake.posts] == ["Hi", "Hi", "Hi", "明天"]

    Provider.objects.update(enabled=False)
    page.reload()
    for name in ("Edit", "Regenerate", "Regenerate with another model"):
        expect(page.get_by_role("button", name=name, exact=True)).to_be_disabled()
    press(page, "Previous version")
    expect(page.locator(".answer .prose")).to_have_text("Three")


def test_from_the_stats_line_to_the_inspector_and_the_usage_page(open_page, site, chat, fake):
    set_prices(PRICES)
    fake.queue(counted(answer("Hello"), 1000, 10))
    page = open_page(f"/c/{chat}")
    send(page, "Hi")
    expect(page.locator(".stats")).to_contain_text("$0.0021")
    page.click(".stats")
    expect(page.locator("#dialog")).to_contain_text(f"POST {fake.url}/chat/completions")
    expect(page.locator("#dialog")).to_contain_text("$2 in")

    page.goto(f"{site}/settings/usage")
    expect(page.locator(".chart rect")).to_be_visible()
    expect(page.get_by_role("row", name="lab/alpha")).to_contain_text("$0.0021")
    with page.expect_download() as download:
        press(page, "Export CSV")
    assert '"lab/alpha",1,1000,10,0,0.0021' in download.value.path().read_text()


def test_copying_works_without_the_clipboard_api_as_over_plain_http(open_page, visitor, sdk, chat, fake, lab):
    fake.queue(answer("```\nls\n```"))
    sdk.ask(chat, "Hi")
    visitor.grant_permissions(["clipboard-read", "clipboard-write"])
    page = open_page(f"/c/{chat}")
    page.evaluate("window.real = navigator.clipboard; delete Navigator.prototype.clipboard")
    page.click(".prose button.copy")
    expect(page.locator(".prose button.copy")).to_have_text("Copied")
    assert page.evaluate("real.readText()").strip() == "ls"
    page.click(".answer .copy-message")
    expect(page.locator("#toast")).to_have_text("Copied")
    assert page.evaluate("real.readText()") == "```\nls\n```"
