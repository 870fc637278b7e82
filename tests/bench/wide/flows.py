"""The requests that need more than an address: streams, imports, signing in, and the steps that follow other steps."""

import json
import time

import httpx
import responses
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import override_settings
from django.utils import timezone

from capsite.single_sign_on import OidcSettings
from models_app.accounts.first_run import claim_token
from models_app.core import background
from models_app.models import Import, Invitation, ProbeRun, Token, User
from models_app.providers.receipts import WarningCode
from models_app.tools import sessions
from tests.accounts.test_single_sign_on import SECRET, URL, Issuer
from tests.bench.wide.timing import Visitor
from tests.bench.zipf import ENGLISH, words
from tests.fakes.mcp_oauth_server import OAuthServer
from tests.fakes.tools import attach
from tests.helpers import PASSWORD, until

IMPORTED = 100  # Each import has this many conversations or notes.


async def first_event(response):
    """Reads a stream up to its first event, past the comment that opens it."""
    async for chunk in response.streaming_content:
        if not chunk.startswith(b":"):
            return


def streams(pages, chat):
    shown = chat.messages.get(pk=chat.leaf_id).parent_id
    for address in ("/events?since=1", f"/c/{chat.pk}/events?shown={shown}", f"/api/conversations/{chat.pk}/events"):
        pages.send("GET", address, note="to its first event", times=3, read=first_event)


def imports(pages, user):
    def ended():
        while user.imports.filter(stage__in=Import.UNDER_WAY).exists():
            time.sleep(0.5)  # Asking more often would add to the figure.
        assert not user.imports.exclude(stage="done").exists()

    def chat(number):
        said = [{"role": role, "content": words(ENGLISH, 70)} for role in ["user", "assistant"] * 5]
        return {"id": str(number), "title": words(ENGLISH, 4), "chat": {"messages": said}}

    chats = [SimpleUploadedFile("chats.json", json.dumps([chat(number) for number in range(IMPORTED)]).encode())]
    notes = [SimpleUploadedFile(f"{number}.md", words(ENGLISH, 170).encode()) for number in range(IMPORTED)]
    for address, files in [("/api/import", chats), ("/api/notes/imports", notes)]:
        pages.post(address, {"files": files}, note=f"{IMPORTED} of them, to the end", as_form=True, then=ended)


def waiting_and_retries(pages, user, chat):
    api, page = f"/api/conversations/{chat.pk}", f"/c/{chat.pk}"

    def change_last_answer(**fields):
        leaf = user.conversations.get(pk=chat.pk).leaf_id
        chat.messages.filter(pk=leaf).update(**fields)
        return leaf

    for method, address in [
        ("DELETE", f"{api}/waiting"),
        ("POST", f"{api}/waiting/send"),
        ("POST", f"{page}/send-queued"),
    ]:
        change_last_answer(status="stopped")  # A prompt behind a stopped answer waits for its owner.
        pages.post(f"{api}/waiting", {"text": "And then?"})
        pages.send(method, address)
    for base in (api, page):
        change_last_answer(status="failed", error={"code": "bad-request", "files": "“a.txt”"})
        pages.post(f"{base}/retry-without-files")
    swapped = change_last_answer(warnings=[{"code": WarningCode.SWAPPED, "asked": "alpha", "served": "gamma"}])
    pages.post(f"{page}/m/{swapped}/accept-model", {"served": "gamma"})
    pages.post(f"{api}/attachments", {"file": SimpleUploadedFile("d.txt", b"Tides")}, as_form=True)
    pages.post(f"{page}/in-parts?file={chat.attachments.get(name='d.txt').pk}", times=3)


def agents(pages, user):
    program = Visitor(pages.timings, None, authorization=f"Bearer {Token.issue(user, 'agent')}")
    session = {"sessionId": "s", "agent": "agent", "cwd": "/code/harbour", "callId": "one"}
    call = {"toolCallId": "one", "kind": "execute", "rawInput": {"command": "git push"}}  # A deny rule settles it.
    options = [{"optionId": kind, "kind": kind} for kind in ("allow_once", "reject_once")]
    program.post("/api/hooks/acp", session | {"prompts": ["Publish it."], "toolCall": call, "options": options})
    program.post("/api/hooks/acp/withdraw", session, times=3)
    card = user.cards.latest("pk")
    pages.post(f"/api/agent-runs/{card.run_id}/rules", {"rule": "edit"})
    for base in ("/api/approvals", "/approvals"):
        user.cards.filter(pk=card.pk).update(state="waiting", offered_rules=["run"], created_at=timezone.now())
        pages.post(f"{base}/{card.pk}/rules")


def tool_sign_in(pages, chat):
    server = OAuthServer()
    attach(chat.pk, server)
    api, page = f"/api/conversations/{chat.pk}/tools/harbour", f"/c/{chat.pk}/tools/harbour"
    try:
        for method, disconnect in [("DELETE", f"{api}/sign-in"), ("POST", f"{page}/disconnect")]:
            pages.post(f"{page}/connect")
            login = httpx.get(json.loads(pages.post(f"{api}/sign-in").content)["url"]).headers["location"]
            callback = httpx.URL(httpx.get(f"{login}&account=ada").headers["location"])
            pages.send("GET", callback.raw_path.decode())
            pages.send(method, disconnect)
    finally:
        background.wait(sessions.close_all())
        server.close()


def models(pages):
    def ended():
        until(lambda: not ProbeRun.objects.exclude(alive_at=None).exists(), 120)

    pages.get("/matrix/probe?ref=lab/beta")
    pages.post("/matrix/probe", {"refs": "lab/beta"}, note="to the end of the probe", then=ended)
    pages.post("/matrix/probes/stop", times=3)
    pages.post("/notes/models/builtin", note="with nothing to download", times=3)
    pages.post("/admin/models_app/provider/lab/test/")


def signing_in(timings):
    def stranger():
        return Visitor(timings, None)

    def sign_up(address, username):
        form = {"username": username, "password1": PASSWORD, "password2": PASSWORD}
        assert stranger().post(address, form).status_code == 302

    assert stranger().post("/login", {"username": "ada", "password": PASSWORD}).status_code == 302
    sign_up(f"/join/{Invitation(label='Mei').issue()}", "mei")
    admins = list(User.objects.filter(is_superuser=True).values_list("pk", flat=True))
    User.objects.filter(pk__in=admins).update(is_superuser=False)  # The first-run link needs a site with no admin.
    sign_up(f"/setup/{claim_token()}", "first")
    User.objects.filter(pk__in=admins).update(is_superuser=True)

    oidc = OidcSettings(URL, "capsite", SECRET, "Example", allowed_domains=frozenset({"example.com"}))
    with override_settings(OIDC=oidc), responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        issuer = Issuer(mock)
        issuer.publish()
        for _ in range(2):  # The first time loads the libraries, and creates the account.
            browser = stranger()
            browser.send("GET", "/sso/callback", issuer.authorize(browser.post("/sso/start")))
    assert User.objects.filter(username="lin").exists()


def follow_everything(timings, user):
    pages, chat = Visitor(timings, user), user.conversations.get(pinned=True)
    waiting_and_retries(pages, user, chat)
    streams(pages, user.conversations.get(pk=chat.pk))
    agents(pages, user)
    tool_sign_in(pages, chat)
    models(pages)
    signing_in(timings)
    imports(pages, user)
