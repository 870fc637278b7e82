"""Read the text of an HTML page. Nothing that it refers to is fetched."""

import re

from html_to_markdown import ConversionOptions, PreprocessingOptions, convert

from .result import Document, Summary, text_document


def read(data: bytes) -> Document:
    """Return a UTF-8 page as Markdown. A page without text, such as the shell of an app, is returned as its source."""
    source = data.decode()
    # Preprocessing would drop the menus, forms and whatever else it takes for clutter.
    options = ConversionOptions(
        skip_images=True, preprocessing=PreprocessingOptions(enabled=False), extract_metadata=False
    )
    text = convert(source, options).content or ""
    if not text.strip():
        return text_document("text/plain", [("", source)], Summary())
    summary = Summary(markup=True, pictures=len(re.findall(r"<(?:img|svg)\b", source, re.IGNORECASE)))
    return text_document("text/html", [("", text)], summary)
