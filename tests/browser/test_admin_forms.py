"""The admin's forms, on narrow screens and in more than one tab."""

import pytest
from django.contrib.auth.models import Group
from playwright.sync_api import expect

from models_app.models import SiteSettings, User
from tests.browser.conftest import both_languages

pytestmark = pytest.mark.live


@both_languages
def test_groups_and_members_are_ticked_and_no_field_is_cut_off(open_page, user, language):
    User.objects.update(is_superuser=True, is_staff=True)
    group = Group.objects.create(name="Interns")
    forms = {
        "/admin/models_app/provider/add/": "#id_dialect",
        f"/admin/auth/group/{group.pk}/change/": "#id_members",
        f"/admin/models_app/user/{user.pk}/change/": "#id_groups",
    }
    for path, field in forms.items():
        page = open_page(path)
        for width in (900, 360):
            page.set_viewport_size({"width": width, "height": 800})
            box = page.locator(field).bounding_box()
            assert box["x"] + box["width"] <= width, (path, width)
    page.get_by_label("Interns").check()
    with page.expect_navigation():
        page.click("[name=_save]")
    assert list(user.groups.all()) == [group]


def test_an_old_tab_of_the_site_settings_saves_only_what_was_changed_in_it(open_page):
    User.objects.update(is_superuser=True, is_staff=True)
    SiteSettings.objects.create(pk=SiteSettings.ID, instructions="Be brief.\nBe kind.", allowed_models="lab/*")
    page = open_page("/admin/models_app/sitesettings/")
    SiteSettings.objects.update(instructions="Be thorough.", hidden_models="lab/beta")
    page.fill("[name=allowed_models]", "")
    for wrong_or_right in ("-1", "5"):
        page.fill("[name=monthly_budget]", wrong_or_right)
        with page.expect_navigation():
            page.click("[name=_save]")
    saved = SiteSettings.objects.values_list("instructions", "hidden_models", "allowed_models", "monthly_budget")
    assert saved.get() == ("Be thorough.", "lab/beta", "", 5)


def test_a_phone_shows_why_a_server_was_not_connected(open_page, fake):
    User.objects.update(is_superuser=True, is_staff=True)
    fake.models = []
    page = open_page("/welcome")
    page.set_viewport_size({"width": 360, "height": 700})
    page.select_option("[name=server-preset]", "custom")
    page.fill("[name=server-base_url]", fake.url)
    page.press("[name=server-base_url]", "Enter")
    expect(page.get_by_role("alert")).to_be_in_viewport()


@both_languages
def test_the_role_is_not_named_after_the_admin_pages(open_page, language):
    User.objects.update(is_superuser=True, is_staff=True)
    label = open_page("/admin/models_app/user/add/").locator("[for=id_is_superuser]")
    expect(label).to_have_text({"en": "Admin", "zh-hans": "管理员"}[language])


@both_languages
def test_an_invitations_link_is_copied(open_page, visitor, t):
    User.objects.update(is_superuser=True, is_staff=True)
    visitor.grant_permissions(["clipboard-read", "clipboard-write"])
    page = open_page("/admin/models_app/invitation/add/")
    page.fill("[name=label]", "Grace")
    page.click("[name=_save]")
    page.wait_for_url("**/?made=*")
    page.click("#copy")
    expect(page.locator("#copy")).to_have_text(t("Copied"))
    assert page.evaluate("navigator.clipboard.readText()") == page.inner_text("#link")


def test_a_form_that_is_opened_again_makes_a_second_invitation_for_the_same_person(open_page):
    User.objects.update(is_superuser=True, is_staff=True)
    links = set()
    for _ in range(2):
        page = open_page("/admin/models_app/invitation/add/")
        page.fill("[name=label]", "Grace")
        page.click("[name=_save]")
        expect(page.locator("#link")).to_be_visible()
        links.add(page.inner_text("#link"))
    assert len(links) == 2
