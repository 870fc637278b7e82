"""Versions of messages, the inspector, and usage."""

from datetime import date
from typing import Any

from .base import Connection


class BranchCalls(Connection):
    def get_message(self, id: str, message_id: int) -> Any:
        return self.call("GET", f"/conversations/{id}/messages/{message_id}")

    def edit_message(self, id: str, message_id: int, text: str) -> int:
        """Returns the id of the answer to the new version, which is still being written."""
        return int(self.call("POST", f"/conversations/{id}/messages/{message_id}/edit", {"text": text})["messageId"])

    def regenerate(self, id: str, message_id: int) -> int:
        """It uses the conversation's model; call `set_model` first for another."""
        return int(self.call("POST", f"/conversations/{id}/messages/{message_id}/regenerate")["messageId"])

    def show_message(self, id: str, message_id: int) -> None:
        self.call("POST", f"/conversations/{id}/messages/{message_id}/show")

    def inspect(self, id: str, message_id: int) -> Any:
        return self.call("GET", f"/conversations/{id}/messages/{message_id}/requests")

    def get_usage(self, start: date | str | None = None, end: date | str | None = None, everyone: bool = False) -> Any:
        """Both days are UTC and included; by default, the last 30. Only an admin may ask for `everyone`."""
        return self.call("GET", "/usage", start=start, end=end, everyone=everyone)
