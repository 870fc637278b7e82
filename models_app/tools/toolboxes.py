"""Switch a conversation's toolboxes on and off, and open them for a turn.

A toolbox is the user's notes, the web, or one tool server.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from models_app.capabilities import slots
from models_app.core import background, events
from models_app.core.events import Event
from models_app.core.refusal import Refusal
from models_app.models import AllowedTool, Conversation, ToolServer, User
from models_app.providers.error_messages import advice
from models_app.providers.targets import Target
from models_app.wire import types as wire
from models_app.wire.errors import Code

from . import sessions, sign_ins
from .note_tools import note_tools, project_tools
from .servers import Connection, SignInNeeded
from .tool import Tool
from .web_tools import web_tools

NOTES = "notes"
WEB = "web_search"  # No tool server can have this name.

# These are the tools that each server last listed to this process, by the server's name.
last_listed: dict[str, list[wire.Tool]] = {}


class Toolbox(NamedTuple):
    """A toolbox as the tools dialog and the API list it."""

    id: str
    name: str
    description: str
    on: bool
    available: bool = True
    connected: bool | None = None  # This is None unless each person signs in to the server.


def listing(conversation: Conversation) -> list[Toolbox]:
    """List the toolboxes that the owner may use, then any that are on but unavailable. No server is contacted."""
    enabled = conversation.toolboxes
    toolboxes = [
        Toolbox(NOTES, _("Your notes"), _("Let the model search, read and write your notes."), NOTES in enabled)
    ]
    has_service = slots.capability(conversation.user_id, "search").configured
    if has_service or WEB in enabled:
        description = _("Let the model search the web, and cite what it finds.")
        toolboxes.append(Toolbox(WEB, _("Web"), description, WEB in enabled, available=has_service))
    for server in ToolServer.open_to(conversation.user_id):
        connected = not sign_ins.is_needed(conversation.user_id, server) if server.oauth else None
        on = server.name in enabled
        toolboxes.append(Toolbox(server.name, server.name, server.description, on, connected=connected))
    unavailable = sorted(set(enabled) - {toolbox.id for toolbox in toolboxes})
    return toolboxes + [Toolbox(name, name, "", True, available=False) for name in unavailable]


def switch(conversation: Conversation, toolbox_id: str, on: bool) -> None:
    """Switch a toolbox on or off, from the next message onwards. Outside a project, new chats then start alike."""
    if on and toolbox_id == WEB:
        _require_search_service(conversation.user_id)
    if on and not any(toolbox.id == toolbox_id and toolbox.available for toolbox in listing(conversation)):
        raise Refusal("not-found", _("There is no such tool server, or you may not use it. Ask an admin."), 404)
    row = Conversation.objects.filter(pk=conversation.pk)
    with transaction.atomic():
        before = row.select_for_update().values_list("toolboxes", flat=True).first()
        if before is not None:
            conversation.toolboxes = sorted({*before, toolbox_id} if on else set(before) - {toolbox_id})
            row.update(toolboxes=conversation.toolboxes, reusable=False)
            if not conversation.project_id:
                User.objects.filter(pk=conversation.user_id).update(last_toolboxes=conversation.toolboxes)
    events.publish(events.conversation(conversation.id), Event.TOOLS)
    events.publish(sessions.topic(conversation.id), Event.TOOLS)


def _require_search_service(user_id: int) -> None:
    if not slots.capability(user_id, "search").configured:
        message = _("Web needs a search service, and you have none. Choose one under Default models, or leave Web off.")
        raise Refusal("search-unavailable", message, 409)


def can_search(conversation: Conversation) -> bool:
    """Return whether the model has tools that return sources: the notes, the web, or a project's documents."""
    return bool({NOTES, WEB} & set(conversation.toolboxes) or project_tools(conversation, None))


def usable(conversation: Conversation, target: Target | None) -> list[ToolServer]:
    """Return the tool servers that are switched on. Refuse if any cannot be used, rather than leave it out."""
    if conversation.toolboxes and target and target.limits.tools is False:
        raise Refusal(Code.TOOL_UNSUPPORTED, advice({"code": Code.TOOL_UNSUPPORTED}), 409)
    if WEB in conversation.toolboxes:
        _require_search_service(conversation.user_id)
    names = set(conversation.toolboxes) - {NOTES, WEB}
    servers = [server for server in ToolServer.open_to(conversation.user_id) if server.name in names] if names else []
    if unavailable := names - {server.name for server in servers}:
        message = _(
            "The tool server “%(server)s” is gone, or you may no longer use it. Switch it off, or ask an admin."
        )
        raise Refusal("tool-server-unavailable", message % {"server": min(unavailable)}, 409)
    for server in servers:
        if sign_ins.is_needed(conversation.user_id, server):
            raise Refusal(SignInNeeded.code, advice(SignInNeeded(server.name, "").dump()), 409)
    return servers


def known_specs(conversation: Conversation) -> list[wire.Tool]:
    """Return the definitions of the enabled tools, as far as they are known without contacting a server."""
    specs = [tool.spec for tool in note_tools(conversation.user_id)] if NOTES in conversation.toolboxes else []
    if WEB in conversation.toolboxes:
        specs += [tool.spec for tool in web_tools(conversation.user_id)]
    return specs + [spec for name in conversation.toolboxes for spec in last_listed.get(name, [])]


def _without_approval(user_id: int, tools: list[Tool]) -> list[Tool]:
    """Return the tools that run without approval: the free ones, and those the user always allows."""
    always_allowed = set(AllowedTool.objects.filter(user=user_id).values_list("tool_key", flat=True))
    allowed = (tool for tool in tools if tool.free or tool.key in always_allowed)
    return [tool for tool in allowed if not tool.needs_person]


@asynccontextmanager
async def opened(conversation: Conversation, servers: list[ToolServer]) -> AsyncIterator[list[Tool]]:
    """Connect to the servers and yield every enabled tool in a stable order, or raise `Unreachable`.

    In plan mode, only the tools that run without approval are yielded.
    """
    user_id = conversation.user_id
    tools = list(await background.in_thread(lambda: note_tools(user_id))) if NOTES in conversation.toolboxes else []
    if WEB in conversation.toolboxes:
        tools += web_tools(user_id)
    if servers:
        sessions.take_over(conversation.id)
    connections = [Connection(server, user_id, conversation.id) for server in servers]
    listings = [asyncio.create_task(connection.tools()) for connection in connections]
    try:
        for server, listed in zip(servers, await asyncio.gather(*listings), strict=True):
            last_listed[server.name] = [tool.spec for tool in listed]
            tools += listed
        if conversation.planning:
            yield await background.in_thread(lambda: _without_approval(user_id, tools))
        else:
            yield tools
    finally:
        for task in listings:
            task.cancel()
