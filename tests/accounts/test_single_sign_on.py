"""Signing in through an issuer that `responses` plays. tests/browser/test_single_sign_on.py uses a real one."""

import html
import re
import threading
import time
from base64 import urlsafe_b64encode
from dataclasses import replace
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

import httpx
import jwt
import pytest
import requests
import responses
from django.contrib.auth import get_user
from django.contrib.auth.models import Group
from django.test import Client as PageClient

from capsite.single_sign_on import DISCOVERY_PATH, OidcSettings
from models_app.accounts import oidc
from models_app.models import Identity, Note, SiteSettings, User
from tests.conftest import signed_in
from tests.helpers import PASSWORD
from tests.status.calls import write

URL = "https://id.example.com"
SECRET = "client-secret-0000"
LIN = {"sub": "1001", "preferred_username": "lin", "email": "lin@example.com", "email_verified": True}


class Issuer:
    """Answers for the person in `claims`. A test changes `discovery`, `id_token` or `userinfo` to make a fault."""

    def __init__(self, mock):
        self.mock, self.claims, self.id_token, self.userinfo = mock, LIN.copy(), {}, {}
        self.discovery = {"issuer": URL, "jwks_uri": f"{URL}/keys", "scopes_supported": ["openid", "groups"]}
        self.discovery |= {f"{name}_endpoint": f"{URL}/{name}" for name in ("authorization", "token", "userinfo")}

    def publish(self):
        self.mock.upsert("GET", URL + DISCOVERY_PATH, json=self.discovery)

    def authorize(self, page):
        """Take the browser from capsite's page, and return the callback's parameters."""
        self.asked = dict(parse_qsl(urlsplit(page["Refresh"].removeprefix("0; url=")).query))
        claims = {"iss": URL, "aud": "capsite", "exp": time.time() + 60, "nonce": self.asked["nonce"]}
        id_token = jwt.encode(claims | self.claims | self.id_token, jwt.Key.load("k" * 32, "HS256"))
        self.mock.upsert("POST", f"{URL}/token", json={"access_token": "access", "id_token": id_token})
        self.mock.upsert("GET", f"{URL}/userinfo", json=self.claims | self.userinfo)
        return {"state": self.asked["state"], "code": "code"}

    def start(self, client, **form):
        self.publish()
        return self.authorize(client.post("/sso/start", form))

    def sign_in(self, **claims):
        """Sign in from a new browser. Return the user or None, and the text of the page where it ends."""
        self.claims |= claims
        self.client = PageClient()
        return finish(self.client, self.start(self.client))

    def link(self, client):
        self.publish()
        return finish(client, self.authorize(client.post("/settings/account", {"link": "", "sso-password": PASSWORD})))[
            1
        ]


def finish(client, parameters):
    page = client.get("/sso/callback", parameters, follow=True)
    assert page.status_code == 200
    user = get_user(client)
    return user if user.is_authenticated else None, html.unescape(page.text)


@pytest.fixture
def issuer(site, settings, caplog):
    settings.OIDC = OidcSettings(URL, "capsite", SECRET, "Example", allowed_domains=frozenset({"example.com"}))
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        yield Issuer(mock)
    assert not any(SECRET in record.getMessage() for record in caplog.get_records("call"))


def group_names(user):
    return set(user.groups.values_list("name", flat=True))


def test_a_site_without_single_sign_on_offers_none(pages):
    assert "/sso/" not in PageClient().get("/login").text
    assert "Single sign-on" not in pages.get("/settings/account").text
    assert PageClient().post("/sso/start").status_code == PageClient().get("/sso/callback").status_code == 404
    assert pages.post("/settings/account", {"link": "", "sso-password": PASSWORD}).status_code == 404


def test_a_person_of_a_named_domain_joins_once_and_is_known_by_subject(issuer):
    user, _ = issuer.sign_in(email="lin@Example.COM")
    assert (user.username, user.is_superuser, user.has_usable_password()) == ("lin", False, False)
    assert issuer.sign_in(preferred_username="lin.w", email="lin.w@example.com")[0] == user
    assert (User.objects.count(), Identity.objects.get().label) == (1, "lin.w@example.com")


def test_the_code_is_bound_by_pkce(issuer):
    issuer.sign_in()
    sent = dict(parse_qsl(next(call.request.body for call in issuer.mock.calls if call.request.method == "POST")))
    challenge = urlsafe_b64encode(sha256(sent["code_verifier"].encode()).digest()).decode().rstrip("=")
    assert issuer.asked["code_challenge"] == challenge


def test_by_default_nobody_joins(issuer, settings):
    settings.OIDC = OidcSettings(URL, "capsite", SECRET, "Example")
    user, page = issuer.sign_in(groups=["staff"])
    assert (user, User.objects.count()) == (None, 0)
    assert "lin@example.com may not sign in here" in page


def test_only_a_verified_address_of_exactly_that_domain_joins(issuer):
    for verified in (False, "false", None):
        assert issuer.sign_in(email_verified=verified)[0] is None
    for email in ("lin@sub.example.com", "lin@notexample.com", "example.com", "a@example.org@example.com", None):
        assert issuer.sign_in(email=email, email_verified=True)[0] is None
    issuer.userinfo = {"email": "lin@example.com", "email_verified": None}
    assert issuer.sign_in(email="lin@example.org")[0] is None
    assert not User.objects.exists()


def test_a_name_or_address_never_opens_an_existing_account(issuer, user):
    User.objects.update(email="lin@example.com")
    signed_in_as, page = issuer.sign_in(preferred_username="Ada")
    assert signed_in_as is None
    assert "An account named Ada exists" in page
    assert issuer.sign_in(preferred_username="林 <b>")[0].username == "林--b-"


def test_the_same_subject_at_another_issuer_is_another_person(issuer, user):
    user.identities.create(issuer="https://old.example.com", subject=LIN["sub"])
    assert issuer.sign_in()[0].username == "lin"


def test_groups_follow_the_claim_and_decide_who_may_sign_in(issuer, settings):
    settings.OIDC = replace(
        settings.OIDC, allowed_domains=frozenset(), allowed_groups=frozenset({"staff"}), groups_claim="groups"
    )
    _staff, _research, by_hand = (Group.objects.create(name=name) for name in ("staff", "research", "by hand"))
    user, _ = issuer.sign_in(groups=["staff", "research", "unknown"])
    assert group_names(user) == {"staff", "research"}
    assert "groups" in issuer.asked["scope"].split()
    user.groups.add(by_hand)
    assert group_names(issuer.sign_in(groups="staff")[0]) == {"staff", "by hand"}
    assert issuer.sign_in(groups=["research"])[0] is None
    assert Group.objects.count() == 3


def test_groups_stay_unless_a_claim_is_named(issuer):
    Group.objects.create(name="staff")
    assert group_names(issuer.sign_in(groups=["staff"])[0]) == set()


def test_deactivating_ends_the_stream_and_bars_the_next_sign_in(issuer, site, sdk_for):
    user, _ = issuer.sign_in()
    chat = sdk_for(user).create_conversation()
    cookies = {name: cookie.value for name, cookie in issuer.client.cookies.items()}
    with httpx.stream("GET", f"{site}/c/{chat}/events", cookies=cookies, timeout=10) as response:
        lines = response.iter_lines()
        assert next(lines) == ":"
        user.is_active = False
        user.save()
        list(lines)  # This would time out if the stream stayed open.
    signed_in_as, page = issuer.sign_in()
    assert signed_in_as is None
    assert "Your account is deactivated" in page


@pytest.mark.parametrize(("wanted", "reached"), [("/notes?q=1", "/notes?q=1"), ("//example.org/", "/"), ("", "/")])
def test_the_sign_in_leads_on_only_within_the_site(issuer, wanted, reached):
    client = PageClient()
    assert client.get("/sso/callback", issuer.start(client, next=wanted)).url == reached


def test_a_callback_works_once_and_only_in_its_own_browser(issuer):
    client = PageClient()
    parameters = issuer.start(client)
    user, page = finish(PageClient(), parameters)
    assert user is None
    assert "used up or took too long" in page
    assert finish(client, parameters)[0]
    assert "used up or took too long" in finish(client, parameters)[1]


@pytest.mark.parametrize(
    ("part", "change", "logged"),
    [
        ("id_token", {"iss": "https://other.example.com"}, "Invalid issuer"),
        ("id_token", {"aud": "another"}, "Audience"),
        ("id_token", {"exp": 1}, "expired"),
        ("id_token", {"nonce": "another"}, "nonce"),
        ("userinfo", {"sub": "another"}, "one subject"),
    ],
)
def test_claims_that_are_not_for_this_sign_in_are_refused(issuer, caplog, part, change, logged):
    getattr(issuer, part).update(change)
    user, page = issuer.sign_in()
    assert (user, User.objects.count()) == (None, 0)
    assert "The sign-in with Example failed" in page
    assert logged in caplog.text


@pytest.mark.parametrize(
    ("path", "reply", "logged"),
    [
        ("/token", {"status": 401, "json": {"error": "invalid_client", "error_description": SECRET}}, "invalid_client"),
        ("/token", {"json": {"access_token": "access"}}, "no ID token"),
        ("/token", {"json": {"access_token": "access", "id_token": "junk"}}, "not valid"),
        ("/token", {"body": requests.Timeout("timed out")}, "timed out"),
        ("/userinfo", {"status": 500}, "500"),
        ("/userinfo", {"json": ["junk"]}, "not OpenID Connect"),
    ],
)
def test_a_failing_issuer_leads_back_to_the_sign_in_page(issuer, caplog, path, reply, logged):
    client = PageClient()
    parameters = issuer.start(client)
    issuer.mock.replace("POST" if path == "/token" else "GET", URL + path, **reply)
    user, page = finish(client, parameters)
    assert user is None
    assert re.search(r'role="alert">[^<]*Example', page)
    assert SECRET not in page
    assert logged in caplog.text


@pytest.mark.parametrize("change", [{"issuer": "https://other.example.com"}, {"token_endpoint": "http://example.com"}])
def test_a_discovery_document_that_does_not_fit_starts_nothing(issuer, change):
    issuer.discovery |= change
    issuer.publish()
    assert "The sign-in with Example failed" in PageClient().post("/sso/start", follow=True).text


def test_an_issuer_needs_no_userinfo_endpoint(issuer):
    del issuer.discovery["userinfo_endpoint"]
    assert issuer.sign_in()[0].username == "lin"


def test_the_admin_signs_in_by_password_while_the_issuer_is_down(issuer):
    User.objects.create_superuser("root", password=PASSWORD)
    client = PageClient()
    assert "Sign in with Example" in client.get("/login").text
    assert not issuer.mock.calls
    assert "Example is not answering" in client.post("/sso/start", follow=True).text
    client.post("/login", {"username": "root", "password": PASSWORD})
    admin_home = client.get("/admin/")
    assert admin_home.status_code == 200
    assert not re.search("/admin/(social)?account/", admin_home.text)


def test_an_issuer_that_hangs_gets_no_more_threads(issuer, monkeypatch):
    monkeypatch.setattr(oidc, "_issuer_calls", threading.Semaphore(0))
    monkeypatch.setattr(oidc, "QUEUE_SECONDS", 0)
    assert "Example is not answering" in PageClient().post("/sso/start", follow=True).text
    assert not issuer.mock.calls


def test_linking_takes_the_password_and_needs_no_named_domain(issuer, user, pages):
    assert "That is not your password" in pages.post("/settings/account", {"link": "", "sso-password": "wrong"}).text
    issuer.claims["email"] = "ada@example.org"
    assert "You sign in with Example, as ada@example.org" in issuer.link(pages)
    assert issuer.sign_in()[0] == user


def test_a_link_is_never_taken_over(issuer, user, pages, admin_pages):
    issuer.link(pages)
    assert "linked to another account" in issuer.link(admin_pages)
    issuer.claims["sub"] = "1002"
    assert "has a link already" in issuer.link(pages)
    assert list(Identity.objects.values_list("user", "subject")) == [(user.pk, "1001")]
    assert "lin@example.com" in admin_pages.get(f"/admin/models_app/user/{user.pk}/change/").text


def test_unlinking_signs_other_devices_out_and_is_no_way_out_of_a_group(issuer, settings, user, pages):
    settings.OIDC = replace(settings.OIDC, groups_claim="groups")
    Group.objects.create(name="staff")
    issuer.link(pages)
    assert group_names(issuer.sign_in(groups=["staff"])[0]) == {"staff"}
    assert (
        "Link my account" in pages.post("/settings/account", {"unlink": "", "sso-password": PASSWORD}, follow=True).text
    )
    assert issuer.client.get("/settings/account").status_code == 302
    assert (Identity.objects.count(), group_names(user)) == (0, {"staff"})


def test_a_person_with_no_password_can_neither_set_one_nor_unlink(issuer):
    user, _ = issuer.sign_in()
    page = issuer.client.get("/settings/account").text
    assert "has no password of its own" in page
    assert 'type="password"' not in page
    issuer.client.post("/settings/account", {"change": "", "new_password1": PASSWORD, "new_password2": PASSWORD})
    issuer.client.post("/settings/account", {"unlink": "", "sso-password": user.password})
    assert issuer.sign_in()[0].password == user.password


def test_a_person_with_no_password_deletes_their_data_and_keeps_the_way_in(issuer, sdk_for):
    user, _ = issuer.sign_in()
    sdk_for(user).create_note("Plan", "Friday")
    assert "That is not your username" in issuer.client.post("/settings/account", {"erase": "", "username": "ada"}).text
    assert Note.objects.exists()
    issuer.client.post("/settings/account", {"erase": "", "username": " Lin "})
    assert not Note.objects.exists()
    assert issuer.sign_in()[0] == user
    issuer.client.post("/settings/account", {"erase": "", "username": "lin", "account": "on"})
    assert (User.objects.count(), Identity.objects.count()) == (0, 0)


@pytest.mark.parametrize("limit", ["own budget", "spend", "group"])
def test_nobody_sheds_a_limit_by_deleting_their_account_and_joining_again(issuer, limit):
    user, _ = issuer.sign_in()
    if limit == "own budget":
        user.monthly_budget = 5
        user.save()
    elif limit == "spend":
        SiteSettings(monthly_budget=5).save()
        write("ok", user_id=user.pk, cost=5)
    else:
        user.groups.create(name="Interns")
    page = issuer.client.post("/settings/account", {"erase": "", "username": "lin", "account": "on"})
    assert "only an admin can delete it" in page.text
    assert issuer.client.post("/settings/account", {"erase": "", "username": "lin"}).status_code == 302
    assert issuer.sign_in()[0] == user


def test_a_username_does_not_stand_in_for_a_password(user):
    signed_in(user).post("/settings/account", {"erase": "", "username": "ada", "account": "on"})
    assert User.objects.exists()
