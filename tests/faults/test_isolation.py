"""Every URL, as a stranger and as another user, with the ids of someone else's rows filled in."""

import re
from itertools import product

import httpx
import pytest
from django.apps import apps
from django.test import Client as PageClient
from django.urls import URLResolver, get_resolver
from django.utils import timezone

from models_app.models import User
from models_app.models.card import Card
from tests.conftest import signed_in
from tests.fakes.provider import answer, tool_calls
from tests.fakes.tools import supply, tool
from tests.helpers import until

SECRET = "xyzzy"
PUBLIC = {"login", "healthz", "api/docs", "api/openapi.json", "setlang/"}
FIELDS = {"title": "x", "text": "x", "body": "x", "version": 1, "decision": "allow_always", "approvals": "manual"}
FIELDS |= {"providerId": "lab", "modelId": "beta", "on": True, "pinned": True, "instructions": "x", "q": SECRET[:4]}


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        else:
            yield prefix + str(each.pattern)


def everything():
    models = [model for model in apps.get_app_config("models_app").get_models() if model is not User]
    return {model: list(model.objects.order_by("pk").values()) for model in models}


@pytest.fixture
def owned(sdk, chat, fake, pages, monkeypatch):
    """One user's rows in every table that holds a user's data."""

    async def run(**arguments):
        return SECRET

    supply(monkeypatch, chat, tool("first", run), tool("second", run))
    fake.queue(tool_calls(("first", {SECRET: 1})), answer(SECRET), tool_calls(("second", {SECRET: 1})))
    sdk.prompt(chat, SECRET)
    sdk.answer_approval(until(sdk.list_approvals)[0]["id"], "allow_always")
    sdk.wait(chat)
    sdk.prompt(chat, SECRET)
    until(sdk.list_approvals)
    sdk.stop(chat)
    Card.objects.filter(tool="second").update(state="waiting", created_at=timezone.now())
    sdk.create_note(SECRET, SECRET)
    pages.post("/settings/tokens", {"name": SECRET})
    return everything()


@pytest.mark.parametrize("who", ["stranger", "another user"])
def test_nobody_reads_or_changes_someone_elses_data(owned, who):
    keys = {
        row[model._meta.pk.attname]
        for model, rows in owned.items()
        for row in rows
        if "user_id" in row or "role" in row
    }
    numbers, uuids = ([key for key in keys if isinstance(key, int) == wanted] for wanted in (True, False))
    other, walked = User.objects.create_user("grace"), 0
    client = PageClient() if who == "stranger" else signed_in(other)

    for route in dict.fromkeys(routes()):
        if route.startswith("admin/"):
            fillings = [["1"]] * route.count("<")
        else:
            kinds = [name.partition(":")[0] for name in re.findall(r"<(.*?)>", route)]
            fillings = [{"uuid": uuids, "int": numbers}.get(kind, [*uuids, *numbers, "utility"]) for kind in kinds]
        for values, method in product(product(*fillings), ["get", "post", "put", "patch", "delete"]):
            if "(?P" in route or (method not in ("get", "post") and not route.startswith("api/")):
                continue
            if route == "logout" and who != "stranger":
                continue
            url = "/" + re.sub(r"<.*?>", "{}", route).format(*values)
            as_json = {"content_type": "application/json"} if route.startswith("api/") and method != "get" else {}
            response = getattr(client, method)(url, FIELDS, **as_json)
            walked += 1
            if route not in PUBLIC and (who == "stranger" or route.startswith("admin/")):
                assert response.status_code >= 300, (method, url)
            assert SECRET not in body_of(response), (method, url)

    after = everything()
    assert [row for model, rows in owned.items() for row in rows if row not in after[model]] == []
    assert walked > 300


def body_of(response):
    if response.get("Content-Type", "").startswith("text/event-stream"):
        return ""  # the next test reads one
    return b"".join(response if response.streaming else [response.content]).decode(errors="replace")


def test_a_stream_shows_nothing_of_someone_elses_conversation(site, sdk, chat, fake):
    fake.queue(answer(*[SECRET, 0.01] * 1000))
    sdk.prompt(chat, SECRET)
    cookies = {name: each.value for name, each in signed_in(User.objects.create_user("grace")).cookies.items()}
    assert httpx.get(f"{site}/c/{chat}/events", cookies=cookies).text.split() == [":", "event:thread", "data:null"]
