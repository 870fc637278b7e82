"""Provider keys: checked, sealed with the site's secret, and scrubbed from whatever a provider says."""

import base64
import os
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.core.exceptions import ValidationError
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from models_app.models import Provider

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


def well_formed(key: str) -> bool:
    return len(key) <= 4096 and key.isascii() and key.isprintable() and " " not in key


def validate_key(key: str) -> None:
    if not well_formed(key):
        raise ValidationError(
            _("This key is malformed: it holds a space, a line break or an unusual character. Copy it again.")
        )


@cache
def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    derived = salted_hmac("capsite keys", "", settings.SECRET_KEY, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(derived))


def seal(secret: str) -> str:
    return _cipher().encrypt(secret.encode()).decode() if secret else ""


def unseal(sealed: str) -> str:
    """Empty if the site's secret has changed since, which then reads as a missing key."""
    if not sealed:
        return ""
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(sealed).decode()
    except InvalidToken:
        return ""


def key_of(provider: Provider) -> str:
    return unseal(provider.sealed_key) or os.environ.get(provider.key_variable, "").strip()


def scrub(text: str, key: str) -> str:
    # Local servers are often given a token word such as "x", and hiding that would garble their messages.
    if len(key) < 4:
        return text
    text = text.replace(key, "***").replace(key.replace("/", r"\/"), "***")  # PHP writes JSON that way
    if text.endswith("…"):  # a long message may have been cut inside the key
        for length in range(len(key), 3, -1):
            if text.endswith(key[:length], 0, -1):
                return text[: -length - 1] + "***…"
    return text
