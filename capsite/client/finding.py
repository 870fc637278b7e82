"""Finding conversations, and moving them in and out."""

import time
from pathlib import Path
from typing import Any, Literal

from .base import CapsiteError, Connection, checked


class FindingCalls(Connection):
    def search_conversations(self, query: str) -> Any:
        """Up to 20, the best first, each with its best message."""
        return self.call("GET", "/search", q=query)["results"]

    def place_conversation(self, id: str, place: Literal["listed", "pinned", "archived"]) -> None:
        self.call("PUT", f"/conversations/{id}/place", {"place": place})

    def export_conversation(self, id: str) -> str:
        """The branch on show, as Markdown."""
        return checked(self.http.get(f"/conversations/{id}/export.md")).text

    def export_data(self, path: str | Path) -> None:
        """Writes all your data to a JSON file that `import_data` reads."""
        with self.http.stream("GET", "/export") as response:
            chunks = checked(response).iter_bytes()
            with Path(path).open("wb") as file:
                file.writelines(chunks)

    def import_data(self, *paths: str | Path, wait: bool = True) -> Any:
        """Takes exports of ChatGPT, Open WebUI or capsite. Returns the outcome, or raises if it is refused."""
        job = self.upload("/import", paths)
        while wait and job["status"] == "running":
            time.sleep(0.05)
            job = self.get_data_import()
        if job["error"]:
            raise CapsiteError(400, job["error"]["code"], job["error"]["message"])
        return job

    def get_data_import(self) -> Any:
        return self.call("GET", "/import")
