"""Masks secrets, for the decision model and for records. It takes out values, never the commands around them."""

import re
from typing import Any

MASK = "[secret]"
MAX_DEPTH = 40

NAME = (
    r"(?:(?i:secret|passw(?:or)?d|passphrase|token|credentials?|authorization|cookie|[_-](?:pass|pwd|pat|auth)"
    r"|(?:api|access|secret|private|signing|encryption|license|master|account|auth)[_-]?key(?:_base)?)"
    r"|(?<![A-Za-z])KEY|密码|密钥)"
)
SECRET_FIELD = re.compile(rf"{NAME}\Z|\A(?i:pass|pwd|auth|secrets|passwords)\Z")
BARE = r"""[^\s'"`$;|&<>(){}\\]"""
VALUE = (
    r"""(?:"(?P<a>[^"\n]{1,4096}+)"|'(?P<b>[^'\n]{1,4096}+)'|\\"(?P<c>[^"\\\n]{1,4096}+)\\"|"""
    rf"(?P<d>{BARE}++)(?!\())"
)
GAP = r"(?:\n-(?!----[A-Z])|\s|\\n)"  # between the lines of a key, which a diff may be removing
# In each pattern, the named group that matches is the secret.
PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"PRIVATE KEY(?: BLOCK)?-----{GAP}++(?:[\w+-]++: [\w,.-]++{GAP}++)*+(?:\+\n)?"
        rf"(?P<a>(?:[A-Za-z0-9+/=]{{16,}}+{GAP}*+)++(?:[A-Za-z0-9+/=]++(?={GAP}*+\+?-----END))?)",
        r"(?<![A-Za-z0-9_-])(?P<a>(?:sk|xai)-[\w-]{16,}|[sr]k_(?:live|test)_\w{10,}|gh[pousr]_\w{20,}|github_pat_\w{20,}"
        r"|glpat-[\w-]{16,}|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|ya29\.[\w-]{20,}"
        r"|(?:hf|npm|gsk|whsec)_[A-Za-z0-9]{24,}|pypi-[\w-]{40,}|eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*)",
        r"""(?i:authorization["']?: ?["']?(?:bearer|basic|token)) (?P<a>[\w.~+/=-]++)""",
        r"(?i:\bbearer) (?P<a>[\w.~+/=-]{16,})",
        r"""://[^\s/:@'"]{0,200}+:(?P<a>[^\s/?#'"`;|<>()]{1,200})@""",
        r"https?://(?P<a>[\w-]{20,200}+)@",
        rf"""(?:\s-u ?|--user[ =])["']?[\w.@-]{{1,200}}+:(?!\d+\s)(?P<a>{BARE}++)""",
        rf"\b(?:mysql\w{{0,8}} [^\n;|&]{{0,200}}?(?<= )-p|sshpass -p ?){VALUE}",
        rf"\b(?:(?:docker|podman|helm registry) login\b[^\n;|&]{{0,200}}? -p|redis-cli\b[^\n;|&]{{0,200}}? -a) {VALUE}",
        rf"\b(?:config(?:ure)? set|setx?|setenv) [\w./:-]{{0,80}}?{NAME} (?!-){VALUE}",
        r"(?:hooks\.slack\.com/services/\w++/\w++|discord\.com/api/webhooks/\d++)/(?P<a>[\w-]{16,})",
        rf"(?<!\S)--[a-z-]{{0,30}}?{NAME} (?!-){VALUE}",
        rf"""{NAME}(?:\\?["'])?(?:=(?!=)| = |[:：] ?)(?!(?i:bearer|basic|token) ){VALUE}""",
        rf"[?&](?:key|sig|signature|X-Amz-Signature)=(?P<a>{BARE}{{12,}})",
    )
]
# Not a secret but code: a substitution, a variable, a path, an address, a command line, a lookup in the environment.
ACTIVE = re.compile(
    r"\$[({]|`|\A\$[A-Za-z_]+\Z|\A(~|\.\.?)/|\A/(?![A-Za-z0-9+/]{39}\Z)|://|\s[-/~]|[;|&<>]\s|\s[;|&<>]|\A\w+\.env"
)
INERT = re.compile(r"[\w.+/=@%:!#^-]+")
ASSIGNED = re.compile(rf"""\b(\w++) ?= ?\\?["']?{re.escape(MASK)}""")
INDIRECT = re.compile(r"\$\{!|\b(?:eval|exec|printenv|environ|getenv)\b")


def mask(value: Any) -> Any:
    """A copy of a JSON value or a command, without its secrets."""
    return _mask(value, [])


def hides_meaning(value: Any) -> bool:
    """Whether `mask` could take out more than a secret: several words, or a value that the call goes on to use."""
    hidden: list[str] = []
    shown = re.sub(r"\\[nt]", " ", str(_mask(value, hidden)))
    if not hidden:
        return False
    used = set(ASSIGNED.findall(shown)) & set(re.findall(r"\w+", ASSIGNED.sub("", shown).replace(MASK, "")))
    return bool(used or INDIRECT.search(shown)) or not all(map(INERT.fullmatch, hidden))


def _mask(value: Any, hidden: list[str], secret: bool = False, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        hidden.append("")
        return "…"
    if isinstance(value, dict):
        masked = {
            _mask_text(str(key), hidden): _mask(item, hidden, secret or _is_secret(str(key), value), depth + 1)
            for key, item in value.items()
        }
        if len(masked) < len(value):  # two keys became one
            hidden.append("")
        return masked
    if isinstance(value, list | tuple):
        flags = [False, *(isinstance(w, str) and w[:2] == "--" and bool(SECRET_FIELD.search(w)) for w in value)]
        return [_mask(item, hidden, secret or flag, depth + 1) for item, flag in zip(value, flags, strict=False)]
    if secret and isinstance(value, int | float) and not isinstance(value, bool):
        return MASK
    if secret and isinstance(value, str) and value and not ACTIVE.search(value):
        hidden.append(re.sub(r"\A(Bearer|Basic) ", "", value))
        return MASK
    return _mask_text(value, hidden) if isinstance(value, str) else value


def _is_secret(key: str, fields: dict[Any, Any]) -> bool:
    """By its own name or, as in {"name": "API_KEY", "value": …}, by the name beside it."""
    names = [fields.get(label) for label in ("name", "key", "Name", "Key")] if key.lower() == "value" else [key]
    return any(isinstance(name, str) and SECRET_FIELD.search(name) for name in names)


def _mask_text(text: str, hidden: list[str]) -> str:
    def replace(match: re.Match[str]) -> str:
        group = match.lastgroup or 0
        secret = match[group]
        if secret == MASK or (match.re is not PATTERNS[0] and ACTIVE.search(secret)):
            return match[0]
        hidden.append(secret)
        start, end = match.span(group)
        return match.string[match.start() : start] + MASK + match.string[end : match.end()]

    for pattern in PATTERNS:
        text = pattern.sub(replace, text)
    return text
