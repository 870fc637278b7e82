"""What the reader makes of a file, and the limits that the server and the child process share."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypedDict

MAX_TEXT = 10 * 2**20  # This is in bytes of UTF-8.
MAX_MEMORY = 2**30
MAX_SECONDS = 30


class Summary(TypedDict, total=False):
    """What was read and what was left out. It is stored as JSON, and `descriptions.py` puts it into words."""

    unit: Literal["page", "sheet", "slide"]
    count: int  # This is the number of pages, sheets or slides.
    blank: list[int]  # These pages or slides have no text.
    pictures: int
    formulas: int  # This many formulas were saved without their results.
    errors: int  # This many cells hold an error such as #DIV/0!, and read as empty.
    comments: int  # This many comments were not read.
    markup: bool  # The tags and scripts of a web page were dropped.
    shrunk: list[int]  # This is a photo's new width and height.
    in_parts: bool  # The user chose to have the model read it through tools, and not get it whole.
    problem: str  # This is the error code of a stored file that cannot be read.


class Document(NamedTuple):
    """A file as a model gets it. It is not a dataclass, as that module would slow the start of each child process."""

    mime: str  # This is the type of the file, or of `content` if that is an image.
    content: bytes  # This is UTF-8 text, or an image.
    summary: Summary
    # Each page, sheet or slide has its number or name here, with the offset in `content` at which it starts.
    sections: Sequence[tuple[str, int]] = ()


class ParseError(Exception):
    """The file cannot be read. The argument is a code of `errors.REASONS`."""


def text_document(mime: str, sections: Iterable[tuple[str, str]], summary: Summary, markers: bool = False) -> Document:
    """Join the label and text of each section into a document. With `markers`, the text says where each starts."""
    content = bytearray()
    starts = []
    has_text = False
    unit = summary.get("unit")
    for number, (label, text) in enumerate(sections, 1):
        text = text.replace("\0", "").strip()
        has_text = has_text or bool(text)
        if unit:
            starts.append((label, len(content)))
            summary["count"] = number
        if unit in ("page", "slide") and not text:
            summary.setdefault("blank", []).append(number)
        if unit and markers:
            text = f"[{unit.title()} {label}]\n{text or '(no text)'}"
        elif unit == "sheet" and text:
            text = f"## {label}\n\n{text}"
        if text:
            content += f"{text}\n\n".encode(errors="replace")
        if len(content) > MAX_TEXT:
            raise ParseError("too-much-text")
    return Document(mime, bytes(content[:-2]), summary, starts) if has_text else Document(mime, b"", summary)
