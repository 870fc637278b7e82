"""The Python SDK. It imports no Django."""

from .agents import AgentCalls
from .approvals import ApprovalCalls
from .base import CapsiteError
from .branches import BranchCalls
from .chat import ChatCalls
from .composer import ComposerCalls
from .finding import FindingCalls
from .notes import NoteCalls

__all__ = ["CapsiteError", "Client"]


class Client(ChatCalls, AgentCalls, FindingCalls, BranchCalls, ComposerCalls, ApprovalCalls, NoteCalls):
    """`Client(url, token)` has a method for each call of the JSON API."""
