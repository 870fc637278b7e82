"""Read the text of a PDF, page by page."""

import re
from collections.abc import Iterator
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from .result import Document, ParseError, Summary, text_document

# These patterns are not compiled here, because that is slow and many documents never need them.
_HAN = "[\u2e80-\u2fdf\u3040-\u30ff\u3400-\u9fff]"
_WRAP = f"(?:{_HAN}|[，、])\n(?:{_HAN}|[，、。])"
_COLUMN_GAP = f"{_HAN} +{_HAN}"
FULL_LINE = 0.8  # A line counts as full if it has this share of the page's longest line.


def join_wrapped_lines(text: str) -> str:
    """Join the lines of a Chinese or Japanese paragraph, which wrap in the middle of words.

    Headings and the rows of tables keep their line breaks, as they are short or have gaps.
    """
    lines = [line.rstrip() for line in text.splitlines()]
    full_length = FULL_LINE * max(map(len, lines), default=0)
    pieces = []
    for line, following in pairwise([*lines, ""]):
        may_wrap = not line.isascii() and len(line) >= full_length and not re.search(_COLUMN_GAP, line)
        wraps = may_wrap and re.fullmatch(_WRAP, f"{line[-1:]}\n{following[:1]}")
        pieces.append(line if wraps else f"{line}\n")
    return "".join(pieces)


def _pages(pdf: pdfium.PdfDocument, summary: Summary) -> Iterator[tuple[str, str]]:
    """Yield each page's number and text, and count the pictures on the pages that have text."""
    for index in range(len(pdf)):
        page = pdf[index]
        # Flattening makes what was typed into a form a part of the page, once the page is loaded again.
        has_annotations = raw.FPDFPage_GetAnnotCount(page) > 0  # Flattening parses the page again, even without any.
        if has_annotations and raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
            page.close()
            page = pdf[index]
        # PDFium joins a word that is hyphenated at a line's end, and leaves this mark for the hyphen.
        text = page.get_textpage().get_text_range().replace("\ufffe", "-")
        if text.strip():
            summary["pictures"] += len(list(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE])))
        page.close()
        yield str(index + 1), join_wrapped_lines(text)


def read(data: bytes, markers: bool) -> Document:
    """Return the text of a PDF. It is empty if every page is a scan."""
    summary = Summary(unit="page", pictures=0)
    try:
        return text_document("application/pdf", _pages(pdfium.PdfDocument(data), summary), summary, markers)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise ParseError("locked" if locked else "bad-pdf") from None
