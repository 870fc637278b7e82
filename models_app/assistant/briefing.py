"""What a model is told when a turn begins."""

from dataclasses import dataclass

from models_app.models import Conversation, Message
from models_app.models.tool_server import ToolServer
from models_app.providers.targets import Target
from models_app.wire import types as wire

from . import toolboxes

# The same in every request, so that providers can cache it.
SYSTEM = "You are a helpful assistant. Answer in the language of the user's message."


@dataclass(frozen=True, slots=True)
class Briefing:
    system: str
    history: list[wire.Message]
    servers: list[ToolServer]


def brief(conversation: Conversation, target: Target, history: list[Message]) -> Briefing:
    """Refuses, rather than leave anything out."""
    return Briefing(SYSTEM, [to_wire(message) for message in history], toolboxes.usable(conversation, target))


def to_wire(message: Message) -> wire.Message:
    parts = [wire.load_part(part) for part in message.parts]
    if message.route is None:
        return wire.Message("user", parts)
    return wire.Message("assistant", parts, "{provider}/{model}".format(**message.route))
