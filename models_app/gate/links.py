"""What Claude Code lets the gate know about symbolic links, which the server cannot follow itself.

Claude Code follows the links in the paths that it understands, and suggests the permissions that the call lacks. So its
suggestions name a folder outside the project even where the call's own text does not.
"""

from . import paths
from .call import Call, strings


def leads_outside(call: Call) -> bool:
    """Return whether Claude Code found that the call reads or writes outside the root."""
    suggested = set(strings(call.suggestions))
    folders = [paths.absolute(text, "/") for key, text in suggested if key == "directories"]
    reads_outside = ("toolName", "Read") in suggested  # It needs no permission to read inside.
    return reads_outside or not all(paths.within(folder, paths.absolute(call.root, "/")) for folder in folders)


def may_lead_outside(call: Call) -> bool:
    """Return whether Claude Code asks about an edit without a sign that it has followed the edit's links."""
    if call.suggestions is None:
        return False
    suggested = set(strings(call.suggestions))
    knows_the_files = {("type", "setMode"), ("type", "addDirectories")} & suggested
    return not knows_the_files or ("toolName", "Bash") in suggested  # It names a command that it did not look into.
