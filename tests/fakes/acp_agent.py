"""An agent on the official ACP SDK. Each prompt's second block tells it what to ask permission for; it runs nothing."""

import asyncio
import json

import acp
from acp import schema


class Agent:
    def on_connect(self, editor):
        self.editor = editor

    async def initialize(self, protocol_version, **_):
        about = schema.Implementation(name="pilot", title="Pilot", version="1")
        return schema.InitializeResponse(protocol_version=protocol_version, agent_info=about)

    async def new_session(self, cwd, **_):
        return schema.NewSessionResponse(session_id="s1")

    async def prompt(self, session_id, prompt, **_):
        order = json.loads(prompt[1].resource.text)
        call = schema.ToolCallStart.model_validate({"sessionUpdate": "tool_call", "toolCallId": "c1", **order["call"]})
        await self.editor.session_update(session_id=session_id, update=call)
        options = [schema.PermissionOption(option_id=f"{k}-{n}", name=k, kind=k) for n, k in enumerate(order["kinds"])]
        reply = await self.editor.request_permission(
            session_id=session_id, tool_call=schema.ToolCallUpdate(tool_call_id="c1"), options=options
        )
        chosen = schema.TextContentBlock(type="text", text=reply.outcome.option_id)
        said = schema.AgentMessageChunk(session_update="agent_message_chunk", content=chosen)
        await self.editor.session_update(session_id=session_id, update=said)
        return schema.PromptResponse(stop_reason="end_turn")


if __name__ == "__main__":
    asyncio.run(acp.run_agent(Agent()))
