import pytest

from models_app.gate.call import Call
from models_app.gate.eligibility import ineligible
from models_app.gate.verdict import Reason


@pytest.mark.parametrize(
    ("command", "reason"),
    [("claude mcp add x", Reason.AGENT_SETTINGS), ("gh auth token", Reason.CREDENTIALS), ("make test", None)],
)
def test_a_command_is_for_a_person_however_the_agent_gives_it(command, reason):
    calls = [
        Call.from_acp({"kind": "execute", "title": command}, root="/srv/app"),
        Call.from_acp({"kind": "execute", "rawInput": {"cmd": command.split()}}, root="/srv/app"),
        Call.from_claude_code("PowerShell", {"command": command}, root="/srv/app"),
    ]
    assert [ineligible(call) for call in calls] == [reason] * 3
