"""One conversation as Markdown that is safe to open in any viewer."""

from collections.abc import Iterator
from urllib.parse import quote

from django.utils.translation import gettext as _

from models_app.conversations import citations
from models_app.conversations.branches import current_branch
from models_app.models import Conversation, Message
from models_app.models.conversation import ToolUse
from models_app.providers.error_messages import explain
from models_app.providers.warning_messages import warning_message
from models_app.site_settings.current import time_zone

from .safe_markdown import code_block, escape_line, sanitize

URL_PUNCTUATION = "%/:?#&=+,;@"  # Anything else is encoded, so that no address can end its link early.


def source_blocks(sources: list[citations.ListedSource], unsourced: list[str]) -> Iterator[str]:
    """Yield an answer's sources with their passages, and then what it cites that is not among them."""
    if sources:
        yield "### " + _("Sources")
    for source in sources:
        title = escape_line(source.title)
        link = f"[{title}]({quote(source.url, safe=URL_PUNCTUATION)})" if source.site else title
        site = escape_line(source.site or _("Note"))
        yield f"\\[{source.number}\\] {link} · {site}"
        if source.passage:
            yield f"> {escape_line(source.passage)}"
    if unsourced:
        yield "*" + escape_line(_("Not among the sources: %(list)s") % {"list": ", ".join(unsourced)}) + "*"


def _blocks(message: Message) -> Iterator[str]:
    """Yield the Markdown blocks of one message, starting with its heading."""
    route = message.route or {}
    served_by = message.served_by or {}
    model = served_by["model"] if served_by.get("another") else route.get("model")
    author = f"{model} ({route['provider']})" if route else _("You")
    heading = escape_line(_("Summary") if message.role == "summary" else author)
    yield f"## {heading} · {message.created_at.astimezone(time_zone()):%Y-%m-%d %H:%M UTC%z}".removesuffix("+0000")
    # Adjacent texts are sanitized together, since one can end inside a list that the next continues.
    texts: list[str] = []
    for step in message.steps:
        if isinstance(step, ToolUse):
            yield sanitize("\n\n".join(texts))
            texts.clear()
            yield f"🔧 {escape_line(step.name)}"
            yield code_block(f"{step.readable_arguments}\n\n{step.readable_result}".strip())
        elif step["type"] == "attachment":
            yield f"📎 {escape_line(step['name'])}"
        elif step["type"] == "text":
            texts.append(step["text"])
    yield sanitize("\n\n".join(texts))
    if found := citations.read(message):
        yield from source_blocks(found.sources, found.unsourced)
    for warning in message.warnings or []:
        yield f"*{escape_line(warning_message(warning))}*"
    if message.error:
        yield f"*{escape_line(explain(message.error))}*"
    elif message.status != Message.Status.DONE or message.truncated:
        yield "*" + _("This answer is not complete.") + "*"


def markdown(conversation: Conversation) -> str:
    """Return the current branch as Markdown, without its reasoning."""
    blocks = [block for message in current_branch(conversation) for block in _blocks(message) if block.strip()]
    return "\n\n".join(["# " + escape_line(conversation.title or _("New chat")), *blocks]) + "\n"
