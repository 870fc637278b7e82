"""Choose the toolboxes that a new chat starts with."""

from models_app.models import Conversation, User
from models_app.tools import toolboxes

from .renditions import takes_tools
from .route import resolve


def remembered_toolboxes(user: User) -> list[str]:
    """Return those of the user's last toolboxes that they, and their default model, can use now."""
    if not user.last_toolboxes:
        return []
    unsaved = Conversation(user=user, toolboxes=user.last_toolboxes)
    if not takes_tools(resolve(unsaved).target):
        return []
    usable = [box for box in toolboxes.listing(unsaved) if box.available and box.connected is not False]
    return sorted(box.id for box in usable if box.on)
