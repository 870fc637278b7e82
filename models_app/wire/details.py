"""What a reply holds besides text and tool calls: who served it, its exact cost, images, and all that is left out."""

from dataclasses import dataclass, field
from typing import Any

from .types import Media
from .values import dig

MAX_NAME_LENGTH = 300
MAX_COST = 10_000  # In US dollars. No one call costs more, so a larger number means something else.
MAX_IMAGES = 10
MAX_LEFT_OUT = 10
# Each format that browsers show safely is known by the start of its base64.
IMAGE_TYPES = {"iVBORw0KGg": "image/png", "/9j/": "image/jpeg", "R0lGOD": "image/gif", "UklGR": "image/webp"}


@dataclass(slots=True)
class ReplyDetails:
    """The details of one reply. A value of the wrong type is ignored, as it is not worth failing a reply for."""

    model: str = ""
    host: str = ""  # An aggregator names the provider that it sent the call to.
    cost: float | None = None  # An aggregator states this, in US dollars.
    images: list[Media] = field(default_factory=list)
    used_hosted_tool: bool = False
    searches: int = 0  # The provider ran this many web searches, and charges for them besides the tokens.
    left_out: list[str] = field(default_factory=list)  # These name the kinds of content that cannot be shown.

    def read(self, reply: Any) -> None:
        """Take the model, the host and the cost from a reply, or from an event that stands for one."""
        if not isinstance(reply, dict):
            return
        # Most streams repeat the names in every event.
        if (model := reply.get("model") or reply.get("modelVersion")) and model != self.model:
            self.model = _name(model) or self.model
        if (host := reply.get("provider")) and host != self.host:
            self.host = _name(host) or self.host
        if usage := reply.get("usage"):
            self._read_cost(usage)

    def _read_cost(self, usage: Any) -> None:
        amounts = [dig(usage, "cost")]
        if dig(usage, "is_byok"):  # With the user's own key, OpenRouter's `cost` is only its fee.
            amounts.append(dig(usage, "cost_details", "upstream_inference_cost"))
        if all(type(amount) in (int, float) and 0 <= amount < MAX_COST for amount in amounts):
            self.cost = float(sum(amounts))

    def add_image(self, data: Any) -> None:
        """Keep an image that came as base64 or as a data URL. A link is never fetched, so it is left out."""
        if isinstance(data, str) and len(self.images) < MAX_IMAGES:
            encoded = data.partition(";base64,")[2] if data.startswith("data:") else data
            for start, mime in IMAGE_TYPES.items():
                if encoded.startswith(start):
                    self.images.append(Media(mime, encoded))
                    return
        self.leave_out("image")

    def leave_out(self, kind: Any) -> None:
        """Note that the reply held content of a kind that cannot be shown."""
        name = _name(kind)[:60] or "unknown"
        if name not in self.left_out and len(self.left_out) < MAX_LEFT_OUT:
            self.left_out.append(name)


def _name(value: Any) -> str:
    """Return a name as one short line that a database accepts, or "" if it is not text."""
    if not isinstance(value, str):
        return ""
    return "".join(filter(str.isprintable, " ".join(value[:MAX_NAME_LENGTH].split())))
