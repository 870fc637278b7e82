"""SDK calls that make, share and fill projects."""

from collections.abc import Sequence
from typing import Any, Literal

from capsite.client.connection import Connection

KeepOrDelete = Literal["keep", "delete"]


class ProjectCalls(Connection):
    def list_projects(self) -> Any:
        """Return your own projects and those that are shared with you, by name."""
        return self.call("GET", "/projects")["projects"]

    def create_project(self, name: str, instructions: str = "", toolboxes: Sequence[str] = ()) -> Any:
        """Create a project. Its chats start with `toolboxes` switched on."""
        return self.call("POST", "/projects", {"name": name, "instructions": instructions, "toolboxes": [*toolboxes]})

    def get_project(self, id: str) -> Any:
        return self.call("GET", f"/projects/{id}")

    def update_project(
        self,
        id: str,
        name: str | None = None,
        instructions: str | None = None,
        toolboxes: list[str] | None = None,
        version: str | None = None,
    ) -> Any:
        """Change the settings that are given. Raise "not-owner" for a project that is only shared with you.

        With the `version` that you read, raise "conflict" if the project has changed since.
        """
        changes = {"name": name, "instructions": instructions, "toolboxes": toolboxes, "version": version}
        return self.call("PATCH", f"/projects/{id}", changes)

    def delete_project(self, id: str, *, chats: KeepOrDelete, notes: KeepOrDelete) -> None:
        """Delete a project, and keep or delete your chats and notes in it. Members always keep their chats."""
        self.call("DELETE", f"/projects/{id}", chats=chats, notes=notes)

    def list_project_shares(self, id: str) -> Any:
        """Return `{group, shared}` for each group that the project is shared with, or can be."""
        return self.call("GET", f"/projects/{id}/shares")["shares"]

    def share_project(self, id: str, group: str, shared: bool = True) -> Any:
        """Share a project with the group of this name, or with `shared=False` end that share."""
        return self.call("PUT", f"/projects/{id}/shares", {"group": group, "shared": shared})["shares"]

    def create_project_conversation(self, id: str) -> str:
        """Start a conversation in the project, and return its id."""
        return str(self.call("POST", f"/projects/{id}/conversations")["id"])

    def move_conversation(self, id: str, project: str | None) -> None:
        """Move a conversation into a project, or with None out of it."""
        self.call("PUT", f"/conversations/{id}/project", {"projectId": project})

    def move_note(self, id: int, project: str | None) -> None:
        """Move a note into one of your projects, or with None out of it."""
        self.call("PUT", f"/notes/{id}/project", {"projectId": project})
