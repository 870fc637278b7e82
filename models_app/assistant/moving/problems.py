"""Why an import is refused."""

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

REASONS = {
    "empty": _("It holds no chats. Choose another file."),
    "encoding": _("It is not UTF-8 text. Save it as UTF-8 and import it again."),
    "not-json": _("It is not valid JSON, or it is cut short (line %(detail)s). Download the export again."),
    "unknown-format": _("It is not an export of ChatGPT, Open WebUI or capsite. Choose another file."),
    "newer": _("It was written by a newer capsite. Update this one first."),
    "invalid": _("A value is missing or not valid (%(detail)s). Download the export again."),
    "cycle": _("Its messages answer one another in a circle. Remove this chat from the file."),
    "too-deep": _("It is nested deeper than any real export. Download the export again."),
    "item-too-large": _("One chat can have up to 50,000 messages and 64 MB. Remove this chat from the file."),
    "too-large": _("An import holds up to 1 GB of JSON, 100,000 items and 1,000,000 messages. Import it in parts."),
    "bad-zip": _("It is damaged, or packed in an unusual way. Zip it again."),
    "locked": _("It is protected by a password. Remove the password and import it again."),
    "bomb": _("It unpacks to far more than a real export. Unzip it and choose the conversations files."),
    "no-json": _("This zip holds no conversations.json. Unzip it and choose the JSON files with your chats."),
    "storage-full": _("Your files would come to more than 2 GB. Delete chats whose files you no longer need."),
    "attachment": _("The attachment “%(detail)s” is missing, too large or of a type that capsite does not take."),
}


class Unreadable(Exception):
    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code)
        self.code = code
        self.detail = detail


def in_words(problem: dict[str, str]) -> str:
    where = gettext("%(file)s, item %(item)s:") if problem["item"] else gettext("%(file)s:")
    return " ".join([where % problem, REASONS[problem["code"]] % problem, gettext("Nothing was imported.")])
