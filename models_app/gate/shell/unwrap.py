"""Finds the commands behind `sudo`, `env`, `sh -c`, `eval` and the like."""

import re
from collections.abc import Iterator

from .scan import Command, Scanner, Word

MAX_DEPTH = 12
SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "ash", "fish", "su", "runuser"}
# Programs and keywords that run the rest of their words, each with its flags that take a value.
WRAPPERS = {
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "doas": "-u -C",
    "env": "-u -C --unset --chdir",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-I -n -P -d -L",
    "stdbuf": "-i -o -e",
    "exec": "-a",
    **dict.fromkeys(("nice", "ionice", "nohup", "setsid", "time", "command", "builtin", "busybox", "pkexec"), ""),
    **dict.fromkeys(("if", "then", "elif", "else", "while", "until", "do", "{", "!", "watch"), ""),
}
SETTING = re.compile(r"\w+=|-|[\d.]+[smhd]?\Z")  # an assignment, a flag or a duration


def program(word: Word) -> str:
    return word.text.rpartition("/")[2].lower()


def unwrap(words: list[Word]) -> list[Word]:
    valued: list[str] = []
    at = 0
    while at < len(words):
        if SETTING.match(words[at].text):
            at += words[at].text in valued
        elif program(words[at]) in WRAPPERS:
            valued = WRAPPERS[program(words[at])].split()
        else:
            break
        at += 1
    return words[at:]


def every_command(text: str, scanner: Scanner, depth: int = 0) -> Iterator[Command]:
    """Each command in the text, and in the scripts that it hands to another shell."""
    if depth > MAX_DEPTH:
        scanner.unread.append(text)
        return
    feeder = Command()
    for command in scanner.scan(text):
        yield command
        for script in _scripts(command, feeder):
            yield from every_command(script, scanner, depth + 1)
        feeder = command if command.end in ("|", "|&") else Command()


def _scripts(command: Command, feeder: Command) -> list[str]:
    words = unwrap(command.words)
    if not words:
        return []
    name, rest = program(words[0]), [word.text for word in words[1:]]
    if name == "eval":
        return [" ".join(rest)]
    if " " in words[0].text and "-S" in (word.text for word in command.words):  # env -S 'a b'
        return [words[0].text]
    if name not in SHELLS:
        return []
    for at, text in enumerate(rest):
        if re.fullmatch(r"-(?=[a-zA-Z]*c)[a-zA-Z]+|--command", text):
            return [script for script in rest[at + 1 :] if not script.startswith("-")][:1]
    if name != "su" and any(not text.startswith("-") for text in rest):
        return []  # it runs a file, and its input is only data
    scripts = [word.text for sign, word in (*command.redirects, *feeder.redirects) if sign in ("<<", "<<<")]
    if feeder.words and program(feeder.words[0]) in ("echo", "printf"):
        printed = " ".join(word.text for word in feeder.words[1:] if word.text not in ("-e", "-n"))
        scripts.append(printed.replace("\\n", "\n"))
    return scripts
