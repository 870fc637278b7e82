"""An incremental parser for server-sent events."""

from codecs import BOM_UTF8
from collections.abc import Iterator

from .errors import Code, ModelError

MAX_EVENT_BYTES = 32 * 2**20
Event = tuple[bytes, bytes]  # The event's name and its data.


class EventReader:
    """Splits a byte stream into events, wherever its chunks happen to break."""

    def __init__(self) -> None:
        # This collects the lines since the last event that are not SSE fields, such as a plain JSON body.
        self.non_event_bytes = bytearray()
        self.last_id = b""  # A stream can be resumed after this event.
        self.retry_ms: int | None = None  # The server asks for this pause before that.
        self._id = b""
        self._partial_line = bytearray()
        self._data: list[bytes] = []
        self._name = b""
        self._event_size = 0
        self._first_line = True
        self._after_cr = False

    def feed(self, chunk: bytes) -> Iterator[Event]:
        """Yield the events that this chunk completes."""
        if not chunk:
            return
        if self._after_cr and chunk.startswith(b"\n"):  # A CRLF was split between two chunks.
            chunk = chunk[1:]
        self._after_cr = chunk.endswith(b"\r")
        lines = chunk.splitlines()  # For bytes, this splits only at CR, LF and CRLF.
        unfinished_line = lines.pop() if lines and chunk[-1] not in b"\r\n" else b""
        if lines and (self._partial_line or self._first_line):
            lines[0] = bytes(self._partial_line + lines[0]).removeprefix(BOM_UTF8 if self._first_line else b"")
            self._partial_line.clear()
            self._first_line = False
        for line in lines:
            if line.startswith(b"data: "):  # This is the fast path for nearly every line.
                self._data.append(line[6:])
                self._event_size += len(line)
            elif line:
                self._read_field(line)
            else:
                if self._data:
                    if self._event_size > MAX_EVENT_BYTES:
                        break
                    yield self._name, b"\n".join(self._data)
                    self._data = []
                    self._event_size = 0
                    self.non_event_bytes.clear()
                self._name = b""
                self.last_id = self._id
        self._partial_line += unfinished_line
        if self._event_size + len(self._partial_line) > MAX_EVENT_BYTES:
            raise ModelError(Code.BAD_REPLY, f"event over {MAX_EVENT_BYTES >> 20} MB")

    def close(self) -> Iterator[Event]:
        """Yield the last event even without its closing blank line, which many servers leave off."""
        return self.feed(b"\n\n\n")

    def resumed(self) -> "EventReader":
        """Return a reader for the stream that continues this one."""
        reader = EventReader()
        reader.last_id = reader._id = self.last_id
        reader.retry_ms = self.retry_ms
        return reader

    def _read_field(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        if field == b"data":
            self._data.append(value.removeprefix(b" "))
        elif field == b"event":
            self._name = value.strip()
        elif field == b"error":  # Older llama.cpp servers send errors in this field.
            self._name = field
            self._data.append(value)
        elif field in (b"", b"id", b"retry"):
            if field == b"id":
                self._id = value.removeprefix(b" ")
            elif field == b"retry" and len(value) < 10 and value.strip().isdigit():
                self.retry_ms = int(value)
            return
        else:
            self.non_event_bytes += line + b"\n"
        self._event_size += len(line)
