"""A shared project outlives its owner's account."""

from models_app.models import Conversation, Note, Project, Vector
from tests.conftest import PASSWORD
from tests.notes.conftest import indexed
from tests.projects.conftest import chat_in, found

PROJECTS = "/admin/models_app/project/"


def hand_over(admin_pages, project, to):
    assert admin_pages.post(f"{PROJECTS}{project}/change/", {"user": to.pk}).status_code == 302


def test_an_admin_deletes_an_owner_only_after_handing_over(admin_pages, sdk, user, member, lin, project, document, lab):
    chat_in(sdk, project, "My salary")
    sdk.create_note("Diary", "I want to leave.")
    users = "/admin/models_app/user/"
    selected = {"action": "delete_selected", "_selected_action": [user.pk], "post": "yes"}
    for refused in (admin_pages.post(f"{users}{user.pk}/delete/", {"post": "yes"}), admin_pages.post(users, selected)):
        assert f"{PROJECTS}{project}/change/" in refused.text

    hand_over(admin_pages, project, lin)
    assert admin_pages.post(f"{users}{user.pk}/delete/", {"post": "yes"}).status_code == 302
    assert member.update_project(project, name="Ours")["owner"] == "lin"
    assert found(member, project, "leave") == found(member, None, "leave") == ["Leave"]
    assert (Note.objects.get().pk, Conversation.objects.count()) == (document, 0)


def test_the_former_owner_keeps_their_chats_and_becomes_a_member(admin_pages, sdk, member, lin, project, document, lab):
    sdk.update_project(project, toolboxes=["notes"])
    chat = chat_in(sdk, project, "My salary")
    hand_over(admin_pages, project, lin)
    assert Conversation.objects.get(pk=chat).user.username == "ada"
    assert (found(sdk, project, "leave"), found(sdk, None, "leave")) == (["Leave"], [])
    # Neither person's private notes are left open to instructions that the other wrote.
    assert Conversation.objects.get(pk=chat).toolboxes == member.get_project(project)["toolboxes"] == []


def test_the_documents_move_to_the_new_owners_index(admin_pages, sdk, member, lin, project, encoders):
    sdk.create_note("Pets", "the dog may come", project=project)
    sdk.create_note("Tea", "green", project=project)
    sdk.set_default_models(embedding="lab/small")
    member.set_default_models(embedding="lab/small")
    indexed()
    assert found(sdk, None, "puppy") == ["Pets"]
    hand_over(admin_pages, project, lin)
    indexed()
    assert set(Vector.objects.values_list("space__user", flat=True)) == {lin.pk}
    assert (found(sdk, None, "puppy"), found(member, None, "puppy")) == ([], ["Pets"])


def test_a_form_that_is_sent_twice_hands_over_once(admin_pages, user, member, lin, project, lab):
    hand_over(admin_pages, project, lin)
    member.update_project(project, toolboxes=["notes"])
    admin_pages.post(f"{PROJECTS}{project}/change/", {"user": lin.pk, "initial-user": user.pk})
    assert member.get_project(project)["toolboxes"] == ["notes"]


def test_the_admin_shows_no_private_project(admin_pages, sdk, member, lin):
    private = sdk.create_project("Job hunt")["id"]
    listing = admin_pages.get(PROJECTS).text
    assert ("Handbook" in listing, "Job hunt" in listing) == (True, False)
    admin_pages.post(f"{PROJECTS}{private}/change/", {"user": lin.pk})
    assert sdk.get_project(private)["owner"] == "ada"


def test_deleting_ones_data_takes_shared_projects_only_if_that_is_ticked(pages, member, project):
    form = {"erase": "", "password": PASSWORD}
    refused = pages.post("/settings/account", form).text
    assert "the projects that I share: Handbook" in refused and "Nothing was deleted" in refused
    assert member.get_project(project)
    pages.post("/settings/account", form | {"shared_projects": "on"})
    assert not Project.objects.exists()
