"""Splits any text into shell commands, in linear time, without ever rejecting it.

The floor needs this because it must see into text that a grammar gives up on, or takes seconds over.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

MAX_TOKENS = 20_000

BARE = re.compile(
    r"""(?P<space>[ \t\r]++) | (?P<escaped>\\.) | (?P<single>'[^']*+'?) | (?P<ansi>\$'(?:[^'\\]++|\\.)*+'?)
    | (?P<quote>") | (?P<open>[$<>]?\() | (?P<close>\)) | (?P<tick>`)
    | (?P<redirect><<<|<<-?|&>>?|[<>]&|>[>|]?|<>?) | (?P<end>&&|\|[|&]?|[;&\n])
    | (?P<text>[^ \t\r\n\\'"$`()<>|&;]++|.)""",
    re.VERBOSE | re.DOTALL,
)
QUOTED = re.compile(
    r"""(?P<escaped>\\[$`"\\\n]) | (?P<quote>") | (?P<open>\$\() | (?P<tick>`) | (?P<text>[^"\\$`]++|.)""",
    re.VERBOSE | re.DOTALL,
)
DESCRIPTOR = re.compile(r"[0-9][<>]")
LITERAL_DOLLAR = re.compile(r"\$(?:[\s|)/]|\\[|)]|\Z)")


class Word(NamedTuple):
    text: str  # without its quotes
    live: str = ""  # which of * ? [ { ~ $ the shell will expand


@dataclass(slots=True)
class Command:
    words: list[Word] = field(default_factory=list)
    redirects: list[tuple[str, Word]] = field(default_factory=list)  # a here-document's word is its body
    end: str = ""  # the operator that follows


@dataclass(slots=True)
class Level:
    """The command being read at one depth of brackets."""

    closer: str = ""
    command: Command = field(default_factory=Command)
    pieces: list[str] = field(default_factory=list)
    live: set[str] = field(default_factory=set)
    quoted: bool = False
    redirect: str = ""


class Scanner:
    """Has one budget of tokens for all the text that it is given. `unread` is what that did not cover."""

    def __init__(self) -> None:
        self.budget = MAX_TOKENS
        self.unread: list[str] = []

    def scan(self, text: str) -> list[Command]:
        self.text, self.at = text, 0
        self.levels = [Level()]
        self.commands: list[Command] = []
        self.documents: list[tuple[Command, str]] = []
        while self.at < len(text) and self.budget > 0:
            self.budget -= 1
            token = (QUOTED if self.levels[-1].quoted else BARE).match(text, self.at)
            assert token
            self.at = token.end()
            self._take(token.lastgroup, token[0], self.levels[-1])
        if self.at < len(text):
            self.unread.append(text)
        while self.levels:
            self._end_command(self.levels.pop(), "")
        return self.commands

    def _take(self, kind: str | None, token: str, level: Level) -> None:
        if kind == "text":
            self._take_text(token, level)
        elif kind == "space":
            self._end_word(level)
        elif kind in ("single", "ansi"):
            level.pieces.append(token.removeprefix("$")[1:].removesuffix("'"))
        elif kind == "escaped":
            level.pieces.extend(token[1].strip("\n"))
        elif kind == "quote":
            level.quoted = not level.quoted
            level.pieces.append("")
        elif kind == "redirect":
            self._end_word(level)
            level.redirect = token
        elif token == level.closer:
            self._end_command(self.levels.pop(), token)
        elif kind in ("open", "tick"):
            if token == "(":
                self._end_command(level, token)
            else:
                level.pieces.append("$()")
                level.live.add("$")
            self.levels.append(Level("`" if kind == "tick" else ")"))
        else:
            self._end_command(level, token)
            if token == "\n":
                self._read_documents()

    def _take_text(self, token: str, level: Level) -> None:
        start = self.at - len(token)
        if token[0] == "#" and not level.pieces:
            newline = self.text.find("\n", start)
            self.at = newline if newline >= 0 else len(self.text)
            return
        if not level.pieces and not level.redirect and DESCRIPTOR.match(self.text, start):
            return
        if token == "$":
            if not LITERAL_DOLLAR.match(self.text, start) and not (level.quoted and self.text.startswith('$"', start)):
                level.live.add("$")
        elif not level.quoted:
            level.live.update(sign for sign in "*?[{" if sign in token)
            if token[0] == "~" or "=~" in token or ":~" in token:
                level.live.add("~")
        level.pieces.append(token)

    def _end_word(self, level: Level) -> None:
        if not level.pieces:
            return
        word = Word("".join(level.pieces), "".join(sorted(level.live)))
        if level.redirect in ("<<", "<<-"):
            self.documents.append((level.command, word.text))
        elif level.redirect:
            level.command.redirects.append((level.redirect, word))
        else:
            level.command.words.append(word)
        level.pieces, level.live, level.redirect = [], set(), ""

    def _end_command(self, level: Level, operator: str) -> None:
        self._end_word(level)
        if level.command.words or level.command.redirects:
            level.command.end = operator
            self.commands.append(level.command)
            level.command = Command()

    def _read_documents(self) -> None:
        for command, marker in self.documents:
            self.budget -= 50  # compiling a pattern costs about that many tokens
            if self.budget <= 0:
                break
            end = re.compile(rf"^\t*+{re.escape(marker[:200])}\r?$", re.MULTILINE).search(self.text, self.at)
            stop, resume = end.span() if end else (len(self.text), len(self.text))
            command.redirects.append(("<<", Word(self.text[self.at : stop])))
            self.at = resume
        self.documents.clear()
