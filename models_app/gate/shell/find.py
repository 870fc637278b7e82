"""The expressions of `find` that only select and print."""

import re
from dataclasses import dataclass, field

from .. import paths
from .scan import Word

TESTS = {"-empty", "-executable", "-readable", "-writable", "-xdev", "-depth", "-a", "-and", "-not", "!"}
VALUED_TESTS = {
    *("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-type", "-size", "-perm", "-user"),
    *("-group", "-maxdepth", "-mindepth", "-mtime", "-mmin", "-atime", "-ctime", "-newermt"),
}
BRANCHES = {"(", ")", "-o", "-or", "-prune"}
PRINTS = {"-print", "-print0", "-ls", "-printf", "-quit"}


@dataclass(slots=True)
class Find:
    starts: list[Word] = field(default_factory=list)
    runs: list[list[Word]] = field(default_factory=list)  # each -exec, with a glob in place of {}
    found: Word | None = None  # a glob for what it prints, if it prints nothing but names


def read_find(words: list[Word]) -> Find | None:
    find, rest = Find(), list(words)
    while rest and not rest[0].text.startswith(("-", "(", "!", ")", ",")):
        find.starts.append(rest.pop(0))
    if any(word.live and word.text != "{}" for word in rest):
        return None
    texts = [word.text for word in rest]
    matched, narrows, names_only, previous = "./*", BRANCHES.isdisjoint(texts), True, ""
    while texts:
        text = texts.pop(0)
        if text in VALUED_TESTS or text == "-printf":
            value = texts.pop(0) if texts else ""
            if text in ("-name", "-iname") and narrows and previous not in ("!", "-not") and _is_source(value):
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


def _is_source(name: str) -> bool:
    return paths.is_source_filter(name) and not re.search(r"[{/]", name)
