import pytest

from models_app.models import Card, Conversation, Message, Note, User
from models_app.storage import deleting
from tests.bench.accounts import add_provider, addresses, queries, seed
from tests.conftest import signed_in
from tests.helpers import PASSWORD

# Downloads read in batches, searches skip queries when they find nothing, and the API's schema takes long to draw.
LEFT_OUT = ("export", "search", "results", "refined", "openapi.json", "docs")


@pytest.fixture
def provider(site, fake):
    add_provider(fake.url)


def counts(user):
    pages, found = signed_in(user), {}
    for route, address in addresses(user).items():
        if not route.endswith(LEFT_OUT):
            with queries() as seen:
                status = pages.get(address).status_code
            assert status in (200, 302, 405), address
            found[route] = len(seen)
    return found


def test_no_page_makes_more_queries_for_more_data(provider, monkeypatch):
    monkeypatch.setattr("models_app.site_settings.cache.MAX_AGE_SECONDS", 3600)
    counts(seed("first", 2, 4))  # the first visit to a site fills its caches
    small = counts(seed("small", 2, 4))
    assert counts(seed("large", 60, 60)) == small
    assert small["/c/ID, blank"] <= 11


def test_a_large_account_is_erased_in_steps_and_wholly(provider, monkeypatch):
    monkeypatch.setattr(deleting, "BATCH_ROWS", 2)
    other, user = seed("other", 3, 4), seed("large", 5, 4)
    with queries() as seen:
        signed_in(user).post("/settings/account", {"erase": "", "password": PASSWORD})
    assert sum(sql.startswith('DELETE FROM "models_app_note"') for sql in seen) >= 3
    assert [model.objects.count() for model in (Card, Conversation, Message, Note)] == [30, 4, 12, 3]
    assert other.notes.count() == 3


def test_the_admin_deletes_a_user_without_listing_their_rows_and_never_themselves(provider, admin_pages):
    user, users = seed("lin", 3, 4), "/admin/models_app/user/"
    asked = admin_pages.get(f"{users}{user.pk}/delete/").text
    assert "Notes: 3" in asked
    assert user.notes.first().title not in asked
    everyone = {"action": "delete_selected", "_selected_action": [each.pk for each in User.objects.all()], "post": "y"}
    assert admin_pages.post(users, everyone).status_code == 403
    admin_pages.post(f"{users}{user.pk}/delete/", {"post": "yes"})
    assert ([each.username for each in User.objects.all()], Note.objects.count()) == (["root"], 0)
