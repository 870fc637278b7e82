"""The difference between two versions of a note."""

from collections.abc import Iterator
from difflib import SequenceMatcher

CONTEXT = 3
MAX_COMPARED_LINES = 1000


def _shared(old: list[str], new: list[str]) -> int:
    """How many lines both start with."""
    return next((at for at, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _hunks(old: list[str], new: list[str]) -> Iterator[list[tuple[str, int, int, int, int]]]:
    """difflib can take cubic time, so it sees only the changed middle, and a long one counts as replaced whole."""
    head = max(_shared(old, new) - CONTEXT, 0)
    tail = max(_shared(old[head:][::-1], new[head:][::-1]) - CONTEXT, 0)
    old_end, new_end = len(old) - tail, len(new) - tail
    if max(old_end, new_end) - head > MAX_COMPARED_LINES:
        yield [("replace", head, old_end, head, new_end)]
        return
    for group in SequenceMatcher(None, old[head:old_end], new[head:new_end]).get_grouped_opcodes(CONTEXT):
        yield [(tag, a + head, b + head, c + head, d + head) for tag, a, b, c, d in group]


def diff(before: tuple[str, str] | None, after: tuple[str, str] | None) -> str:
    """The hunks of a unified diff between two (title, body) pairs. None stands for no note."""
    old, new = ([f"# {each[0]}", "", *each[1].split("\n")] if each else [] for each in (before, after))
    lines = []
    for hunk in _hunks(old, new):
        (_, a, _, c, _), (_, _, b, _, d) = hunk[0], hunk[-1]
        lines.append(f"@@ -{a + (b > a)},{b - a} +{c + (d > c)},{d - c} @@")
        for tag, a, b, c, d in hunk:
            if tag == "equal":
                lines += (f" {line}" for line in old[a:b])
            else:
                lines += [*(f"-{line}" for line in old[a:b]), *(f"+{line}" for line in new[c:d])]
    return "\n".join(lines)
