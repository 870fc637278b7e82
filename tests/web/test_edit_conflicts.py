"""An old tab, or a script that read before someone else wrote, undoes nothing."""

import re
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import pytest
from django.contrib.auth.models import Group

from capsite.client import CapsiteError
from models_app.models import GroupAccess, Model, Provider, ToolServer, User


class FormReader(HTMLParser):
    """Collects what a browser would post from a page's fields."""

    def __init__(self):
        super().__init__()
        self.fields, self.name, self.in_textarea = {}, "", False

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self.name = attrs.get("name", self.name)
        self.in_textarea = tag == "textarea"
        is_typed = tag == "input" and "name" in attrs and attrs["type"] not in ("checkbox", "submit")
        if is_typed or "checked" in attrs or "selected" in attrs:
            self.fields.setdefault(self.name, []).append(attrs.get("value", "" if is_typed else "on"))

    def handle_data(self, data):
        if self.in_textarea:
            self.fields[self.name], self.in_textarea = data.removeprefix("\n"), False


def fields_of(page):
    reader = FormReader()
    reader.feed(page.text)
    return reader.fields


def save_in_two_tabs(pages, url, first, second):
    opened = fields_of(pages.get(url))
    for changes in (first, second):
        assert pages.post(url, opened | changes).status_code == 302


def test_an_old_group_form_saves_only_its_own_changes(admin_pages):
    ann, bo, cy, di = (User.objects.create_user(name).pk for name in ("ann", "bo", "cy", "di"))
    group = Group.objects.create(name="Staff")
    group.user_set.add(ann, bo)
    first = {"members": [bo, cy], "monthly_budget": 5, "allowed_models": "lab/*"}
    save_in_two_tabs(admin_pages, f"/admin/auth/group/{group.pk}/change/", first, {"members": [ann, di], "name": "All"})
    assert set(group.user_set.values_list("pk", flat=True)) == {cy, di}
    assert GroupAccess.objects.values_list("group__name", "monthly_budget", "allowed_models").get() == (
        "All",
        5,
        "lab/*",
    )


def test_an_old_user_form_gives_no_rights_back(admin_pages):
    lin = User.objects.create_superuser("lin", password="x")
    lin.groups.create(name="Board")
    url = f"/admin/models_app/user/{lin.pk}/change/"
    assert lin.password not in admin_pages.get(url).text
    save_in_two_tabs(admin_pages, url, {"is_superuser": [], "is_active": [], "groups": []}, {"monthly_budget": 3})
    lin.refresh_from_db()
    assert (lin.is_superuser, lin.is_active, lin.groups.count(), lin.monthly_budget) == (False, False, 0, 3)


def test_changes_outlast_a_form_error(admin_pages, user):
    url = f"/admin/auth/group/{Group.objects.create(name='Staff').pk}/change/"
    wrong = fields_of(admin_pages.get(url)) | {"members": [user.pk], "name": "All", "monthly_budget": -1}
    refused = admin_pages.post(url, wrong)
    assert " disabled" not in refused.text
    admin_pages.post(url, fields_of(refused) | {"monthly_budget": 1})
    assert user.groups.get().name == "All"


def test_old_provider_model_and_tool_server_forms_save_only_their_own_changes(admin_pages, lab):
    save_in_two_tabs(admin_pages, "/admin/models_app/provider/lab/change/", {"enabled": []}, {"name": "Lab"})
    assert Provider.objects.values_list("enabled", "name").get(pk="lab") == (False, "Lab")

    model = Model.objects.get(model_id="alpha")
    first = {"tools": "False", "price_input": 0, "effort_levels": ["low", "high"], "expires": "2999-01-01"}
    save_in_two_tabs(admin_pages, f"/admin/models_app/model/{model.pk}/change/", first, {"context_limit": 9})
    model.refresh_from_db()
    assert {name: override["value"] for name, override in model.overrides.items()} == {
        "tools": False,
        "prices": {"input": 0},
        "effort_levels": ["low", "high"],
        "expires": "2999-01-01",
        "context_limit": 9,
    }

    server = ToolServer.objects.create(name="files", command="never-started", for_everyone=True)
    url = f"/admin/models_app/toolserver/{server.pk}/change/"
    save_in_two_tabs(admin_pages, url, {"for_everyone": []}, {"description": "Files"})
    assert ToolServer.objects.values_list("for_everyone", "description").get() == (False, "Files")


def test_a_secret_from_an_old_tab_goes_to_the_host_that_the_tab_showed(admin_pages, lab):
    shown = Provider.objects.get(pk="lab").base_url
    moved = {"base_url": "https://other.invalid/v1", "key": "key-for-other"}
    save_in_two_tabs(admin_pages, "/admin/models_app/provider/lab/change/", moved, {"key": "key-for-lab"})
    assert Provider.objects.get(pk="lab").base_url == shown

    server = ToolServer.objects.create(name="files", url="https://files.invalid/mcp")
    url = f"/admin/models_app/toolserver/{server.pk}/change/"
    save_in_two_tabs(admin_pages, url, {"url": "https://other.invalid/mcp"}, {"secrets": "X-Key: for-files"})
    assert ToolServer.objects.get().url == server.url


@pytest.mark.parametrize("owner", ["user", "chat", "project"])
def test_of_several_saves_from_one_version_only_one_wins(sdk, chat, owner):
    project = sdk.create_project("Handbook")["id"]
    method, path, text_key, version_key = {
        "user": ("PUT", "/users/me/instructions", "text", "version"),
        "chat": ("PATCH", f"/conversations/{chat}/composer", "instructions", "instructionsVersion"),
        "project": ("PATCH", f"/projects/{project}", "instructions", "version"),
    }[owner]
    version = sdk.call("GET", path)[version_key]

    def save(text):
        try:
            return sdk.call(method, path, {text_key: text, version_key: version})[text_key]
        except CapsiteError as error:
            return error.code

    with ThreadPoolExecutor(6) as pool:
        outcomes = list(pool.map(save, "abcdef"))
    winner = sdk.call("GET", path)[text_key]
    assert [outcome for outcome in outcomes if outcome != "conflict"] == [winner]
    assert save(winner) == winner  # A repeated save replaces nothing.
    assert sdk.call(method, path, {text_key: "Without a version"})[text_key] == "Without a version"


def test_a_projects_conflict_names_its_tools(sdk, pages):
    project = sdk.create_project("Handbook")
    sdk.update_project(project["id"], instructions="Theirs", toolboxes=["notes"], version=project["version"])
    url, form = f"/projects/{project['id']}/settings", {"name": "Mine", "version": project["version"]}
    notice = pages.post(url, form).text
    assert "Handbook\n\nTheirs\n\nYour notes<" in notice
    pages.post(url, form | {"over": re.search(r'name="over" value="(\w+)"', notice)[1]})
    assert sdk.get_project(project["id"])["name"] == "Mine"
