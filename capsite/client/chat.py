"""Slots and conversations."""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import httpx

from .base import Connection, Json, checked, ref_of


class ChatCalls(Connection):
    def get_default_models(self) -> Any:
        return self.call("GET", "/users/me/default-models")

    def set_default_models(self, **slots: str | Json | None) -> Any:
        """Each slot takes "provider/model", a ref, or None to clear it."""
        return self.call(
            "PATCH", "/users/me/default-models", {slot: ref and ref_of(ref) for slot, ref in slots.items()}
        )

    def get_model_capabilities(self) -> Any:
        return self.get_default_models()["capabilities"]

    def retry_model_capability(self, slot: str) -> Any:
        return self.call("POST", f"/users/me/default-models/{slot}/retry")["capabilities"]

    def list_conversations(self, *, archived: bool = False) -> Any:
        """All of them, the pinned first and then the newest."""
        found, after = [], ""
        while after is not None:
            page = self.call("GET", "/conversations", after=after, archived=archived)
            found += page["conversations"]
            after = page["next"]
        return found

    def create_conversation(self) -> str:
        return str(self.call("POST", "/conversations")["id"])

    def get_conversation(self, id: str) -> Any:
        return self.call("GET", f"/conversations/{id}")

    def rename_conversation(self, id: str, title: str) -> Any:
        return self.call("PATCH", f"/conversations/{id}", {"title": title})

    def delete_conversation(self, id: str) -> None:
        self.call("DELETE", f"/conversations/{id}")

    def get_models(self, id: str) -> Any:
        return self.call("GET", f"/conversations/{id}/models")

    def set_model(self, id: str, model: str | Json, effort: str | None = None) -> Any:
        return self.call("PUT", f"/conversations/{id}/model", {"reasoningEffort": effort, **ref_of(model)})

    def prompt(self, id: str, text: str, attachments: Sequence[str] = ()) -> int:
        """Returns the id of the answer, which is still being written."""
        body = {"text": text, "attachments": list(attachments)}
        return int(self.call("POST", f"/conversations/{id}/prompt", body)["messageId"])

    def retry(self, id: str) -> int:
        return int(self.call("POST", f"/conversations/{id}/retry")["messageId"])

    def stop(self, id: str) -> None:
        self.call("POST", f"/conversations/{id}/stop")

    def events(self, id: str) -> Iterator[tuple[str, Any]]:
        """(name, data) for each event, until the caller stops reading."""
        with self.http.stream("GET", f"/conversations/{id}/events") as response:
            name = ""
            for line in checked(response).iter_lines():  # the server escapes whatever else might end a line
                field, _, value = line.partition(":")
                if field == "event":
                    name = value.strip()
                elif field == "data":
                    yield name, json.loads(value)

    def wait(self, id: str) -> Any:
        """Returns the newest answer once it has ended, in whichever way. With none yet, it waits for the first."""
        for name, data in self.events(id):
            if name == "message" and data["status"] != "running":
                return data
        raise httpx.RemoteProtocolError("The answer did not end: the server stopped, or the conversation was deleted.")

    def ask(self, id: str, text: str, attachments: Sequence[str] = ()) -> Any:
        self.prompt(id, text, attachments)
        return self.wait(id)
