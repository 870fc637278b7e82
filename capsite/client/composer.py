"""SDK calls for what goes with a message: instructions, planning and attachments."""

from pathlib import Path
from typing import Any

from capsite.client.connection import Connection, raise_for_status


class ComposerCalls(Connection):
    def get_instructions(self) -> str:
        return str(self.get_versioned_instructions()["text"])

    def get_versioned_instructions(self) -> Any:
        """Return your personal instructions as `{text, version}`."""
        return self.call("GET", "/users/me/instructions")

    def set_instructions(self, text: str, version: str | None = None) -> None:
        """Set your personal instructions. With `version`, raise "conflict" if they have changed since."""
        self.call("PUT", "/users/me/instructions", {"text": text, "version": version})

    def get_composer(self, id: str) -> Any:
        """Return the conversation's instructions, context meter, unsent files and queued message."""
        return self.call("GET", f"/conversations/{id}/composer")

    def set_composer(
        self,
        id: str,
        *,
        instructions: str | None = None,
        planning: bool | None = None,
        instructions_version: str | None = None,
    ) -> Any:
        """Set the conversation's instructions, or switch planning on or off."""
        body = {"instructions": instructions, "instructionsVersion": instructions_version, "planning": planning}
        return self.call("PATCH", f"/conversations/{id}/composer", body)

    def attach(self, id: str, path: str | Path, data: bytes | None = None) -> str:
        """Upload the file at `path`, or `data` under that name. Return its id, for `prompt`, `ask` or `queue`."""
        if data is None:
            data = Path(path).read_bytes()
        response = self.http.post(f"/conversations/{id}/attachments", files={"file": (Path(path).name, data)})
        return str(raise_for_status(response).json()["id"])

    def get_attachment(self, attachment_id: str) -> bytes:
        return raise_for_status(self.http.get(f"/attachments/{attachment_id}")).content

    def get_attachment_text(self, attachment_id: str) -> str:
        """Return the text that a model gets of an attached document."""
        return raise_for_status(self.http.get(f"/attachments/{attachment_id}/text")).text

    def read_in_parts(self, id: str, attachment_id: str, on: bool = True) -> None:
        """Have the model search and read a long document through tools. With `on=False`, send it whole again."""
        self.call("PATCH", f"/conversations/{id}/attachments/{attachment_id}", {"inParts": on})

    def remove_attachment(self, id: str, attachment_id: str) -> None:
        """Remove a file that has not been sent."""
        self.call("DELETE", f"/conversations/{id}/attachments/{attachment_id}")
