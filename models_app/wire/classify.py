"""What a provider's error means. The body decides first and the status second."""

import html
import json
import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from typing import Any

from .errors import Code, ModelError
from .values import dig, storable

MAX_READ = 65536
MAX_CAUSE = 500

# Signs that hold whatever the status, tried in order on the body in lower case.
SIGNS = {
    Code.BILLING: r"insufficient[_ ](quota|balance|credits)|credit_balance_exhausted|billing_(hard_limit|error)"
    r"|spend_limit_(exceeded|reached)|credit balance is too low|api usage limits"
    r'|"quotaid": "[^"]{0,200}perday',
    Code.AUTH: r"invalid_api_key|api_key_invalid|authentication_error",
    Code.OVERFLOW: r"context_length_exceeded|maximum context length|prompt is too long|input token count"
    r"|exceed_context_size|exceeds? the (available )?context|context window exceeds|context length of only",
    Code.NOT_FOUND: r"model_not_found|unexpected endpoint|model not exist|not a valid model id",
    Code.CONTENT_REFUSED: r'"content_filter"|content_policy_violation|content exists risk|data_inspection_failed'
    r"|requires moderation|(input|output) new_sensitive",
}
# An error inside a 200 has no status of its own, so its type stands in.
IMPLIED_STATUS = {
    429: r"rate_limit|resource_exhausted",
    403: r"permission_(error|denied)",
    404: r"not_found",
    400: r"invalid_(request|prompt|argument|image)",
}
STATUSES = {
    401: Code.AUTH,
    402: Code.BILLING,
    403: Code.AUTH,
    404: Code.NOT_FOUND,
    405: Code.NOT_FOUND,
    408: Code.TIMEOUT,
    409: Code.SERVER,
    413: Code.OVERFLOW,
    429: Code.RATE_LIMITED,
    501: Code.REJECTED,
}
# MiniMax's own numbers, as HTTP statuses.
BASE_RESP_STATUSES = {1002: 429, 1004: 401, 1008: 402, 2013: 400, 2049: 401}
CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f]")  # a terminal would obey them
MARKUP = re.compile(r"<(script|style|title)\b.*?(</\1>|$)|<[^<>]*>", re.DOTALL | re.IGNORECASE)


def classify(status: int, headers: Mapping[str, str], body: bytes) -> ModelError:
    headers = {name.lower(): value.strip() for name, value in headers.items()}
    text = body[:MAX_READ].decode("utf-8-sig", "replace")
    try:
        data = json.loads(text)
        text = json.dumps(data, ensure_ascii=False)
        cause = _message(data) or text
    except (ValueError, RecursionError):
        data, cause = None, plain_text(text)
    text = text.lower()
    code = _code(status if status >= 300 else _inner_status(data, text), text)
    cause = shorten(cause) or f"HTTP {status}"
    error = ModelError(code, cause, retry_after=_retry_after(headers, text))
    if headers.get("x-should-retry", "").lower() == "false":
        error.transient = False
    return error


def plain_text(text: str) -> str:
    if not text.lstrip().startswith("<"):
        return text
    title = re.search(r"<title>([^<]+)", text, re.IGNORECASE)
    return html.unescape(title[1] if title else MARKUP.sub(" ", text))


def shorten(text: str) -> str:
    text = " ".join(CONTROLS.sub(" ", storable(text[: MAX_CAUSE * 20])).split())
    return text if len(text) <= MAX_CAUSE else text[: MAX_CAUSE - 1] + "…"


def _code(status: int, text: str) -> Code:
    if "failed_precondition" in text and "billing" in text:
        return Code.BILLING
    for code, sign in SIGNS.items():
        # A limit on tokens per minute can read like an overflow.
        if re.search(sign, text) and (code, status) != (Code.OVERFLOW, 429):
            return code
    if status < 400:  # a redirect: the base URL is wrong
        return Code.NOT_FOUND
    return STATUSES.get(status, Code.SERVER if status >= 500 else Code.REJECTED)


def _inner_status(data: Any, text: str) -> int:
    for value in (dig(data, "error", "code"), dig(data, "code"), dig(data, "status")):
        if re.fullmatch(r"[45][0-9][0-9]", str(value)):
            return int(value)
    if isinstance(own := dig(data, "base_resp", "status_code"), int) and own in BASE_RESP_STATUSES:
        return BASE_RESP_STATUSES[own]
    return next((status for status, sign in IMPLIED_STATUS.items() if re.search(sign, text)), 500)


def _message(data: Any) -> str:
    if isinstance(data, str):
        return data
    if isinstance(data, list):
        return "; ".join(filter(None, map(_message, data)))
    if not isinstance(data, dict):
        return ""
    keys = ("error", "message", "detail", "msg", "base_resp", "status_msg")
    message = next(filter(None, (_message(data.get(key)) for key in keys)), "")
    # OpenRouter says "Provider returned error" and keeps that provider's words aside.
    if isinstance(raw := dig(data, "metadata", "raw"), str):
        return f"{message}: {raw}"
    return message


def _retry_after(headers: Mapping[str, str], text: str) -> float | None:
    number = r"[0-9]{1,9}(\.[0-9]+)?"
    if re.fullmatch(number, value := headers.get("retry-after-ms", "")):
        return float(value) / 1000
    if re.fullmatch(number, value := headers.get("retry-after", "")):
        return float(value)
    if (date := parsedate_tz(value)) and date[0] < 10000:
        return max(0.0, mktime_tz(date) - time.time())
    delay = re.search(f'"retrydelay": "({number})s"', text)
    return float(delay[1]) if delay else None
