"""One tool call, in the same form whoever asks."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from itertools import islice
from typing import Any

MAX_VALUES = 20_000
PATH_KEYS = {"path", "file_path", "filePath", "absolute_path", "abs_path", "notebook_path", "file", "filename"}
FOLDER_KEYS = {"cwd", "workdir", "directory", "dir", "folder"}

# Claude Code's tools, in ACP's words for kinds, with "list" and "ask" added.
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
    CAPSITE = "capsite"
    MCP = "mcp"
    CLAUDE_CODE = "claude-code"
    ACP = "acp"


@dataclass(frozen=True, slots=True)
class Call:
    origin: Origin
    tool: str
    input: Any  # JSON, as it arrived
    root: str = ""  # the folder that the run started in; without one, no file counts as inside
    cwd: str = ""  # the root, if empty
    prompts: Sequence[str] = ()  # what the user asked for, oldest first
    offers_allow_once: bool = True
    trusted_read_only: bool = False  # the tool says it only reads, and the admin trusts its server
    needs_person: bool = False
    links: Mapping[str, str] = field(default_factory=dict)  # absolute path to real path, from the agent's machine
    home: str = ""  # the agent's home folder, for one that is not in a usual place
    data_folder: str = ""  # capsite's own
    kind: str = "other"  # set by the constructors below, and only for an outside agent's own tools
    locations: Sequence[str] = ()

    @classmethod
    def from_claude_code(cls, tool_name: str, tool_input: Any, planning: bool = False, **run: Any) -> "Call":
        """`run` takes the other fields: root, cwd, prompts and so on. An edit while planning would end plan mode."""
        kind = CLAUDE_CODE_KINDS.get(tool_name, "other")
        if planning and kind == "edit":
            run["needs_person"] = True
        return cls(Origin.CLAUDE_CODE, tool_name, tool_input, kind=kind, **run)

    @classmethod
    def from_acp(cls, tool_call: Mapping[str, Any], **run: Any) -> "Call":
        """`tool_call` is the wire's toolCall, with earlier updates merged in."""
        kind = tool_call["kind"] if tool_call.get("kind") in ACP_KINDS else "other"
        title = tool_call.get("title")
        places = [
            text for key, text in strings([tool_call.get("locations"), tool_call.get("content")]) if key == "path"
        ]
        tool = title if title and isinstance(title, str) else kind
        return cls(
            Origin.ACP, tool, tool_call.get("rawInput"), kind=kind, locations=tuple(dict.fromkeys(places)), **run
        )

    @property
    def arguments(self) -> Mapping[str, Any]:
        return self.input if isinstance(self.input, dict) else {}

    @property
    def folder(self) -> str:
        return self.cwd or self.root

    @property
    def command(self) -> str | None:
        """The shell command, if the tool is known to be a shell. A tool that is merely named Bash is not."""
        if self.kind == "execute" or (self.origin is Origin.ACP and self.kind in ("read", "search")):
            return as_command(self.arguments.get("command"))
        return None

    @property
    def paths(self) -> list[str]:
        """The files and folders that the arguments name as such."""
        keys = PATH_KEYS | FOLDER_KEYS | {"paths", "files"}
        return [*self.locations, *(text for key, text in strings(self.input) if key in keys)]


def as_command(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(word, str) for word in value):
        return shlex.join(value[:MAX_VALUES])
    return value if isinstance(value, str) else None


def walk(value: Any) -> Iterator[tuple[str, Any, int]]:
    """Each value with its nearest key and its depth, shallow ones first. Stops just past MAX_VALUES."""
    queue = [("", value, 0)]
    for key, item, depth in queue:
        yield key, item, depth
        room = max(0, MAX_VALUES + 1 - len(queue))
        if isinstance(item, dict):
            queue.extend((str(name), child, depth + 1) for name, child in islice(item.items(), room))
        elif isinstance(item, list):
            queue.extend((key, child, depth + 1) for child in item[:room])


def strings(value: Any) -> Iterator[tuple[str, str]]:
    return ((key, item) for key, item, _ in walk(value) if isinstance(item, str))
