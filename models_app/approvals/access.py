"""Whether a run's approvals are manual or delegated. The gate, the access chip and the API all read it here."""

from dataclasses import dataclass

from models_app.capabilities.slots import Capability, capability
from models_app.core import events
from models_app.core.events import Event
from models_app.gate.verdict import Stance
from models_app.models import Conversation, Run
from models_app.providers import builtin_provider


@dataclass(frozen=True, slots=True)
class Access:
    """A run's approval mode. It is derived on every read, and never stored."""

    decision: Capability
    manual: bool  # The owner or the agent has asked for manual approvals in this run.

    @property
    def delegated(self) -> bool:
        return self.decision.configured and not self.decision.degraded and not self.manual

    @property
    def stance(self) -> Stance:
        if self.manual or not self.decision.configured:
            return Stance.MANUAL
        if self.decision.degraded or self.decision.route == builtin_provider.RULES:
            return Stance.RULES_ONLY
        return Stance.DELEGATED


def access_of(run: Run, decision: Capability | None = None) -> Access:
    """Return the run's approval mode. A caller that has read the owner's decision slot may pass it in."""
    return Access(decision or capability(run.user_id, "decision"), run.manual or run.asks_manual)


def run_of(conversation: Conversation) -> Run:
    """Return the conversation's run, or an unsaved one if it has never needed one."""
    return getattr(conversation, "run", None) or Run(user_id=conversation.user_id)


def set_manual(conversation: Conversation, manual: bool) -> None:
    """Switch a conversation between manual and delegated approvals."""
    Run.objects.update_or_create(user_id=conversation.user_id, conversation=conversation, defaults={"manual": manual})
    events.publish(events.user(conversation.user_id), Event.CARDS)
