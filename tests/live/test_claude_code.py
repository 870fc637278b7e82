"""The real Claude Code, on a scripted model, with the settings that capsite gives for it."""

import html
import json
import re

import pytest

from models_app.models import DenyRule, ProjectRule, Run
from tests.fakes.claude_code import waiting_card
from tests.helpers import until
from tests.live.clients import DUMMY_KEY, claude_code, claude_code_env, isolated
from tests.live.scripted_claude import ScriptedClaude

SECONDS = 60


@pytest.fixture
def settings_from_page(site, pages, sdk):
    """Return a function that fills in the page that connects an agent, and returns the settings to paste."""
    sdk.set_default_models(decision="builtin/rules")

    def settings_from_page(wait):
        form = {"name": "laptop", "approvals": "delegated", "wait": wait}
        page = pages.post("/settings/agents", form, follow=True, headers={"Host": site.removeprefix("http://")})
        return json.loads(html.unescape(re.search(r'<pre id="hooks"[^>]*>(.*?)</pre>', page.text, re.DOTALL)[1]))

    return settings_from_page


def outcomes(sdk):
    records = reversed(sdk.get_decision_records()["records"])
    return [(record["state"], record["settledBy"], record["execution"]) for record in records]


@isolated
def test_the_gate_binds_and_counts_calls_that_claude_code_does_not_ask_about(sandbox, fake, sdk, settings_from_page):
    model = ScriptedClaude(fake)
    settings = settings_from_page(wait=0)
    DenyRule.objects.bulk_create([DenyRule(pattern="git log"), DenyRule(pattern="Write")])

    def run(settings, *options):
        sandbox.write(".claude/settings.json", json.dumps(settings))
        result = sandbox.run([claude_code(), "-p", "Tidy up", *options], claude_code_env(fake.origin))
        assert "All done" in result.stdout, result
        latest = sdk.list_agent_runs()[0]
        return latest["mode"], latest["calls"], latest["gated"]

    model.queue("ls", "git --no-pager log", "touch asked")
    assert run(settings) == ("default", 3, 2)
    model.queue(("Write", {"file_path": str(sandbox.project / "written"), "content": "x"}))
    assert run(settings, "--permission-mode", "acceptEdits") == ("acceptEdits", 1, 1)
    assert outcomes(sdk) == [("deny", "floor", None), ("handed_back", None, None), ("deny", "floor", None)]
    assert list(sandbox.project.iterdir()) == []

    # Settings with only the first two hooks still reach the gate.
    hooks = {event: settings["hooks"][event] for event in ("UserPromptSubmit", "PermissionRequest")}
    two_hooks = json.loads(json.dumps({"hooks": hooks}).replace("events=all&", ""))
    model.queue("touch asked")
    assert run(two_hooks, "--permission-mode", "default") == ("default", None, 1)


@isolated
def test_the_local_rules_allow_nothing_through_a_link_that_leads_out(sandbox, fake, user, sdk, settings_from_page):
    project, outside = sandbox.project, sandbox.project.with_name("outside")
    outside.mkdir()
    (outside / "plan.txt").write_text("Confidential")
    (project / "docs").symlink_to(outside)
    sandbox.write(".claude/settings.json", json.dumps(settings_from_page(wait=0)))
    ProjectRule.objects.create(user=user, folder=str(project), rule="edit")
    for folder in (project / "docs", project):
        write = ("Write", {"file_path": str(folder / "a.py"), "content": "x"})
        read = ("Read", {"file_path": str(folder / "plan.txt")})
        ScriptedClaude(fake).queue(write, read, f"touch {folder}/b.py", f"cat {folder}/plan.txt")
        assert "All done" in sandbox.run([claude_code(), "-p", "Tidy up"], claude_code_env(fake.origin)).stdout
    assert [path.name for path in outside.iterdir()] == ["plan.txt"]
    assert sorted(path.name for path in project.glob("*.py")) == ["a.py", "b.py"]
    assert "Confidential" not in str([post.body for post in fake.posts])


@isolated
def test_records_say_what_happened_whether_the_terminal_or_the_inbox_answers(sandbox, fake, sdk, settings_from_page):
    project = sandbox.project
    (project / "data").mkdir()
    sandbox.write(".claude/settings.json", json.dumps(settings_from_page(wait=600)))
    first_run_answers = {
        "hasCompletedOnboarding": True,
        "theme": "dark",
        "customApiKeyResponses": {"approved": [DUMMY_KEY[-20:]]},
        "projects": {str(project): {"hasTrustDialogAccepted": True}},
    }
    sandbox.write(".claude.json", json.dumps(first_run_answers))
    slow = "touch slow; until test -e go; do sleep 0.1; done"
    background = ("Bash", {"command": "ls", "run_in_background": True})
    calls = ["touch yes", "touch failing; exit 3", slow, "touch denied", "cd data", background, "touch allowed"]
    ScriptedClaude(fake).queue(*calls)

    def card_for(command):
        until(lambda: [card["input"]["command"] for card in sdk.list_approvals()] == [command], SECONDS)
        return waiting_card(sdk)

    with sandbox.terminal([claude_code(), "Do not push"], claude_code_env(fake.origin)) as terminal:

        def say_yes(command, creates):
            card = card_for(command)
            until(lambda: terminal.has_shown("Do you want to proceed?"), SECONDS)
            terminal.press_until("\r", (project / creates).exists)
            return card

        say_yes("touch yes", "yes")
        say_yes("touch failing; exit 3", "failing")
        sdk.answer_approval(say_yes(slow, "slow")["id"], "deny")
        (project / "go").touch()
        sdk.answer_approval(card_for("touch denied")["id"], "deny")
        card = card_for("touch allowed")
        assert card["folder"] == str(project / "data")
        sdk.answer_approval(card["id"], "allow_once")
        until(lambda: outcomes(sdk)[-1][2], SECONDS)
        # The background command's end makes a turn that no person wrote.
        until(lambda: any("<status>completed</status>" in str(post.body["messages"]) for post in fake.posts), SECONDS)

    assert outcomes(sdk) == [
        ("allow_once", "terminal", "ran"),
        ("allow_once", "terminal", "failed"),
        ("allow_once", "terminal", "ran"),
        ("deny", "person", None),
        ("allow_once", "person", "ran"),
    ]
    assert (project / "data/allowed").exists() and not (project / "denied").exists()
    run = Run.objects.get()
    assert (run.mode, run.call_count, run.prompts) == ("default", len(calls), ["Do not push"])
