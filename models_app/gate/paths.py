"""Path rules, shared by shell commands and file tools. Paths are judged as text: the disk is never looked at."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable

from .call import Call
from .verdict import Reason

MAX_PATH = 4096

# A home folder in one of the usual places, or a folder above one.
HOMES = re.compile(
    r"(/(var|usr|export|private|private/var|mnt|(mnt/|cygdrive/)?[a-z]|system(/volumes(/data)?)?))?"
    r"(/root|/(home|users)(/[^/]+)?)?/?"
)
# Where the system and other programs keep their settings. Agents put their work trees in such places too.
SETTINGS = re.compile(
    r"(/private)?/(etc|proc|sys|dev|run|var/run)(/.*)?|(/root|/(home|users)/[^/]+)/(?!.*worktrees/)(\..*|library(/.*)?)"
)

# These three are searched for in a folded path with a slash at each end.
CREDENTIALS = re.compile(
    r"""/(
        \.(ssh|aws|azure|gnupg|kube|docker|oci|password-store|vault-token|terraformrc|m2/settings\.xml)
      | [._]netrc | \.(npmrc|pypirc|pgpass|my\.cnf|git-credentials|htpasswd|s3cfg|boto|envrc|dev\.vars)
      | \.env([._-](?!(example|sample|template|dist)/)[^/]*)? | \.env[*?][^/]*
      | \.config/(gh|gcloud|hub|op|rclone|sops) | keychains | keyrings | run/secrets
      | id_(rsa|dsa|ecdsa|ed25519)(_[^/.]*)? | \.?credentials\.(json|toml|ya?ml) | logins\.json | key4\.db
      | [^/]+\.(pem|p12|pfx|jks|keystore|kdbx|ppk) | (private|server|client|master|secret|tls|ssl|ca)\.key
      | etc/(g?shadow-?|sudoers(\.d)?|ssh|ssl/private) | proc/[^/]+/environ
    )/""",
    re.VERBOSE,
)
AGENT_SETTINGS = re.compile(
    r"""/(
        \.claude(?!/worktrees/) | \.(claude|mcp)\.json | managed-(settings|mcp)\.json
      | etc/claude-code | support/claudecode
      | \.(codex|gemini|qwen|cursor|zed|opencode|kiro|copilot|continue|windsurf|roo) | opencode\.jsonc?
      | \.config/(zed|opencode|goose|claude) | \.vscode/(settings|mcp)\.json | \.aider\.conf\.yml
      | \.git/(hooks|config) | \.gitconfig | \.github/hooks | claude_config_dir | codex_home
    )/""",
    re.VERBOSE,
)
CAPSITE_DATA = re.compile(r"/(capsite_home|capsite\.yaml|(\.local/share|support|appdata/local)/capsite)/")

# Names that suggest a secret without being a known store. They are not read unasked, but a model may judge them.
SECRET_NAME = re.compile(
    r"secret|credential|passw|passphrase|api.?key|priv(ate)?.?key|service.?account|kubeconfig|keyfile|wallet|mnemonic"
    r"|(^|[._-])(tokens?|keys?|creds|env|auth|shadow|cookies|private|vault|pass|pwd)([._-]|$)|^id_|_(rsa|ed25519)$"
    r"|\.(tfstate|tfvars|gpg|asc|der|p8|pk8|ovpn|keytab|har|sqlite3?|db)(\.|$)"
)
SECRET_CODE = re.compile(
    r"(.*[._-])?(secrets?|credentials?|creds|passwords|api.?keys?|local_settings|wp-config)\.\w+|env\.(js|php)"
)
SECRET_FOLDER = re.compile(r"secrets?|credentials?|private|keys|certs")
PLAIN_DOTFILE = re.compile(
    r"\.(git(ignore|attributes|keep|hub|lab-ci\.yml)|\w+ignore|editorconfig|flake8|pylintrc|coveragerc|venv|tox"
    r"|(eslint|prettier|babel|nvm)rc(\.\w+)?|(python|node|ruby)-version|pre-commit-config\.yaml|readthedocs\.ya?ml"
    r"|travis\.yml|circleci|clang-format)"
)

SOURCE_TYPES = (
    "py|pyi|pyx|pxd|pxi|js|jsx|mjs|cjs|ts|tsx|vue|svelte|c|h|cc|cpp|cxx|hpp|hh|cu|cs|go|rs|java|kt|scala|swift|m|rb"
    "|php|pl|pm|lua|r|jl|hs|ml|mli|ex|exs|erl|clj|scm|lisp|dart|zig|f|f90|v|cbl|asm|s|proto|css|scss|html|md|rst|tex"
)
SOURCE_NAME = re.compile(rf"[\w.-]*\.({SOURCE_TYPES})", re.ASCII)
FILE_NAME = re.compile(rf".*[^/]\.({SOURCE_TYPES}|txt|json|jsonl|csv|tsv|log|out|toml|cfg|ini|ya?ml|xml|sh|sql)", re.I)


def fold(text: str) -> str:
    """Some file systems ignore case and Unicode form, so the rules do too."""
    return unicodedata.normalize("NFKC", text).casefold()


def absolute(path: str, folder: str) -> str:
    joined = posixpath.normpath(posixpath.join(folder, path))
    return joined[1:] if joined.startswith("//") else joined


def within(path: str, folder: str) -> bool:
    return bool(folder) and f"{path}/".startswith(folder.rstrip("/") + "/")


def real(path: str, call: Call) -> str:
    """Where an absolute path leads, as far as the call's links tell."""
    head = path
    while call.links and head.strip("/"):
        if head in call.links:
            return absolute(call.links[head] + path[len(head) :], "/")
        head = posixpath.dirname(head)
    return path


def holds_home(path: str, call: Call) -> bool:
    return bool(HOMES.fullmatch(fold(path))) or within(fold(call.home), fold(path))


def guarded(names: Iterable[str], call: Call) -> Reason | None:
    """Why only a person may approve a call that names one of these paths."""
    text = "".join(f"/{fold(name)}/\0/" for name in names)
    if CREDENTIALS.search(text):
        return Reason.CREDENTIALS
    if AGENT_SETTINGS.search(text):
        return Reason.AGENT_SETTINGS
    if CAPSITE_DATA.search(text) or (call.data_folder and fold(absolute(call.data_folder, "/")) + "/" in text):
        return Reason.CAPSITE_DATA
    return None


def may_hold_secret(relative: str) -> bool:
    *folders, name = fold(relative).split("/")
    if any(part.startswith(".") and not PLAIN_DOTFILE.fullmatch(part) for part in (*folders, name)):
        return True
    if any(SECRET_FOLDER.fullmatch(part) for part in folders):
        return True
    return bool(SECRET_CODE.fullmatch(name) if SOURCE_NAME.fullmatch(name) else SECRET_NAME.search(name))


def is_file(path: str) -> bool:
    """Whether the name is that of a common kind of file."""
    return bool(FILE_NAME.fullmatch(path))


def may_read(path: str, folder: str, call: Call, *, content: bool) -> bool:
    """Whether a path is inside the root and, if its `content` is to be shown, away from secrets."""
    # ".." is refused because it may follow a link. Shells and file tools give the other signs meanings of their own.
    if len(path) > MAX_PATH or re.search(r"^[~=@\s]|\s$|[$\\]|:/|(^|/)\.\.(/|$)", path) or not path.isprintable():
        return False
    if not call.root.startswith("/") or not folder.startswith("/"):
        return False
    written = absolute(path, folder), absolute(call.root, "/")
    for target, root in {written, (real(written[0], call), real(written[1], call))}:
        if holds_home(root, call) or SETTINGS.fullmatch(fold(root)) or not within(target, root):
            return False
        if guarded([target], call) or (content and may_hold_secret(target[len(root) + 1 :])):
            return False
    return True
