import pytest
from playwright.sync_api import expect

from tests.browser.conftest import send
from tests.fakes.provider import error
from tests.helpers import PASSWORD


def claim(installation, visitor):
    installation.start()
    page = visitor.new_page()
    page.goto(installation.first_run_link)
    page.get_by_label("Username").fill("ada")
    for field in page.locator("[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create and continue").click()
    return page


@pytest.mark.live
@pytest.mark.timeout(900)
def test_from_the_link_to_a_real_models_answer(installation, visitor):
    page = claim(installation, visitor)
    page.get_by_role("button", name="SmolLM2").click()
    expect(page.locator("#model")).to_contain_text("SmolLM2")
    send(page, "Write a long story, at least 600 words, about a lighthouse keeper and a storm.")

    written = "(document.querySelector('#live')?.textContent ?? '')"
    page.locator("#live p").first.wait_for(timeout=800_000)
    while len(before := page.evaluate(written)) < 40:
        page.wait_for_timeout(20)
    page.reload()
    expect(page.locator(".prompt")).to_contain_text("lighthouse")
    expect(page.locator("#live")).to_contain_text(before[:30])
    rejoined = page.evaluate(written)
    expect(page.locator("#live")).not_to_have_text(rejoined)
    page.click("#stop")
    expect(page.locator("[data-status=stopped]")).to_contain_text(before[:30])


@pytest.mark.live
def test_a_failed_download_says_so_and_offers_the_starter(installation, visitor, fake, tmp_path):
    fake.respond = lambda seen: error(403, "Not here")
    installation.env |= {"HF_ENDPOINT": fake.origin, "HF_HOME": str(tmp_path / "hub")}
    page = claim(installation, visitor)
    expect(page.get_by_role("button", name="Qwen3")).to_contain_text("Downloads 1.7 GB")
    assert fake.seen == []
    page.get_by_role("button", name="Qwen3").click()
    expect(page.locator("#notices")).to_contain_text("could not be downloaded", timeout=30_000)
    page.get_by_role("button", name="Use the starter model").click()
    expect(page.locator("#model")).to_contain_text("SmolLM2")
