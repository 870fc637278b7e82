"""Template filters for an answer whose citations are checked."""

from django import template
from django.utils.safestring import SafeString, mark_safe

from models_app.conversations import citations
from models_app.markdown import links

register = template.Library()
register.filter("citations", citations.read)


@register.filter
def checked_markdown(text: str, found: citations.Citations) -> SafeString:
    """Render one of the answer's texts, with its citations linked or marked."""
    return mark_safe(found.html(text))


@register.filter
def source_link(source: citations.ListedSource) -> SafeString:
    """Return a source's title as a link to it."""
    return mark_safe(links.link(source.url, source.title))
