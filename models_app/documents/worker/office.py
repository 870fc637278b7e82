"""Read the text of Word, Excel, PowerPoint, OpenDocument, RTF and EPUB files."""

import io
import re
import secrets
import zipfile
from collections.abc import Iterator
from xml.etree import ElementTree

import anydoc
from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from .result import Document, ParseError, Summary, text_document

MIMES = {
    "doc": "application/msword",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "epub": "application/epub+zip",
    "odp": "application/vnd.oasis.opendocument.presentation",
    "ods": "application/vnd.oasis.opendocument.spreadsheet",
    "odt": "application/vnd.oasis.opendocument.text",
    "ppt": "application/vnd.ms-powerpoint",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "rtf": "application/rtf",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
# For each format of slides: the XML that opens a slide, and a text box to put after it.
SLIDE_STARTS = {
    "pptx": (rb"<p:spTree>", b"<p:sp><p:txBody><a:p><a:r><a:t>%s</a:t></a:r></a:p></p:txBody></p:sp>"),
    "odp": (
        rb"<draw:page [^>]*(?<!/)>",
        b"<draw:frame><draw:text-box><text:p>%s</text:p></draw:text-box></draw:frame>",
    ),
}
_OPEN_DOCUMENT_MARGINS = [
    ("Header", "styles.xml", "header"),
    ("Footer", "styles.xml", "footer"),
    ("Comment", "content.xml", "annotation"),
]
_BODY_FILE = re.compile(r"ppt/slides/[^/]+\.xml|content\.xml")
_WORD_MARGIN_FILE = re.compile(r"word/(header|footer|comment)(?:s|\d*)\.xml")
_COMMENTS_FILE = re.compile(r"(xl|ppt)/comments.*\.xml|content\.xml")
_COMMENT_START = re.compile(rb"<(?:\w+:)?(?:comment|cm|annotation)[ >]")
_OPEN_DOCUMENT_COMMENT = re.compile(rb"<office:annotation(?: [^>]*)?(?<!/)>.*?</office:annotation>", re.DOTALL)
_SHEET_PICTURE = re.compile(r"xl/media/.+|xl/charts/chart[^/]*\.xml|Pictures/.+")
_FORMULA_WITHOUT_RESULT = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_EMPTY_STRING_RESULT = re.compile(rb't="str"[^>]*><f[^>]*>[^<]*</f><v(?: ?/>|></v>)')
# Office wraps a file that has a password in a container with a stream of this name.
_ENCRYPTED = "EncryptedPackage".encode("utf-16-le")


def read(data: bytes, markers: bool) -> Document:
    """Return a document's text as Markdown. Its format is told from its content."""
    file_format = anydoc.format_from_bytes(data)
    is_zip = data.startswith(b"PK")
    if not is_zip and _ENCRYPTED in data:
        raise ParseError("locked")
    if file_format not in MIMES:
        raise ParseError("damaged" if is_zip and not zipfile.is_zipfile(io.BytesIO(data)) else "type")
    try:
        if file_format in ("xlsx", "ods"):
            summary = _summarize_workbook(data) if is_zip else Summary(unit="sheet")
            summary["comments"] = _count_comments(data)
            mime = MIMES[file_format] if is_zip else "application/vnd.ms-excel"
            return text_document(mime, _sheets(data), summary, markers)
        assets = anydoc.to_document(data).assets
        summary = Summary(pictures=sum(asset.media_type.startswith("image/") for asset in assets))
        if file_format in (*SLIDE_STARTS, "rtf"):
            summary["comments"] = _count_comments(data)
        if file_format in SLIDE_STARTS and (slides := _slides(data, file_format)):
            summary["unit"] = "slide"
            return text_document(MIMES[file_format], slides, summary, markers)
        return text_document(MIMES[file_format], [("", text) for text in _texts(data, file_format)], summary)
    except (anydoc.EncryptedError, PasswordError):
        raise ParseError("locked") from None
    except anydoc.ResourceLimitError:
        raise ParseError("too-complex") from None
    except CalamineError as error:
        raise ParseError("too-complex" if "limit exceeded" in str(error) else "damaged") from None


def _markdown(data: bytes) -> str:
    return anydoc.to_markdown_bytes(data, ocr="reject")  # Its other mode would upload the file.


def _texts(data: bytes, file_format: str) -> list[str]:
    """Return a document's body, and then its headers, footers and comments where they can be read."""
    if file_format == "docx":
        return [_markdown(data), *_word_margins(data)]
    if file_format == "odt" and data.startswith(b"PK"):
        # anydoc would put a comment's words in the middle of the sentence that it is about.
        return [_markdown(_replace_in_body(data, _OPEN_DOCUMENT_COMMENT, b"")), *_open_document_margins(data)]
    return [_markdown(data)]


def _replace_in_body(data: bytes, pattern: bytes | re.Pattern[bytes], replacement: bytes) -> bytes:
    """Return the zip with a pattern replaced in the XML of its slides or its text."""
    changed = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            member = source.read(name)
            target.writestr(name, re.sub(pattern, replacement, member) if _BODY_FILE.fullmatch(name) else member)
    return changed.getvalue()


def _count_comments(data: bytes) -> int:
    """Count the comments in a workbook, in slides or in an RTF file."""
    if not data.startswith(b"PK"):
        return data.count(rb"{\*\annotation")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = filter(_COMMENTS_FILE.fullmatch, archive.namelist())
        return sum(len(_COMMENT_START.findall(archive.read(name))) for name in names)


def _open_document_margins(data: bytes) -> list[str]:
    """Return the paragraphs of an OpenDocument text's headers, footers and comments."""
    paragraphs = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for label, name, tag in _OPEN_DOCUMENT_MARGINS:
            if name in archive.namelist():
                for paragraph in ElementTree.fromstring(archive.read(name)).iterfind(f".//{{*}}{tag}//{{*}}p"):
                    if text := "".join(paragraph.itertext()).strip():
                        paragraphs.append(f"[{label}] {text}")
    return list(dict.fromkeys(paragraphs))


def _word_margins(data: bytes) -> list[str]:
    """Return the paragraphs of a Word file's headers, footers and comments, which anydoc omits."""
    paragraphs = []
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for match in filter(None, map(_WORD_MARGIN_FILE.fullmatch, archive.namelist())):
            for paragraph in ElementTree.fromstring(archive.read(match[0])).iterfind(".//{*}p"):
                if text := "".join(run.text or "" for run in paragraph.iterfind(".//{*}t")).strip():
                    paragraphs.append(f"[{match[1].title()}] {text}")
    return list(dict.fromkeys(paragraphs))


def _slides(data: bytes, file_format: str) -> list[tuple[str, str]]:
    """Return each slide's number and text. anydoc runs slides together, so each first gets a marker to split at."""
    marker = secrets.token_hex(16)
    start, text_box = SLIDE_STARTS[file_format]
    marked = _replace_in_body(data, start, rb"\g<0>" + text_box % marker.encode())
    before, *slides = _markdown(marked).split(marker)
    if before.strip():
        return []  # The markers do not match the slides, so the file is read without its boundaries.
    return [(str(number), text) for number, text in enumerate(slides, 1)]


def _summarize_workbook(data: bytes) -> Summary:
    """Count what the cells' values leave out: pictures, charts, errors, and formulas that were never calculated."""
    summary = Summary(unit="sheet", pictures=0, formulas=0, errors=0)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        for name in archive.namelist():
            if _SHEET_PICTURE.fullmatch(name):
                summary["pictures"] += 1
            elif name.startswith("xl/worksheets/"):
                sheet = archive.read(name)
                summary["errors"] += sheet.count(b' t="e"')
                if without_result := len(_FORMULA_WITHOUT_RESULT.findall(sheet)):
                    summary["formulas"] += without_result - len(_EMPTY_STRING_RESULT.findall(sheet))
    return summary


def _sheets(data: bytes) -> Iterator[tuple[str, str]]:
    """Yield each sheet's name and its cells as a Markdown table. anydoc is not used, as it omits hidden sheets."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
    for name in workbook.sheet_names:
        lines: list[str] = []
        for row in workbook.get_sheet_by_name(name, load_merged_cells=False).to_python():
            cells = [_cell_text(value) for value in row]
            if not any(cells):
                continue
            lines.append(f"| {' | '.join(cells)} |")
            if len(lines) == 1:
                lines.append("|" + " --- |" * len(cells))
        yield name, "\n".join(lines)


def _cell_text(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.15g}"  # Spreadsheets keep 15 digits, and show a whole number without a point.
    return "<br>".join(str(value).strip().replace("|", "\\|").splitlines())
