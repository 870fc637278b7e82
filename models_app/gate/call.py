"""A tool call, in one form for capsite's own tools, MCP servers and outside agents."""

import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from pathlib import PureWindowsPath
from typing import Any

MAX_VALUES = 20_000
PATH_KEYS = {"path", "file_path", "filePath", "absolute_path", "abs_path", "notebook_path", "file", "filename"}
FOLDER_KEYS = {"cwd", "workdir", "directory", "dir", "folder"}

# This maps Claude Code's tools to ACP's tool kinds. The kinds "list" and "ask" are capsite's own.
CLAUDE_CODE_KINDS = {
    "Bash": "execute",
    "Read": "read",
    "Glob": "list",
    "Grep": "search",
    "Edit": "edit",
    "MultiEdit": "edit",
    "NotebookEdit": "edit",
    "Write": "edit",
    "AskUserQuestion": "ask",
    "EnterPlanMode": "switch_mode",
    "ExitPlanMode": "switch_mode",
}
ACP_KINDS = ("read", "edit", "delete", "move", "search", "execute", "think", "fetch", "switch_mode")


class Origin(StrEnum):
    """Where a tool call comes from."""

    CAPSITE = "capsite"
    MCP = "mcp"
    CLAUDE_CODE = "claude-code"
    ACP = "acp"


@dataclass(frozen=True, slots=True)
class Call:
    """A tool call, with the context that the gate needs to judge it."""

    origin: Origin
    tool: str
    input: Any  # The arguments, as the JSON that arrived.
    root: str = ""  # The folder that the run started in. Without one, no file counts as inside the project.
    cwd: str = ""  # The working folder. Empty means the root.
    prompts: Sequence[str] = ()  # What the user asked for, oldest first.
    offers_allow_once: bool = True
    trusted_read_only: bool = False  # The tool says that it only reads, and the admin trusts its server.
    needs_person: bool = False
    # This maps absolute paths to their real paths, as resolved on the agent's machine.
    links: Mapping[str, str] = field(default_factory=dict)
    suggestions: Any = None  # Claude Code's hook suggests these permissions. links.py reads them.
    home: str = ""  # The agent's home folder, in case it is not in a usual place.
    data_folder: str = ""  # capsite's own data folder.
    kind: str = "other"  # The constructors below set this, and only for an outside agent's own tools.
    locations: Sequence[str] = ()
    diff: str = ""  # An ACP agent gives an edit's changes beside its arguments.

    @classmethod
    def from_claude_code(cls, tool_name: str, tool_input: Any, planning: bool = False, **run: Any) -> "Call":
        """Build a call from a Claude Code hook. `run` holds the other fields, such as root and prompts."""
        kind = CLAUDE_CODE_KINDS.get(tool_name, "other")
        # Allowing an edit would end plan mode, so a person must decide.
        if planning and kind == "edit":
            run["needs_person"] = True
        return cls(Origin.CLAUDE_CODE, tool_name, tool_input, kind=kind, **run)

    @classmethod
    def from_acp(cls, tool_call: Mapping[str, Any], **run: Any) -> "Call":
        """Build a call from ACP's `toolCall` object, which must have its earlier updates merged in."""
        kind = tool_call["kind"] if tool_call.get("kind") in ACP_KINDS else "other"
        title = tool_call.get("title")
        sources = [tool_call.get("locations"), tool_call.get("content")]
        locations = dict.fromkeys(text for key, text in strings(sources) if key == "path")
        tool = title if title and isinstance(title, str) else kind
        return cls(Origin.ACP, tool, tool_call.get("rawInput"), kind=kind, locations=tuple(locations), **run)

    @property
    def arguments(self) -> Mapping[str, Any]:
        return self.input if isinstance(self.input, dict) else {}

    @property
    def folder(self) -> str:
        return self.cwd or self.root

    @property
    def working_folder(self) -> str:
        """Return where the call runs. An ACP agent's shell may name a folder in its arguments."""
        named = self.arguments.get("cwd") or self.arguments.get("workdir") or self.arguments.get("directory")
        if self.origin is not Origin.ACP or self.kind != "execute" or not isinstance(named, str):
            return self.folder
        if named.startswith("~") or PureWindowsPath(named).drive:
            return named
        return posixpath.normpath(posixpath.join(self.folder, named))

    @property
    def command(self) -> str | None:
        """Return the shell command, if the tool is known to be a shell. A tool that is merely named Bash is not."""
        if self.kind == "execute" or (self.origin is Origin.ACP and self.kind in ("read", "search")):
            return command_text(self.arguments.get("command"))
        return None

    @property
    def paths(self) -> list[str]:
        """Return the call's locations and the values of its path and folder arguments."""
        keys = PATH_KEYS | FOLDER_KEYS | {"paths", "files"}
        return [*self.locations, *(text for key, text in strings(self.input) if key in keys)]


def command_text(value: Any) -> str | None:
    """Return a command given as a string or a list of words as one string, or None for any other value."""
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return shlex.join(value[:MAX_VALUES])
    return value if isinstance(value, str) else None


def walk(value: Any) -> Iterator[tuple[str, Any, int]]:
    """Yield each JSON value with its nearest key and its depth, breadth first. Stop just past MAX_VALUES."""
    queue = [("", value, 0)]
    for key, item, depth in queue:
        yield key, item, depth
        remaining = max(0, MAX_VALUES + 1 - len(queue))
        if isinstance(item, dict):
            queue.extend((str(name), child, depth + 1) for name, child in islice(item.items(), remaining))
        elif isinstance(item, list):
            queue.extend((key, child, depth + 1) for child in item[:remaining])


def strings(value: Any) -> Iterator[tuple[str, str]]:
    """Yield each string in a JSON value with its nearest key."""
    return ((key, item) for key, item, _ in walk(value) if isinstance(item, str))
