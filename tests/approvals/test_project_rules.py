# ruff: noqa: F811
import pytest

from capsite.client import CapsiteError
from models_app.accounts import deletion
from models_app.models import ProjectRule, Token, User
from tests.approvals.fixtures import judge, system_one  # noqa: F401
from tests.fakes.claude_code import ACCEPT_EDITS, ALLOW, Hook, hook, last_record, waiting_card  # noqa: F401

WRITE = ("Write", {"file_path": "/code/app/cart.py", "content": "total = 0"})


@pytest.fixture
def run_id(hook, sdk):
    sdk.set_default_models(decision="builtin/rules")
    hook.prompt()
    return sdk.list_agent_runs()[0]["id"]


def refusal(call, *arguments):
    with pytest.raises(CapsiteError) as caught:
        call(*arguments)
    return caught.value.code


def test_a_rule_holds_for_its_folder_until_it_is_revoked(hook, sdk, run_id):
    assert (hook.ask("make test"), sdk.list_project_rules()) == ({}, [])
    rule = sdk.grant_project_rule(run_id, "run")
    assert [sdk.grant_project_rule(run_id, "run")] == sdk.list_project_rules() == [rule]
    assert (rule["folder"], rule["rule"]) == ("/code/app", "run")
    assert (hook.ask("make test"), last_record(sdk)) == (ALLOW, ("allow_once", "prefilter", "project-rule"))
    assert hook.ask(WRITE) == hook.ask("make install") == hook.ask("make test", approvals="manual") == {}
    hook.session, hook.cwd = "elsewhere", "/code/other"
    assert hook.ask("make test") == {}
    hook.session, hook.cwd = "later", "/code/app"
    assert hook.ask("make test") == ALLOW
    sdk.revoke_project_rule(rule["id"])
    assert hook.ask("make test") == {}
    assert refusal(sdk.revoke_project_rule, rule["id"]) == "not-found"


def test_a_card_offers_the_missing_rules_and_grants_them(hook, sdk, run_id):
    sdk.grant_project_rule(run_id, "run")
    reply = hook.later("pytest > out.log")
    card = waiting_card(sdk)
    assert card["offeredRules"] == ["edit"]
    sdk.grant_offered_rules(card["id"])
    assert (reply.result(), last_record(sdk)[:2]) == (ALLOW, ("allow_once", "person"))
    assert hook.ask(WRITE) == ALLOW


@pytest.mark.parametrize(("command", "code"), [("make test", "already-closed"), ("make install", "not-offered")])
def test_a_card_that_is_closed_or_offers_nothing_grants_nothing(hook, sdk, run_id, command, code):
    hook.ask(command)
    [card] = sdk.get_decision_records()["records"]
    assert (refusal(sdk.grant_offered_rules, card["id"]), card["offeredRules"]) == (code, [])
    assert sdk.list_project_rules() == []


def test_a_card_that_the_model_left_still_offers_its_rule(hook, sdk, judge):
    judge.judge = lambda state, name: 0.9
    hook.prompt()
    reply = hook.later("make test")
    card = waiting_card(sdk)
    assert (card["rule"], card["offeredRules"]) == ("risky", ["run"])
    sdk.grant_offered_rules(card["id"])
    assert (reply.result(), hook.ask("make test"), len(judge.requests)) == (ALLOW, ALLOW, 1)


def test_rules_are_their_owners_alone(hook, sdk, run_id, user, site):
    assert hook.http.post(f"/api/agent-runs/{run_id}/rules", json={"rule": "run"}).status_code == 403
    other = User.objects.create_user("grace")
    theirs = ProjectRule.objects.create(user=other, folder="/code/app", rule="run")
    assert (hook.ask("make test"), sdk.list_project_rules()) == ({}, [])
    assert refusal(sdk.revoke_project_rule, theirs.pk) == "not-found"
    their_hook = Hook(site, Token.issue(other, "laptop", ask_only=True))
    with their_hook.http:
        their_hook.prompt()
    assert refusal(sdk.grant_project_rule, other.runs.get().pk, "edit") == "not-found"
    sdk.grant_project_rule(run_id, "edit")
    deletion.delete_user_data(user, account=False)
    assert list(ProjectRule.objects.all()) == [theirs]


@pytest.mark.parametrize("folder", ["/", "/home/ada", "/etc", "/a" * 300], ids=range(4))
def test_only_a_project_folder_can_have_rules(hook, sdk, folder):
    sdk.set_default_models(decision="builtin/rules")
    hook.cwd = folder
    reply = hook.later("make test")
    card = waiting_card(sdk)
    sdk.answer_approval(card["id"], "allow_once")
    assert (reply.result(), card["offeredRules"]) == (ALLOW, [])
    assert refusal(sdk.grant_project_rule, card["runId"], "run") == "not-a-project"


def folder(path):
    return {"type": "addDirectories", "directories": [path], "destination": "session"}


def permission(tool, content):
    return {"type": "addRules", "rules": [{"toolName": tool, "ruleContent": content}], "behavior": "allow"}


@pytest.mark.parametrize(
    ("call", "suggestions", "rules_that_settle_it"),
    [
        (WRITE, [ACCEPT_EDITS], ["edit"]),
        ("touch a.py", [folder("/code/app"), ACCEPT_EDITS], ["edit"]),
        # Claude Code has followed a link out of the project.
        (WRITE, [ACCEPT_EDITS, folder("/code/app-2")], None),
        ("pytest > out/log.txt", [folder("/srv")], None),
        ("cat a.txt", [permission("Read", "//srv/**")], None),
        (("Read", {"file_path": "/code/app/a.txt"}), [permission("Read", "//code/app/**")], None),
        # It does not say where the paths lead.
        ("touch a.py", [permission("Bash", "touch a.py"), ACCEPT_EDITS], ["edit", "run"]),
        ("touch a.py", [], ["edit", "run"]),
        (WRITE, None, ["edit", "run"]),
        (WRITE, "nonsense", ["edit", "run"]),
    ],
)
def test_a_link_that_leads_out_is_not_inside(hook, sdk, run_id, call, suggestions, rules_that_settle_it):
    granted = []
    for rule in ("edit", "run", None):
        if hook.post(hook.permission(call, permission_suggestions=suggestions)).json() == ALLOW:
            break
        granted = rule and [*granted, sdk.grant_project_rule(run_id, rule)["rule"]]
    assert granted == rules_that_settle_it


def test_the_decision_model_is_told_of_a_link_that_leads_out(hook, judge):
    hook.prompt()
    hook.post(hook.permission(WRITE, permission_suggestions=[folder("/srv")]))
    assert judge.requests[-1]["state"]["call"]["reaches_outside_project_folder"]
