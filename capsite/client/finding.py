"""Finding conversations, and moving them in and out."""

from typing import Any, Literal

from .base import Connection


class FindingCalls(Connection):
    def search_conversations(self, query: str) -> Any:
        """Up to 20, the best first, each with its best message."""
        return self.call("GET", "/search", q=query)["results"]

    def place_conversation(self, id: str, place: Literal["listed", "pinned", "archived"]) -> None:
        self.call("PUT", f"/conversations/{id}/place", {"place": place})
