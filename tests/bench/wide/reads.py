"""Every address that takes GET, found in the URL table, and the ones that cost more with a query or another reader."""

import re
from datetime import date, timedelta

from django.contrib import admin
from django.contrib.contenttypes.models import ContentType
from django.urls import reverse

from models_app.models import Invitation, Model, Provider, Token, User
from models_app.providers import builtin_provider
from models_app.turns.views.stream import TabState
from tests.bench.accounts import addresses
from tests.bench.wide.timing import Visitor
from tests.bench.zipf import ENGLISH

# The admin cannot delete these, so it is timed on other rows.
BUILT_IN = {Provider: {"pk": builtin_provider.ID}, Model: {"provider": builtin_provider.ID}}
ALWAYS_REFUSED = re.compile(r"/(project|sitesettings)/(add|.*/delete)/$|/autocomplete/|/unknown/|^/api/$")


def admin_addresses():
    yield from (f"/admin/{page}/" for page in ("jsi18n", "login", "password_change", "password_change/done"))
    yield from ("/admin/autocomplete/", "/admin/unknown/", "/api/")
    for model in admin.site._registry:
        name, rows = f"admin:{model._meta.app_label}_{model._meta.model_name}", model.objects.order_by("pk")
        yield from (reverse(f"{name}_{page}") for page in ("changelist", "add"))
        if row := rows.exclude(**BUILT_IN.get(model, {})).first():
            yield f"{reverse(f'{name}_changelist')}{row.pk}/"
            yield from (reverse(f"{name}_{page}", args=[row.pk]) for page in ("change", "history", "delete"))


def read_everything(timings, user):
    pages, chat, project = Visitor(timings, user), user.conversations.get(pinned=True), user.projects.get()
    for route, address in addresses(user).items():
        pages.get(address, route.partition(", ")[2])
    root = Visitor(timings, User.objects.get(username="root"))
    for address in [*admin_addresses(), "/admin/models_app/", f"/admin/models_app/user/{user.pk}/password/"]:
        if ALWAYS_REFUSED.search(address):
            root.send("GET", address, note="refused", times=3, refused=True)
        else:
            root.get(address)
    pages.get(f"/admin/r/{ContentType.objects.get_for_model(chat).pk}/{chat.pk}/")
    root.post("/admin/logout/")

    year, word = date.today() - timedelta(364), ENGLISH[50].strip()
    for address in ("/settings/usage", "/settings/usage.csv", "/api/usage"):
        pages.get(f"{address}?start={year}", "a year")
        pages.get(f"{address}?who=everyone&everyone=true", "everyone")
        pages.get(f"{address}?who=everyone&everyone=true&start={year}", "everyone's year")
    pages.get("/api/status?period=week", "a week")
    pages.get(f"/approvals/records?q={word}", "a search")
    pages.get(f"/notes/results?project={project.pk}&q={word}", "in a project")
    first, middle = (chat.messages.order_by("pk")[at].pk for at in (0, chat.messages.count() // 2))
    pages.get(f"/c/{chat.pk}/around/{first}/{middle}")
    pages.get(f"/c/{chat.pk}/onward/{first}/{middle}")
    parent_id = chat.messages.get(pk=chat.leaf_id).parent_id
    timings.measure("a tab catches up", lambda: TabState(user, chat.pk, parent_id).catch_up(None), times=3)

    member = User.objects.get(username="user0")
    theirs = Visitor(timings, member)
    for address in ("/projects", project.get_absolute_url(), f"/c/{member.conversations.first().pk}/picker", "/status"):
        theirs.get(address, "as a member")
    program = Visitor(timings, None, authorization=f"Bearer {Token.issue(user, 'reads')}")
    for address in ("/v1/models", "/v1/models/lab/alpha", "/metrics"):
        program.get(address)
    program.send("GET", "/v1/unknown", note="refused", times=3, refused=True)
    stranger = Visitor(timings, None)
    stranger.get("/login", "signed out")
    stranger.get(f"/join/{Invitation(label='Lin').issue()}")
