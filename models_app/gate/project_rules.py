"""The project rules, `run` and `edit`, which a person may grant for one project folder."""

from . import paths
from .call import PATH_KEYS, Call, walk
from .links import may_lead_outside
from .prefilter import is_plain_shell_call, starts_inside_root
from .shell.project import rules_for_command
from .verdict import Rule

# An argument that is not listed may name another file, as a patch or a destination would.
EDIT_KEYS = PATH_KEYS | {"content", "edits", "old_string", "new_string", "replace_all", "description", "instruction"}
EDIT_KEYS |= {
    "oldString",
    "newString",
    "replaceAll",
    "oldText",
    "newText",
    "old_text",
    "new_text",
    "old_str",
    "new_str",
}
EDIT_KEYS |= {"cell_id", "cell_type", "edit_mode", "new_source", "expected_replacements"}


def rules_needed(call: Call) -> set[Rule]:
    """Return the rules that together settle an eligible call, or an empty set if none do."""
    needed = _rules_by_text(call)
    # An edit that may follow a link out of the project takes `run` too, which trusts the agent with more than that.
    return needed | {Rule.RUN} if needed and may_lead_outside(call) else needed


def _rules_by_text(call: Call) -> set[Rule]:
    if not starts_inside_root(call):
        return set()
    if call.kind == "execute" and call.command is not None and is_plain_shell_call(call):
        return rules_for_command(call.command, call)
    if call.kind == "edit" and _is_project_edit(call):
        return {Rule.EDIT}
    return set()


def _is_project_edit(call: Call) -> bool:
    """Return whether an agent's file tool changes only files that it names, all of them the project's own."""
    if call.input is not None and not isinstance(call.input, dict):
        return False
    for key, value, depth in walk(call.input):
        if (depth and key not in EDIT_KEYS) or (key in PATH_KEYS and not isinstance(value, str)):
            return False
    return bool(call.paths) and all(paths.may_edit(path, call.folder, call) for path in call.paths)
