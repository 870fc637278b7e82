"""Notice that a save would overwrite what was saved elsewhere after its author last read it.

A form or an API call carries a checksum of what was read, as `version`. After a conflict, "Replace it with mine" in
`web/edit_conflict.html` posts the checksum of the text that it shows, as `over`.
"""

import zlib

from django.http import QueryDict
from django.utils.translation import gettext as _

from models_app.core.refusal import Refusal


class EditConflict(Refusal):
    """A save that was refused, with the text that is saved now and its version."""

    def __init__(self, text: str, version: str) -> None:
        super().__init__("conflict", _("This was changed elsewhere in the meantime. Read it again first."), 409)
        self.text = text
        self.version = version


def version_of(text: str) -> str:
    """Return the checksum that stands for a saved text."""
    return f"{zlib.crc32(text.encode()):08x}"


def posted_version(form: QueryDict) -> str | None:
    """Return the version that the form's user has seen last."""
    return form.get("over") or form.get("version")


def is_conflict(seen: str | None, saved: str, submitted: str) -> bool:
    """Return whether a save would replace a version other than `seen`. Lock the row from this check to the save."""
    return seen not in (None, saved) and submitted != saved
