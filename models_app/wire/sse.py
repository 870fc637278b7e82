"""Server-sent events, from bytes split anywhere."""

from codecs import BOM_UTF8
from collections.abc import Iterator

from .errors import Code, ModelError

MAX_EVENT_BYTES = 32 * 2**20
Event = tuple[bytes, bytes]  # name, data


class EventReader:
    def __init__(self) -> None:
        self.stray = bytearray()  # lines since the last event that belong to none, such as a plain JSON body
        self._line = bytearray()
        self._data: list[bytes] = []
        self._name = b""
        self._size = 0
        self._first_line = True
        self._after_cr = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        if not chunk:
            return
        if self._after_cr and chunk[0] == 10:
            chunk = chunk[1:]
        self._after_cr = chunk.endswith(b"\r")
        lines = chunk.splitlines()  # on bytes this breaks at CR, LF and CRLF alone
        rest = lines.pop() if lines and chunk[-1] not in b"\r\n" else b""
        if lines and (self._line or self._first_line):
            lines[0] = bytes(self._line + lines[0]).removeprefix(BOM_UTF8 if self._first_line else b"")
            self._line.clear()
            self._first_line = False
        for line in lines:
            if line.startswith(b"data: "):  # nearly every line
                self._data.append(line[6:])
                self._size += len(line)
            elif line:
                self._read_field(line)
            else:
                if self._data:
                    if self._size > MAX_EVENT_BYTES:
                        break
                    yield self._name, b"\n".join(self._data)
                    self._data, self._size = [], 0
                    self.stray.clear()
                self._name = b""
        self._line += rest
        if self._size + len(self._line) > MAX_EVENT_BYTES:
            raise ModelError(Code.BAD_REPLY, f"event over {MAX_EVENT_BYTES >> 20} MB")

    def close(self) -> Iterator[Event]:
        """Gives the last event even without its blank line, which many servers leave off."""
        return self.feed(b"\n\n\n")

    def _read_field(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        if field == b"data":
            self._data.append(value.removeprefix(b" "))
        elif field == b"event":
            self._name = value.strip()
        elif field == b"error":  # older llama.cpp
            self._name = field
            self._data.append(value)
        elif field in (b"", b"id", b"retry"):
            return
        else:
            self.stray += line + b"\n"
        self._size += len(line)
