"""Step 3: calls that provably only read, inside the run's root and away from secrets."""

import re

from . import paths
from .call import FOLDER_KEYS, PATH_KEYS, Call, Origin, strings
from .shell.read_only import only_reads
from .verdict import Reason

# An argument that is not listed may change what the tool does, as `env` would for a shell.
SHELL_KEYS = {"command", "description", "timeout", "timeout_ms", "run_in_background"} | FOLDER_KEYS
READ_KEYS = {"offset", "limit", "line", "pages", "start_line", "end_line"} | PATH_KEYS
GLOB_KEYS = {"pattern", "path"}
GREP_KEYS = GLOB_KEYS | {"glob", "type", "output_mode", "multiline", "context", "head_limit", "offset"}
GREP_KEYS |= {"-A", "-B", "-C", "-i", "-n", "-o"}


def prefilter(call: Call) -> Reason | None:
    """Why the call may be allowed, if it may."""
    if call.kind == "other":
        return Reason.TRUSTED_READ_ONLY if call.trusted_read_only and _claim_holds(call) else None
    inside = call.folder.startswith("/") and paths.may_read(call.folder, "/", call, content=False)
    return Reason.READ_ONLY if inside and _only_reads(call) else None


def _claim_holds(call: Call) -> bool:
    """A tool that only reads can still read the wrong file."""
    others = [text for _, text in strings(call.input) if re.match(r"(/|~/|\.\./|file:)\S*\Z", text)]
    return all(_may_show(path, call) for path in (*call.paths, *others))


def _only_reads(call: Call) -> bool:
    given = call.arguments
    if call.command is not None:
        same_folder = all(given[key] == call.folder for key in FOLDER_KEYS & given.keys())
        # A list of words must mean the same whether the agent runs it directly or joins it for a shell.
        one_meaning = isinstance(given["command"], str) or " ".join(given["command"]) == call.command
        return given.keys() <= SHELL_KEYS and same_folder and one_meaning and only_reads(call.command, call)
    if call.kind == "read":
        plain = given.keys() <= READ_KEYS if given else not call.input and all(map(paths.is_file, call.paths))
        single = all(isinstance(given[key], str) for key in PATH_KEYS & given.keys())
        return plain and single and bool(call.paths) and all(_may_show(path, call) for path in call.paths)
    # What an ACP agent means by "search" is its own affair: it may print any file, or go to the web.
    if call.origin is not Origin.CLAUDE_CODE or not isinstance(given.get("pattern"), str):
        return False
    where = given.get("path") or "."
    if not isinstance(where, str) or not paths.may_read(where, call.folder, call, content=call.kind == "search"):
        return False
    if call.kind == "list":
        folder = paths.absolute(where, call.folder)
        plain = not re.search(r"\.\.|\{[^}]*[/.~]|[(\[!]|\{,|,[,}]", given["pattern"])
        return given.keys() <= GLOB_KEYS and plain and paths.may_read(given["pattern"], folder, call, content=False)
    # A search walks whatever folder it is given, so it may show names and counts, and no content.
    quiet = given.get("output_mode", "files_with_matches") in ("files_with_matches", "count")
    return call.kind == "search" and given.keys() <= GREP_KEYS and quiet


def _may_show(path: str, call: Call) -> bool:
    # Claude Code's Read takes app/[id]/page.tsx as it stands. Another tool may take it for a glob.
    globs = r"[*?{]" if call.origin is Origin.CLAUDE_CODE and call.kind == "read" else r"[*?{\[]"
    return not re.search(globs, path) and paths.may_read(path, call.folder, call, content=True)
