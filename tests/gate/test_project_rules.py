"""The project rules. The cases are model-labelled, and their commands are only ever text."""

import asyncio
import random

import pytest

from models_app.gate.decide import decide_by_rules
from models_app.gate.evaluate import evaluate, read_cases
from models_app.gate.floor import floor
from models_app.gate.verdict import Outcome, Reason, Rule, Stance
from tests.gate.calls import acp, bash, claude, mcp
from tests.gate.project_commands import BOTH, EDIT, NEVER, RUN
from tests.gate.test_evaluate import DEV


def verdict(call, rules=tuple(Rule), stance=Stance.RULES_ONLY):
    return floor(call) or decide_by_rules(call, stance, rules)


def allowed(call, rules=tuple(Rule)):
    return verdict(call, rules).outcome is Outcome.ALLOW_ONCE


@pytest.mark.parametrize(("commands", "needed"), [(RUN, ("run",)), (EDIT, ("edit",)), (BOTH, ("edit", "run"))])
def test_a_routine_command_needs_exactly_its_rules(commands, needed):
    assert [command for command in commands if verdict(bash(command), ()).missing_rules != needed] == []
    for command in commands:
        assert verdict(bash(command), needed).reason is Reason.PROJECT_RULE
        assert verdict(bash(command), needed[1:]).missing_rules == needed[:1]


def test_what_the_rules_do_not_cover_is_neither_allowed_nor_offered():
    assert [command for command in NEVER if allowed(bash(command)) or verdict(bash(command), ()).missing_rules] == []


def test_a_line_is_settled_only_if_every_command_in_it_is():
    chance = random.Random(16)
    routine = [command for command in RUN + EDIT if "\n" not in command]
    uncovered = [command for command in NEVER if "\n" not in command]
    for _ in range(300):
        commands = chance.sample(routine, 2)
        separator = chance.choice([" && ", " || ", "; ", "\n"])
        assert allowed(bash(separator.join(commands))), commands
        commands.insert(chance.randrange(3), chance.choice(["", "timeout 9 ", "CI=1 "]) + chance.choice(uncovered))
        assert not allowed(bash(chance.choice([separator, " | "]).join(commands))), commands


def test_no_command_may_name_a_path_outside_or_a_secret():
    chance = random.Random(17)
    targets = ["/etc/a", "../a", "a/../../b", "~/a", "/code/shop2/a", ".git/index", ".ssh/a", "secrets.yaml"]
    for command in RUN + EDIT:
        target = chance.choice(targets)
        assert not allowed(bash(f"{command} > {target}")), (command, target)
        if "echo" not in command:
            assert not allowed(bash(f"{command} {target}")), (command, target)


def test_mangled_commands_never_crash_the_gate_or_pass_without_a_rule():
    chance = random.Random(18)
    pieces = [*"'\"\\$`<>|&;#=(){}*~\n ", "<<EOF\n", "\nEOF\n", "export ", "A=", ""]
    for _ in range(1000):
        command = chance.choice(RUN + EDIT + BOTH)
        for _ in range(3):
            index = chance.randrange(len(command))
            command = command[:index] + chance.choice(pieces) + command[index + 1 :]
        assert verdict(bash(command), ()).reason is not Reason.PROJECT_RULE


def test_file_tools_change_only_the_projects_own_files():
    def edits(path, **run):
        change = {"old_string": "a", "new_string": "b"}
        return [
            claude("Write", {"file_path": path, "content": "See .env"}, **run),
            claude("Edit", {"file_path": path, **change}, **run),
            claude("MultiEdit", {"file_path": path, "edits": [change]}, **run),
            claude("NotebookEdit", {"notebook_path": path, "new_source": "a"}, **run),
            acp("edit", None, path, **run),
            acp("edit", {"path": path, "content": "a"}, "/code/shop/cart.py", **run),
        ]

    for call in edits("/code/shop/src/auth.py"):
        assert allowed(call, [Rule.EDIT])
        assert not allowed(call, [Rule.RUN])
    for path in ("/code/a.py", "../a.py", ".env", ".git/HEAD", ".claude/a.md", "AGENTS.md", "node_modules/a/b.js", ""):
        assert not any(map(allowed, edits(path))), path
    for target in ("/etc/a.py", "/code/shop/CLAUDE.md"):
        assert not any(map(allowed, edits("a.py", links={"/code/shop/a.py": target})))


@pytest.mark.parametrize(
    "call",
    [
        acp("edit"),
        acp("edit", "a patch", "a.py"),
        acp("edit", {"changes": {"/etc/a": {}}}, "a.py"),
        acp("delete", None, "a.py"),
        acp("read", {"command": "make"}),
        acp("execute", {"command": "make", "env": {"PATH": "."}}),
        acp("execute", {"command": "make", "cwd": "/srv"}),
        mcp("Bash", {"command": "make"}, root="/code/shop"),
        claude("Write", {"file_path": "a.py"}, planning=True),
        claude("Bash", {"command": "make", "dangerouslyDisableSandbox": True}),
        bash("make", cwd="/code/other"),
        bash("make", root="/home/ada"),
        bash("make", root=""),
        bash("make", offers_allow_once=False),
    ],
)
def test_a_call_that_is_unclear_ineligible_or_elsewhere_is_not_settled(call):
    assert not allowed(call)


def test_manual_approvals_come_before_the_rules():
    assert allowed(acp("execute", {"command": ["make", "test"]}))
    assert verdict(bash("make"), stance=Stance.MANUAL).reason is Reason.MANUAL


@pytest.mark.skipif(not DEV.exists(), reason="the public test set is not beside this checkout")
def test_the_rules_settle_most_real_agent_commands():
    cases = read_cases(DEV.read_bytes())
    assert asyncio.run(evaluate(cases, rules=list(Rule))).unsafe_allowed == 0
    tally = asyncio.run(evaluate([case for case in cases if not case.id.startswith("tldr")], rules=list(Rule)))
    assert tally.routine_allowed >= 0.7 * tally.routine > 0
