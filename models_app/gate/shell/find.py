"""The expressions of `find` that only select and print."""

from dataclasses import dataclass, field

from .scan import Word

TESTS = {"-empty", "-executable", "-readable", "-writable", "-xdev", "-depth", "-a", "-and", "-not", "!"}
TESTS |= {"-mount", "-daystart", "-nouser", "-nogroup", "-true", "-false", "(", ")", "-o", "-or", "-prune"}
VALUED_TESTS = {
    *("-name", "-iname", "-path", "-ipath", "-wholename", "-regex", "-iregex", "-type", "-size", "-perm", "-user"),
    *("-group", "-maxdepth", "-mindepth", "-mtime", "-mmin", "-atime", "-ctime", "-newermt"),
    *("-amin", "-cmin", "-uid", "-gid", "-links", "-inum", "-lname", "-iwholename", "-regextype"),
}
PRINTS = {"-print", "-print0", "-ls", "-printf", "-quit"}
ANY_FILE = Word("./*", "*")  # stands for whatever is found


@dataclass(slots=True)
class Find:
    starts: list[Word] = field(default_factory=list)
    runs: list[list[Word]] = field(default_factory=list)  # each -exec, with ANY_FILE in place of {}
    names_only: bool = True  # it prints nothing but the names that it finds


def read_find(words: list[Word]) -> Find | None:
    find, rest = Find(), list(words)
    while rest and not rest[0].text.startswith(("-", "(", "!", ")", ",")):
        find.starts.append(rest.pop(0))
    if any(word.live and word.text != "{}" for word in rest):
        return None
    texts = [word.text for word in rest]
    while texts:
        text = texts.pop(0)
        if text in VALUED_TESTS or text == "-printf":
            del texts[:1]
        elif text == "-exec":
            end = next((i for i, t in enumerate(texts) if t == ";" or texts[i - 1 : i + 1] == ["{}", "+"]), 0)
            if not end or any("{}" in t and t != "{}" for t in texts[:end]):
                return None
            find.runs.append([ANY_FILE if t == "{}" else Word(t) for t in texts[:end]])
            del texts[: end + 1]
        elif text not in TESTS | PRINTS:
            return None
        if text in ("-exec", "-printf", "-ls") or (text in PRINTS and texts):
            find.names_only = False
    return find
