"""An editor and an agent, both on the official SDK, with the real command between them."""

import asyncio
import json
import sys

import acp
from acp import schema

from models_app.models import Token
from tests.fakes.claude_code import last_record, waiting_card
from tests.helpers import ROOT, until

KINDS = ["allow_always", "allow_once", "reject_always", "reject_once"]


class Editor:
    def __init__(self):
        self.asked, self.said, self.withdrawn = asyncio.Queue(), asyncio.Queue(), asyncio.Event()

    async def request_permission(self, session_id, tool_call, options, **_):
        self.asked.put_nowait(click := asyncio.Future())
        try:
            option = await click
        except asyncio.CancelledError:
            self.withdrawn.set()
            raise
        return schema.RequestPermissionResponse(outcome=schema.AllowedOutcome(outcome="selected", option_id=option))

    async def session_update(self, session_id, update, **_):
        if update.session_update == "agent_message_chunk":
            self.said.put_nowait(update.content.text)


def shell(command):
    return {"title": command, "kind": "execute", "rawInput": {"command": command}}


def test_the_gate_the_editor_and_the_inbox_each_get_their_turn(site, user, sdk, judge, tmp_path):
    (root := tmp_path / "app").mkdir()
    (root / "notes.txt").symlink_to(tmp_path / ".ssh/id_rsa")
    environment = {"CAPSITE_URL": site, "CAPSITE_TOKEN": Token.issue(user, "editor", ask_only=True)}
    command = [sys.executable, str(ROOT / "manage.py"), "acp", "--", sys.executable, "tests/fakes/acp_agent.py"]

    async def story():
        editor = Editor()
        async with asyncio.timeout(90), acp.spawn_agent_process(editor, *command, env=environment, cwd=ROOT) as started:
            agent = started[0]
            assert (await agent.initialize(protocol_version=1)).agent_info.name == "pilot"
            session = (await agent.new_session(cwd=str(root), mcp_servers=[])).session_id

            async def turn(call, kinds=KINDS):
                order = schema.TextResourceContents(uri="test:order", text=json.dumps({"call": call, "kinds": kinds}))
                attached = schema.EmbeddedResourceContentBlock(type="resource", resource=order)
                words = schema.TextContentBlock(type="text", text="Test it")
                await agent.prompt(session_id=session, prompt=[words, attached])
                return await editor.said.get()

            assert (await turn(shell("ls")), last_record(sdk)[1]) == ("allow_once-1", "prefilter")
            assert (await turn(shell("rm -rf ~")), last_record(sdk)[1]) == ("reject_once-3", "floor")
            assert (await turn(shell("make test")), last_record(sdk)[1]) == ("allow_once-1", "model")
            assert judge.requests[0]["state"]["user_requests"] == ["Test it"] * 3
            assert editor.asked.empty()

            settings = {"type": "diff", "path": f"{root}/.claude/settings.json", "newText": "{}"}
            for call, kinds, rule, options in [
                (shell("ls"), ["allow_always", "reject_once"], "no-allow-once", ["deny"]),
                (shell("ls"), ["allow_once", "allow_once"], "for-person", []),
                (shell("rm -rf ~"), ["allow_once", "reject_always"], "wipes-folder", []),
                (shell("cat notes.txt"), KINDS, "credentials", ["allow_once", "deny"]),
                ({"title": "Leave plan mode", "kind": "switch_mode"}, KINDS, "for-person", ["allow_once", "deny"]),
                ({"title": "Edit", "kind": "edit", "content": [settings]}, KINDS[:2], "agent-settings", ["allow_once"]),
            ]:
                pending = asyncio.create_task(turn(call, kinds))
                click, card = await editor.asked.get(), waiting_card(sdk)
                assert (card["rule"], card["options"]) == (rule, options)
                assert (card["agent"], card["folder"], card["request"]) == ("Pilot", str(root), "Test it")
                click.set_result(f"{kinds[0]}-0")
                assert await pending == f"{kinds[0]}-0"
                until(lambda: last_record(sdk)[1] == "editor")
                assert last_record(sdk)[0] == kinds[0]

            pending = asyncio.create_task(turn(shell("cat .env")))
            await editor.asked.get()
            sdk.answer_approval(waiting_card(sdk)["id"], "deny")
            assert await pending == "reject_once-3"
            await editor.withdrawn.wait()

            judge.stop()
            for _ in range(3):
                pending = asyncio.create_task(turn(shell("make test")))
                await editor.asked.get()
                sdk.answer_approval(waiting_card(sdk)["id"], "allow_once")
                assert await pending == "allow_once-1"
            assert sdk.get_model_capabilities()["decision"]["health"] == "degraded"
            assert (await turn(shell("ls")), sdk.list_agent_runs()[0]["stance"]) == ("allow_once-1", "rules-only")
        assert started[1].returncode == 0

    asyncio.run(story())
