"""Files, instructions, planning, compacting and the waiting message."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .base import Connection, checked


class ComposerCalls(Connection):
    def get_instructions(self) -> str:
        return str(self.call("GET", "/users/me/instructions")["text"])

    def set_instructions(self, text: str) -> None:
        self.call("PUT", "/users/me/instructions", {"text": text})

    def get_composer(self, id: str) -> Any:
        return self.call("GET", f"/conversations/{id}/composer")

    def set_composer(self, id: str, *, instructions: str | None = None, planning: bool | None = None) -> Any:
        return self.call("PATCH", f"/conversations/{id}/composer", {"instructions": instructions, "planning": planning})

    def accept_plan(self, id: str) -> int:
        return int(self.call("POST", f"/conversations/{id}/accept-plan")["messageId"])

    def compact(self, id: str) -> int:
        """Returns the id of the summary, which is still being written."""
        return int(self.call("POST", f"/conversations/{id}/compact")["messageId"])

    def attach(self, id: str, path: str | Path, data: bytes | None = None) -> str:
        """Uploads the file at `path`, or `data` under that name. Returns its id, for `prompt`, `ask` or `queue`."""
        file = Path(path).name, Path(path).read_bytes() if data is None else data
        return str(checked(self.http.post(f"/conversations/{id}/attachments", files={"file": file})).json()["id"])

    def remove_attachment(self, id: str, attachment_id: str) -> None:
        self.call("DELETE", f"/conversations/{id}/attachments/{attachment_id}")

    def get_attachment(self, attachment_id: str) -> bytes:
        return checked(self.http.get(f"/attachments/{attachment_id}")).content

    def queue(self, id: str, text: str, attachments: Sequence[str] = ()) -> None:
        self.call("POST", f"/conversations/{id}/waiting", {"text": text, "attachments": list(attachments)})

    def take_back(self, id: str) -> str:
        return str(self.call("DELETE", f"/conversations/{id}/waiting")["text"])

    def send_waiting(self, id: str) -> int:
        return int(self.call("POST", f"/conversations/{id}/waiting/send")["messageId"])
