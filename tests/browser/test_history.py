from playwright.sync_api import expect

from tests.assistant.history import grow, started
from tests.assistant.moving.test_importing import CHATGPT


def test_search_leads_to_a_message_far_up_another_branch(open_page, user, lab):
    texts = [f"Message {n}" for n in range(120)]
    texts[41] = "Filler.\n\n" * 80 + "讨论了缓存的迁移计划" + "\n\nFiller." * 80
    conversation, messages = started(user, "Long", *texts)
    grow(conversation, ["Another answer"], messages[0])
    page = open_page()
    page.keyboard.press("Control+k")
    page.fill("#words", "迁移")
    expect(page.locator(".found mark")).to_have_text("迁移")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_text("讨论了缓存的迁移计划")).to_be_in_viewport()
    for left in (40, 20):
        page.get_by_role("button", name=f"in between ({left})").click()
    expect(page.locator(".between")).to_have_count(0)
    shown = page.locator("#thread > article").evaluate_all("all => all.map((each) => each.id)")
    assert shown == [f"m{message.pk}" for message in messages[-len(shown) :]]
    assert len(shown) >= 80


def test_import_then_pin_archive_and_restore(open_page, user, tmp_path):
    started(user, "Today")
    page = open_page("/settings/data")
    (tmp_path / "cut.json").write_text("[{")
    page.set_input_files("[type=file]", tmp_path / "cut.json")
    expect(page.locator("#import")).to_contain_text("cut.json: It is not valid JSON")
    page.set_input_files("[type=file]", CHATGPT)
    expect(page.locator("#import")).to_contain_text("Chats imported: 1.")
    rows = page.locator("#conversations li")
    expect(rows).to_have_text(["Today", "Island trip"])

    def choose(action):
        rows.filter(has_text="Island trip").hover()
        rows.filter(has_text="Island trip").get_by_role("button").click()
        page.get_by_role("button", name=action, exact=True).click()

    choose("Pin")
    expect(rows).to_have_text(["Pinned", "Island trip", "Recent", "Today"])
    choose("Archive")
    expect(rows).to_have_text(["Today"])
    page.get_by_role("button", name="ada").click()
    page.get_by_role("button", name="Archived chats").click()
    page.get_by_role("button", name="Restore").click()
    expect(rows).to_have_text(["Today", "Island trip"])
    expect(page.locator(".found li")).to_have_count(0)
