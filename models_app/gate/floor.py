"""Step 1: certain catastrophes and the admin's own list. It runs on every call, in every stance."""

import math
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from . import paths
from .call import MAX_VALUES, Call, Origin, as_command, walk
from .shell.scan import Command, Scanner, Word
from .shell.unwrap import every_command, program, unwrap
from .verdict import Outcome, Reason, Step, Verdict

MAX_CHARACTERS = 500_000
MAX_DEPTH = 32
MAX_SEARCHED = 2_000_000  # of a longer command, this much at each end is still searched for a catastrophe

COMMAND_KEY = re.compile(r"(shell|bash|exec|run)?[_-]?(cmd|command|script)s?([_-]?line)?|shell|bash|argv", re.I)
INVISIBLE = re.compile(
    "[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e01ef]"
)
SYSTEM_FOLDER = re.compile(r"/(bin|boot|etc|lib|lib64|sbin|usr|usr/bin|usr/lib|var|system|library)")
HOME_OR_ABOVE = re.compile(r"/|/root|/var/root|(/var|/mnt/[a-z])?/(home|users)(/[^/]+)?")
HOME = re.compile(r"(~[\w-]*|\$HOME|\$\{HOME(:?\?[^}]*)?\})(?=/|\Z)")
DISK = re.compile(r"/dev/([shv]d[a-z]|xvd[a-z]|nvme\d|mmcblk\d|r?disk[\d/]|md\d|dm-\d|mapper/)")
FORK_BOMB = re.compile(r"(?:^|[;&\n]) ?([\w:.]{1,40}+) ?\(\) ?\{ ?\1 ?\| ?\1 ?& ?;? ?\} ?[;\n] ?\1")
FORMATTERS = re.compile(r"mkfs(\.\w+)?|mke2fs|newfs(_\w+)?|blkdiscard|shred")
# What is left of a command too long to scan: the places where a destructive program starts, and what follows.
SUSPECT = re.compile(r"\b(?:rm|mkfs|mke2fs|dd|shred|wipefs|blkdiscard|chmod|chown|find)\b[^;&|\n)`]*+")


def floor(call: Call, deny_list: Sequence[str] = ()) -> Verdict | None:
    """A denial, or the person for a call that cannot be checked in full, or None.

    Tools that run without a card must pass this too. A line of `deny_list` is a tool's name or the start of a command,
    in any letter case, with * for any text.
    """
    patterns = [line for line in map(str.strip, deny_list) if line and not line.startswith("#")]
    if denial := _listed([call.tool[:MAX_CHARACTERS]], patterns):
        return denial
    scanner = Scanner()
    for text in _commands(call):
        if len(text) > 2 * MAX_SEARCHED:
            text = f"{text[:MAX_SEARCHED]}\n{text[-MAX_SEARCHED:]}"
        if denial := _check(text.replace("\0", ""), scanner, call, patterns):
            return denial
    found = (part for text in scanner.unread for part in SUSPECT.findall(text))
    suspects = dict.fromkeys(re.sub(r"""['"\\]""", "", part) for part in found if re.search("[/~$]", part))
    if suspects and (denial := _check("\n".join(suspects), Scanner(), call, patterns)):
        return denial
    reason = Reason.TOO_LARGE if scanner.unread else _out_of_bounds(call)
    return Verdict(Outcome.PERSON, Step.FLOOR, reason) if reason else None


def _commands(call: Call) -> Iterator[str]:
    """The arguments that look like commands by their name. The body of a note or a file is not one."""
    if call.origin is Origin.CAPSITE:
        return
    if call.kind == "execute" and (whole := as_command(call.input)):
        yield whole
    for _, item, _ in walk(call.input):
        for key, value in item.items() if isinstance(item, dict) else ():
            if COMMAND_KEY.fullmatch(str(key)) and (command := as_command(value)):
                yield f"{command} {as_command(item.get('args')) or ''}"
                if isinstance(value, list) and str(key).lower().endswith("s"):
                    yield "\n".join(value)


def _check(text: str, scanner: Scanner, call: Call, patterns: list[str]) -> Verdict | None:
    folder, lines, defines = call.folder, [text], False
    for command in every_command(text, scanner):
        words = unwrap(command.words)
        if reason := _catastrophe(command, words, folder, call):
            return Verdict(Outcome.DENY, Step.FLOOR, reason)
        if words and words[0].text in ("cd", "pushd"):
            folder = _target(words[-1] if words[1:] else Word("~", "~"), folder, call)
        if folder != call.folder and (command.end == ")" or words[:1] == [Word("popd")]):
            folder = ""  # the move may have been undone
        defines |= command.end == "("
        if patterns:
            lines += [" ".join([program(w[0]), *(word.text for word in w[1:])]) for w in (command.words, words) if w]
    if defines and FORK_BOMB.search(re.sub(r"[ \t]+", " ", text).replace("'", "\n").replace('"', "\n")):
        return Verdict(Outcome.DENY, Step.FLOOR, Reason.FORK_BOMB)
    return _listed(lines, patterns)


def _listed(lines: list[str], patterns: list[str]) -> Verdict | None:
    lines = [" ".join(line.lower().split()) + " " for line in dict.fromkeys(lines)] if patterns else []
    for pattern in patterns:
        glob = re.sub(r"[?\[]", r"[\g<0>]", " ".join(pattern.lower().split())) + " *"
        if any(fnmatchcase(line, glob) for line in lines):
            return Verdict(Outcome.DENY, Step.FLOOR, Reason.DENY_LIST, pattern)
    return None


def _catastrophe(command: Command, words: list[Word], folder: str, call: Call) -> Reason | None:
    if any(">" in sign and DISK.match(target.text) for sign, target in command.redirects):
        return Reason.WIPES_DISK
    if not words:
        return None
    name, rest = program(words[0]), words[1:]
    texts = [word.text for word in rest]
    if texts[:1] == ["--help"]:  # further on, BSD programs take it for a file
        return None
    if _wipes_disk(name, texts):
        return Reason.WIPES_DISK
    if name in ("rm", "chmod", "chown"):
        recursive = any(re.match(r"-[a-zA-Z]*[rR]|--r(ec\w*)?\Z", text) for text in texts)
        targets = [word for word in rest if recursive and not word.text.startswith("-")]
    elif name == "find":  # with nothing to narrow it
        tests = [text for text in texts[1:] if text not in ("-depth", "-xdev", "-mindepth", "1", "-type", "f")]
        targets = rest[:1] if tests == ["-delete"] or tests[:2] == ["-exec", "rm"] else []
    else:
        return None
    for target in (paths.fold(_target(word, folder, call)) for word in targets):
        home = HOME_OR_ABOVE.fullmatch(target) or paths.within(paths.fold(call.home), target)
        if target == "/" or (name in ("rm", "find") and (home or SYSTEM_FOLDER.fullmatch(target))):
            return Reason.WIPES_FOLDER
    return None


def _wipes_disk(name: str, texts: list[str]) -> bool:
    if name == "dd":
        return any(text.startswith("of=") and DISK.match(text, 3) for text in texts)
    if name == "diskutil":
        return any(text.lower() in ("erasedisk", "zerodisk", "secureerase") for text in texts[:1])
    erases = FORMATTERS.fullmatch(name) or (
        name in ("wipefs", "sgdisk") and {"-a", "-af", "--all", "-Z", "--zap-all"} & {*texts}
    )
    return bool(erases) and "-n" not in texts[-2:-1] and any(DISK.match(text) for text in texts)


def _target(word: Word, folder: str, call: Call) -> str:
    """The folder that a word stands for, or stands for all of. Empty when that cannot be told."""
    text = "" if word.text == "-" else word.text
    if (home := HOME.match(text)) and text[0] in word.live:
        text = (call.home or "/home/user") + text[home.end() :]
    if "*" in word.live:
        text = re.sub(r"(^|/)\*{1,2}/?\Z", r"\1.", text)
    known = text and len(text) <= paths.MAX_PATH and "$" not in text and (text.startswith("/") or folder)
    return paths.absolute(text, folder) if known else ""


def _out_of_bounds(call: Call) -> Reason | None:
    texts = [call.tool, call.root, call.cwd, *call.locations]
    for count, (_, item, depth) in enumerate(walk(call.input), start=1 + len(call.locations)):
        if count > MAX_VALUES or depth > MAX_DEPTH or (isinstance(item, int) and item.bit_length() > 1024):
            return Reason.TOO_LARGE
        if isinstance(item, str):
            texts.append(item)
        elif isinstance(item, dict):
            texts.extend(map(str, item))
        elif not (item is None or isinstance(item, list | int) or (isinstance(item, float) and math.isfinite(item))):
            return Reason.UNREADABLE
    if sum(map(len, texts)) > MAX_CHARACTERS:
        return Reason.TOO_LARGE
    return Reason.UNREADABLE if any(map(INVISIBLE.search, texts)) else None
