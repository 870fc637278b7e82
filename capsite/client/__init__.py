"""The Python SDK. It imports no Django."""

from .approvals import ApprovalCalls
from .base import CapsiteError
from .chat import ChatCalls
from .notes import NoteCalls
from .tools import ToolCalls

__all__ = ["CapsiteError", "Client"]


class Client(ChatCalls, ToolCalls, ApprovalCalls, NoteCalls):
    """`Client(url, token)` has a method for each call of the JSON API."""
