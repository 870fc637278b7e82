"""Parse the file on standard input. Write one line of JSON about it, and then its text or image."""

import json
import os
import sys
from contextlib import suppress

from .result import MAX_MEMORY, MAX_SECONDS, Document, ParseError


def limit_resources() -> None:
    """Cap this process's time and memory. Where the system has no such caps, the server's timeout remains."""
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (MAX_SECONDS, MAX_SECONDS))
        resource.setrlimit(resource.RLIMIT_AS, (MAX_MEMORY, MAX_MEMORY))


def parse(mime: str, data: bytes, markers: bool) -> Document:
    """Parse a file, importing only the library for its type."""
    if mime.startswith("image/"):
        from . import photos

        return photos.read(data)
    if mime == "application/pdf":
        from . import pdf

        return pdf.read(data, markers)
    if mime == "text/html":
        from . import web_pages

        return web_pages.read(data)
    from . import office

    return office.read(data, markers)


def main(mime: str, markers: str) -> None:
    limit_resources()
    try:
        document = parse(mime, sys.stdin.buffer.read(), markers == "True")
    except ParseError as error:
        print(json.dumps({"error": error.args[0]}))
    except MemoryError:
        print(json.dumps({"error": "too-complex"}))
    else:
        header = {"mime": document.mime, "summary": document.summary, "sections": document.sections}
        sys.stdout.buffer.writelines([json.dumps(header).encode(), b"\n", document.content])


if __name__ == "__main__":
    main(*sys.argv[1:])
    sys.stdout.flush()
    os._exit(0)  # An ordinary exit would spend time on freeing each object and library.
