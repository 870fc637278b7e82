"""The expressions of `find` that only select and print."""

import re
from dataclasses import dataclass, field

from .. import paths
from .scan import Word

TESTS = {"-empty", "-executable", "-readable", "-writable", "-xdev", "-depth", "-a", "-and", "-not", "!"}
TESTS |= {"-mount", "-daystart", "-nouser", "-nogroup", "-true", "-false"}
VALUED_TESTS = {
    *("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-type", "-size", "-perm", "-user"),
    *("-group", "-maxdepth", "-mindepth", "-mtime", "-mmin", "-atime", "-ctime", "-newermt"),
    *("-amin", "-cmin", "-uid", "-gid", "-links", "-inum", "-lname", "-iwholename", "-regextype"),
}
BRANCHES = {"(", ")", "-o", "-or", "-prune"}
PRINTS = {"-print", "-print0", "-ls", "-printf", "-quit"}
PATH_TESTS = {"-name", "-iname", "-path", "-ipath", "-wholename", "-iwholename", "-regex", "-iregex"}
ANY_FILE = Word("./*", "*")


@dataclass(slots=True)
class Find:
    starts: list[Word] = field(default_factory=list)
    runs: list[list[Word]] = field(default_factory=list)  # each -exec, with a glob in place of {}
    found: Word | None = None  # a glob for what it prints, if it prints nothing but names
    aimed: bool = False  # it picks files by a name that suggests a secret


def read_find(words: list[Word]) -> Find | None:
    find, rest = Find(), list(words)
    while rest and not rest[0].text.startswith(("-", "(", "!", ")", ",")):
        find.starts.append(rest.pop(0))
    if any(word.live and word.text != "{}" for word in rest):
        return None
    texts = [word.text for word in rest]
    matched, narrows, names_only, previous = ANY_FILE.text, BRANCHES.isdisjoint(texts), True, ""
    while texts:
        text = texts.pop(0)
        if text in VALUED_TESTS or text == "-printf":
            value = texts.pop(0) if texts else ""
            wanted = previous not in ("!", "-not")
            find.aimed |= wanted and text in PATH_TESTS and paths.may_hold_secret(_literal(value))
            if text in ("-name", "-iname") and narrows and wanted and _is_source(value):
                matched = f"./*{value}"
        elif text == "-exec":
            end = next((i for i, t in enumerate(texts) if t == ";" or texts[i - 1 : i + 1] == ["{}", "+"]), 0)
            if not end or any("{}" in t and t != "{}" for t in texts[:end]):
                return None
            find.runs.append([Word(matched, "*") if t == "{}" else Word(t) for t in texts[:end]])
            del texts[: end + 1]
        elif text not in TESTS | BRANCHES | PRINTS:
            return None
        if text in ("-exec", "-printf", "-ls") or (text in PRINTS and texts):
            names_only = False
        previous = text
    find.found = Word(matched, "*") if names_only else None
    return find


def _literal(pattern: str) -> str:
    """A pattern without its wildcards, and without an extension that stands alone."""
    return re.sub(r"^\./|\*\.\w+\Z|\.?\*", "", pattern)


def _is_source(name: str) -> bool:
    return paths.is_source_filter(name) and not re.search(r"[{/]", name)
