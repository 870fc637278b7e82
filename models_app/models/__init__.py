from . import attachment, card, found, note, tool_server, usage  # noqa: F401
from .conversation import Conversation, Message
from .invitation import Invitation
from .provider import Model, Provider
from .route import Route
from .slot import Slot
from .user import Token, User

__all__ = ["Conversation", "Invitation", "Message", "Model", "Provider", "Route", "Slot", "Token", "User"]
