"""The admin's form for an MCP server."""

import json
import re
import shlex
import uuid
from contextlib import suppress
from urllib.parse import urlsplit

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from models_app.core import encryption
from models_app.models import ToolServer
from models_app.tools.toolboxes import NOTES
from models_app.web.admin_forms import ChangesOnlyForm
from models_app.web.secret_fields import SecretTextarea

SECRET_LINE = re.compile(r"""(?:export\s+)?(?P<name>[A-Za-z_][\w-]*)\s*[:=]\s*(["']?)(?P<value>.+)\2""", re.ASCII)


class ToolServerForm(ChangesOnlyForm):
    """Edit a tool server. Its secrets can be replaced or removed, but are never shown."""

    address_fields = ("command", "url")

    secrets = forms.CharField(
        label=_("Secrets"),
        required=False,
        max_length=20_000,
        widget=SecretTextarea({"rows": 3, "class": "vLargeTextField", "autocomplete": "off", "spellcheck": "false"}),
        help_text=_(
            "One per line: NAME=value for a command's environment, or Header: value for a URL. "
            "Stored encrypted and never shown again. Leave empty to keep the present ones."
        ),
    )
    forget_secrets = forms.BooleanField(label=_("Remove the stored secrets"), required=False)

    class Meta:
        model = ToolServer
        fields = ["name", "description", "command", "url", "oauth", "for_everyone", "users", "trusted", "enabled"]
        widgets = {"users": forms.CheckboxSelectMultiple} | {
            name: forms.TextInput({"class": "vLargeTextField"}) for name in ("description", "command", "url")
        }
        help_texts = {
            "name": _("The model sees it in front of each tool's name. It cannot be changed later."),
            "command": _(
                "For a stdio server. It runs on this machine with capsite's own rights. Variables are not expanded."
            ),
            "url": _("For a Streamable HTTP server. Fill in either the command or the URL."),
            "oauth": _("For a URL that asks people to sign in. Each person presses Connect under Tools in a chat."),
            "for_everyone": _(
                "Admins and the people ticked below always may. A group's own list of tool servers comes before this."
            ),
            "trusted": _("Where approvals are delegated, a tool that says it only reads may then run without asking."),
        }

    def clean_name(self) -> str:
        if self.cleaned_data["name"] == NOTES:
            raise ValidationError(gettext("This name belongs to the built-in notes. Choose another."))
        return str(self.cleaned_data["name"])

    def clean_command(self) -> str:
        try:
            shlex.split(self.cleaned_data["command"])
        except ValueError:
            raise ValidationError(gettext("A quotation mark is not closed, or a backslash ends the line.")) from None
        return str(self.cleaned_data["command"])

    def clean_url(self) -> str:
        url: str = self.cleaned_data["url"]
        with suppress(ValueError):
            parts = urlsplit(url)
            if not url or (
                parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and "@" not in parts.netloc
            ):
                return url
        raise ValidationError(gettext("Enter a URL such as https://example.com/mcp. Put passwords under Secrets."))

    def clean_secrets(self) -> dict[str, str]:
        """Parse the secrets, one to a line. Blank lines and comments are skipped."""
        secrets: dict[str, str] = {}
        for number, line in enumerate(self.cleaned_data["secrets"].removeprefix("\ufeff").splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            match = SECRET_LINE.fullmatch(line.strip())
            is_new = match and match["name"].lower() not in map(str.lower, secrets)
            if not match or not is_new or not self.is_valid_secret(match["name"], match["value"]):
                message = gettext("Line %(number)d is not a new NAME=value or Header: value. Enter the secrets again.")
                raise ValidationError(message % {"number": number})
            secrets[match["name"]] = match["value"]
        return secrets

    def is_valid_secret(self, name: str, value: str) -> bool:
        """Return whether the secret can be sent as a header to a URL, or as a variable to a command."""
        if self.cleaned_data.get("url"):
            return value.isascii() and value.isprintable()
        return name.isidentifier()

    def clean(self) -> None:
        """Store the secrets, and keep old ones from being sent to another host or command."""
        super().clean()
        values = self.cleaned_data
        server = self.instance
        if not {"command", "url", "secrets"} <= values.keys():
            return
        if bool(values["command"]) == bool(values["url"]):
            raise ValidationError(gettext("Fill in either the command or the URL."))
        if values["oauth"] and values["command"]:
            self.add_error("oauth", gettext("Only a server with a URL can ask people to sign in."))
        host_changed = values["command"] != server.command or urlsplit(values["url"])[:2] != urlsplit(server.url)[:2]
        if values["secrets"] or values["forget_secrets"]:
            server.sealed_secrets = encryption.seal(json.dumps(values["secrets"])) if values["secrets"] else ""
        elif host_changed and server.sealed_secrets:
            self.add_error("secrets", gettext("The host or command has changed. Enter its secrets, or remove them."))
        if (values["command"], values["url"]) != (server.command, server.url):
            server.identity = uuid.uuid4()
