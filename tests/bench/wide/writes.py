"""The writes of each feature, on the account's longest conversation and its largest project."""

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from models_app.models import Token, User
from tests.bench.wide.timing import Visitor
from tests.gateway.support import FORMATS, body_for
from tests.helpers import PASSWORD

ALPHA, BETA = ({"providerId": "lab", "modelId": name} for name in ("alpha", "beta"))


def search(pages, chat, note):
    pages.post(f"/api/conversations/{chat.pk}/prompt", {"text": "What does it say?"}, note=note, times=3)
    answer = chat.messages.latest("pk")
    assert answer.status == "done", answer.error
    assert any(part.get("sources") for part in answer.parts), answer.parts


def turns(pages, user):
    chat = user.conversations.get(pinned=True)
    api, page = f"/api/conversations/{chat.pk}", f"/c/{chat.pk}"

    def leaf():
        return chat.messages.get(pk=user.conversations.get(pk=chat.pk).leaf_id)

    pages.post(f"{api}/prompt", {"text": "And then?", "requestId": "one"})
    pages.post(f"{api}/prompt", {"text": "And then?"}, times=3)
    pages.get(f"{api}/submissions/one")
    first = leaf().pk
    pages.get(f"{api}/messages/{first}/requests")
    pages.get(f"{page}/m/{first}/inspect")
    pages.get(f"{page}/m/{leaf().parent_id}/edit")
    pages.post(f"{api}/messages/{first}/compare", BETA)
    second = leaf().pk
    pages.get(page, "two answers side by side")
    pages.post(f"{api}/messages/{second}/keep")
    pages.post(f"{api}/messages/{first}/compare-versions", {"otherId": second})
    pages.post(f"{page}/m/{first}/compare/{second}")
    pages.post(f"{page}/m/{second}/keep")
    for message in (f"{api}/messages", f"{page}/m"):
        pages.post(f"{message}/{first}/show")
        pages.post(f"{message}/{first}/regenerate")
    pages.post(f"{api}/messages/{leaf().parent_id}/edit", {"text": "And before?"})
    pages.send("PUT", f"{api}/tools/web_search", {"on": True})
    search(pages, chat, "with a web search")
    pages.get(page, "with citations")
    pages.post(f"{page}/tools/web_search")
    pages.post(f"/notes/from-answer/{leaf().pk}")
    for base in (api, page):
        pages.post(f"{base}/stop")
        pages.post(f"{api}/prompt", {"text": "And then?"})
        user.conversations.filter(pk=chat.pk).update(planning=True, planning_since=chat.created_at)
        pages.post(f"{base}/accept-plan")
        chat.messages.filter(pk=leaf().pk).update(status="interrupted")
        pages.post(f"{base}/retry")
        pages.post(f"{base}/compact")


def conversations(pages, user):
    chat = user.conversations.get(pinned=True)
    api, page = f"/api/conversations/{chat.pk}", f"/c/{chat.pk}"
    for method, address, data in [
        ("POST", "/api/conversations", None),
        ("PATCH", api, {"title": "Tides"}),
        ("PUT", f"{api}/model", ALPHA),
        ("PUT", f"{api}/approvals", {"approvals": "manual"}),
        ("PATCH", f"{api}/composer", {"instructions": "Be brief."}),
        ("POST", f"{api}/reserve", None),
        ("POST", f"{page}/manage", {"title": "Tides"}),
        ("POST", f"{page}/model", {"provider": "lab", "model": "alpha"}),
        ("POST", f"{page}/stance", {"approvals": "manual"}),
        ("POST", f"{page}/instructions", {"instructions": "Be brief."}),
        ("POST", f"{page}/planning", {"planning": "false"}),
        ("POST", f"{page}/context", {"draft": "And then?"}),
        ("POST", "/drafts", {"ids": chat.pk}),
        ("POST", f"{page}/place/archived", None),
        ("POST", f"{page}/restore", None),
        ("PUT", f"{api}/place", {"place": "pinned"}),
        ("POST", "/api/diagrams", {"source": "graph TD; A-->B"}),
    ]:
        pages.send(method, address, data, times=3)
    for name in ("b.txt", "c.txt"):
        pages.post(f"{api}/attachments", {"file": SimpleUploadedFile(name, b"Tides")}, as_form=True)
    first, second = (chat.attachments.get(name=name).pk for name in ("b.txt", "c.txt"))
    pages.send("PATCH", f"{api}/attachments/{first}", {"inParts": False})
    pages.send("DELETE", f"{api}/attachments/{first}")
    pages.post(f"{page}/files/{second}/remove")


def notes_and_projects(pages, user):
    project, chat = user.projects.get(), user.conversations.get(pinned=True)
    api, page = f"/api/projects/{project.pk}", project.get_absolute_url()
    for note in user.notes.order_by("pk")[:3]:
        pages.send("PATCH", f"/api/notes/{note.pk}", {"version": note.version, "body": f"{note.body} More."})
    pages.post(f"/api/notes/{note.pk}/summary")
    for method, address, data in [
        ("POST", "/api/notes", {"title": "Tides", "body": note.body}),
        ("POST", "/notes/preview", {"body": note.body}),
        ("PUT", f"/api/notes/{note.pk}/project", {"projectId": project.pk}),
        ("PUT", f"/api/conversations/{chat.pk}/project", {"projectId": project.pk}),
        ("POST", f"/c/{chat.pk}/project", {"project": project.pk}),
        ("PATCH", api, {"instructions": "Be brief."}),
        ("PUT", f"{api}/shares", {"group": "group0", "shared": True}),
        ("POST", f"{page}/new-chat", None),
    ]:
        pages.send(method, address, data, times=3)
    pages.post("/api/projects", {"name": "Harbour"})
    new_chat = user.conversations.get(pk=pages.post(f"{api}/conversations").json()["id"])
    search(pages, new_chat, "with a project search")
    note.refresh_from_db()
    pages.send("DELETE", f"/api/notes/{note.pk}?version={note.version}")


def settings_and_gateway(pages, user):
    for method, address, data in [
        ("PUT", "/api/users/me/instructions", {"text": "Be brief."}),
        ("PATCH", "/api/users/me/default-models", {"utility": BETA}),
        ("POST", "/api/users/me/default-models/utility/retry", None),
        ("POST", "/default-models/utility", {"model": "lab/beta"}),
        ("POST", "/default-models/utility/retry", None),
        ("POST", "/settings/theme", {"theme": "dark"}),
        ("POST", "/setlang/", {"language": "en"}),
        ("POST", "/settings/gateway/clients", {"client": "codex", "model": "lab/alpha"}),
    ]:
        pages.send(method, address, data, times=3)
    made = [pages.post("/api/gateway/tokens", {"name": "Laptop"}).json()["id"] for _ in range(3)]
    pages.send("PUT", f"/api/gateway/tokens/{made[0]}/budget", {"monthlyBudget": 5}, times=3)
    program = Visitor(pages.timings, None, authorization=f"Bearer {Token.issue(user, 'writes')}")
    for route in [*FORMATS, "messages/count_tokens"]:
        program.post(f"/v1/{route}", body_for(route.removesuffix("/count_tokens")), times=3)
    program.post("/v1/embeddings", {"model": "lab/embed", "input": "Tides"}, times=3)
    hook = {"session_id": "s", "cwd": "/code/app", "hook_event_name": "PermissionRequest", "tool_name": "Bash"}
    program.post("/api/hooks/claude-code", hook | {"tool_input": {"command": "git push"}}, times=3)
    pages.send("DELETE", f"/api/gateway/tokens/{user.tokens.earliest('pk').pk}")
    pages.post(f"/settings/gateway/tokens/{made[1]}/revoke")
    pages.post(f"/settings/tokens/{made[2]}/revoke")
    Visitor(pages.timings, user).post("/logout")


def approvals(pages, user):
    run, card = user.runs.earliest("pk"), user.cards.latest("pk")
    pages.send("PUT", f"/api/agent-runs/{run.pk}/approvals", {"approvals": "manual"}, times=3)
    pages.post(f"/approvals/runs/{run.pk}", {"approvals": "manual"}, times=3)
    for address in (f"/api/approvals/{card.pk}", f"/approvals/{card.pk}"):
        user.cards.filter(pk=card.pk).update(state="waiting", created_at=timezone.now())
        pages.post(address, {"decision": "deny"})
    tools = [user.allowed_tools.create(tool_key=name, tool=name).pk for name in ("book", "look")]
    pages.send("DELETE", f"/api/allowed-tools/{tools[0]}")
    pages.post(f"/settings/allowed-tools/{tools[1]}/revoke")
    rules = [user.project_rules.create(folder="/code/app", rule=name).pk for name in ("run", "edit")]
    pages.send("DELETE", f"/api/project-rules/{rules[0]}")
    pages.post(f"/approvals/rules/{rules[1]}/revoke")


def delete_parts(pages, user):
    first, second = user.conversations.filter(pinned=False).exclude(title="").order_by("created_at")[:2]
    pages.send("DELETE", f"/api/conversations/{first.pk}")
    pages.post(f"/c/{second.pk}/delete")
    pages.send("DELETE", f"/api/conversations/{user.conversations.get(pinned=True).pk}", note="the longest")
    address = f"/api/projects/{user.projects.earliest('created_at').pk}?chats=keep&notes=keep"
    pages.timings.measure_locks("deleting a project", lambda: pages.send("DELETE", address))


def write_everything(timings, user):
    pages = Visitor(timings, user)
    turns(pages, user)
    conversations(pages, user)
    notes_and_projects(pages, user)
    approvals(pages, user)
    settings_and_gateway(pages, user)
    delete_parts(pages, user)


def erase_data(timings, user):
    pages, form = Visitor(timings, user), {"erase": "", "password": PASSWORD, "shared_projects": "on"}
    timings.measure_locks("deleting one's data", lambda: pages.post("/settings/account", form, note="delete my data"))


def delete_user(timings, user):
    for project in user.projects.all():
        project.groups.clear()  # The admin refuses to delete the owner of a shared project.
    root, page = Visitor(timings, User.objects.get(username="root")), f"/admin/models_app/user/{user.pk}/delete/"
    timings.measure_locks("deleting a user", lambda: root.post(page, {"post": "yes"}))
