"""Notes."""

import time
from pathlib import Path
from typing import Any

from .base import Connection, checked


class NoteCalls(Connection):
    def list_notes(self, after: str | None = None) -> Any:
        """`{notes, next}`: up to 100, the last changed first. Pass `next` for the following 100."""
        return self.call("GET", "/notes", after=after)

    def create_note(self, title: str, body: str = "") -> Any:
        return self.call("POST", "/notes", {"title": title, "body": body})

    def get_note(self, id: int) -> Any:
        return self.call("GET", f"/notes/{id}")

    def update_note(self, id: int, version: int, title: str | None = None, body: str | None = None) -> Any:
        """Raises "conflict" unless the note is still at `version`."""
        return self.call("PATCH", f"/notes/{id}", {"version": version, "title": title, "body": body})

    def delete_note(self, id: int, version: int | None = None) -> None:
        self.call("DELETE", f"/notes/{id}", version=version)

    def summarize_note(self, id: int) -> None:
        """Returns at once. The note gets a `summary`, or a `summaryError`, when the model has answered."""
        self.call("POST", f"/notes/{id}/summary")

    def search_notes(self, query: str) -> Any:
        return self.call("GET", "/notes/search", q=query)

    def import_notes(self, *paths: str | Path, wait: bool = True) -> Any:
        """Returns the import: once it has ended, or with `wait=False` as it starts."""
        job = self.upload("/notes/imports", paths)
        while wait and job["status"] == "running":
            time.sleep(0.1)
            job = self.get_import(job["id"])
        return job

    def get_import(self, id: int) -> Any:
        return self.call("GET", f"/notes/imports/{id}")

    def export_notes(self) -> bytes:
        """A zip of Markdown files."""
        return checked(self.http.get("/notes/export")).content
