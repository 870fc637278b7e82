"""Read any uploaded file. A child process does the parsing, so that a bad file costs only itself."""

import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from models_app.core.child_environment import environment

from . import worker
from .errors import Unreadable
from .text import decode
from .worker.result import MAX_SECONDS, MAX_TEXT, Document, Summary

TEXT = "text/plain"
HTML = "text/html"
PDF = "application/pdf"
OFFICE = "application/octet-stream"  # The child process tells the formats of these containers apart.

SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
    "image/heic": rb"(?s)\0...ftyp(hei[cxms]|hev[cx]|m[is]f1)",
    PDF: rb"(\xef\xbb\xbf)?\s{0,100}%PDF-\d",
    OFFICE: rb"PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf1",
}

# Call `read` on this pool, which bounds the files in memory and the child processes.
POOL = ThreadPoolExecutor(2, "document")


def detect_type(data: bytes, name: str) -> str:
    """Return a file's type by its first bytes. The name only tells a web page from source code that holds tags."""
    for mime, signature in SIGNATURES.items():
        if re.match(signature, data):
            return mime
    return HTML if name.strip().lower().endswith((".html", ".htm", ".xhtml")) else TEXT


def read(data: bytes, name: str, markers: bool = True) -> Document:
    """Return what a model gets of a file, or raise Unreadable. A document of only pictures has no content.

    Markers such as "[Page 2]" help a model to find its way. Leave them out of a text that a person will read.
    """
    mime = detect_type(data, name)
    if mime in (TEXT, HTML):
        text = decode(data)
        if not text.strip():
            raise Unreadable("empty")
        data = text.replace("\r\n", "\n").replace("\r", "\n").encode()
    if mime != TEXT:
        return _parse_in_child(mime, data, markers)
    if len(data) > MAX_TEXT:
        raise Unreadable("too-much-text")
    return Document(TEXT, data, Summary())


def _parse_in_child(mime: str, data: bytes, markers: bool) -> Document:
    command = [sys.executable, "-P", "-m", worker.__name__, mime, str(markers)]
    # glibc then keeps some freed memory. Handing it back after each page of a PDF takes a tenth of the time.
    env = environment("") | {"MALLOC_TOP_PAD_": str(16 * 2**20)}
    try:
        child = subprocess.run(command, input=data, capture_output=True, timeout=MAX_SECONDS, env=env)
    except subprocess.TimeoutExpired:
        raise Unreadable("too-complex") from None
    if child.returncode < 0:  # A signal ends a child that passes its caps.
        raise Unreadable("too-complex")
    if child.returncode:
        raise Unreadable("bad-pdf" if mime == PDF else "damaged")
    header, _newline, content = child.stdout.partition(b"\n")
    fields = json.loads(header)
    if "error" in fields:
        raise Unreadable(fields["error"])
    return Document(content=content, **fields)
