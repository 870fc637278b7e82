"""The table of programs that only read, and how their arguments split into flags and operands."""

import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from .scan import Word


@dataclass(frozen=True, slots=True)
class Reader:
    """One entry of readers.yaml, which explains the fields."""

    operands: str = "content"
    most: int | None = None
    script: str = ""
    inert: bool = False
    flags: frozenset[str] = frozenset()
    valued: frozenset[str] = frozenset()
    detached: frozenset[str] = frozenset()
    needs: frozenset[str] = frozenset()
    script_flags: frozenset[str] = frozenset()
    recursive: frozenset[str] = frozenset()
    quiet: frozenset[str] = frozenset()


@dataclass(slots=True)
class Arguments:
    flags: list[tuple[str, str]] = field(default_factory=list)
    operands: list[Word] = field(default_factory=list)
    loose: list[str] = field(default_factory=list)  # values that another build of the program may take for files

    def has(self, names: frozenset[str]) -> bool:
        return any(name in names for name, _ in self.flags)

    def values(self, names: frozenset[str]) -> list[str]:
        return [value for name, value in self.flags if name in names]


@cache
def readers() -> dict[str, Reader]:
    def load(name: str, value: Any) -> Any:
        return value if name in ("operands", "most", "script", "inert") else frozenset(value.split())

    table = yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())
    return {program: Reader(**{k: load(k, v) for k, v in entry.items()}) for program, entry in table.items()}


def split(words: list[Word], reader: Reader) -> Arguments | None:
    """Flags and operands, or None if a flag is not known to be safe."""
    found = Arguments()
    rest = iter(words)
    for word in rest:
        if not word.text.startswith("-") or word.text == "-":
            found.operands.append(word)
            continue
        # BSD programs take whatever follows an operand for another: `uniq a -c` writes a file named -c.
        # And a glob may match a file named --, which has the same effect: `grep a * -l` would print lines.
        if found.operands and (reader.most is not None or any(operand.live for operand in found.operands)):
            return None
        if word.text == "--":
            found.operands.extend(rest)
            break
        flags = _flags(word.text, reader)
        if flags is None or (word.live and not re.match(r"--[\w-]+=", word.text)):
            return None
        for name, value in flags:
            if found.operands and name in reader.script_flags:  # in `sed a -e p`, BSD runs `a` as the script
                return None
            if value is None:
                following = next(rest, None)
                if following is None or following.live or (found.operands and following.text.startswith("-")):
                    return None
                value = following.text
                if name not in reader.script_flags:
                    found.loose.append(value)
            found.flags.append((name, value))
    return found


def _flags(text: str, reader: Reader) -> list[tuple[str, str | None]] | None:
    """The flags in one word. A value of None is still to come, in the next word."""
    if text in reader.flags - {"-NUM"} or text in reader.needs or ("-NUM" in reader.flags and text[1:].isdigit()):
        return [(text, "")]
    if text in reader.detached:
        return [(text, None)]
    if text.startswith("--"):
        name, equals, value = text.partition("=")
        known = name in reader.valued or name + equals in reader.flags
        return [(name, value if equals else None)] if known else None
    flags: list[tuple[str, str | None]] = []
    for index, letter in enumerate(text[1:], start=2):
        if f"-{letter}" in reader.valued:
            return [*flags, (f"-{letter}", text[index:] or None)]
        if f"-{letter}" not in reader.flags:
            return None
        flags.append((f"-{letter}", ""))
    return flags
