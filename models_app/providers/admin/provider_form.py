"""The admin's form for a provider."""

from typing import Any
from urllib.parse import urlsplit

from django import forms
from django.core.exceptions import ValidationError
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from models_app.core import encryption
from models_app.models import Provider
from models_app.providers import builtin_provider, keys
from models_app.providers.editing import changes_server, clean_base_url, validate_model_id
from models_app.providers.extra_headers import headers_of, parse_headers
from models_app.providers.presets import PRESETS, preset_of
from models_app.providers.targets import endpoint_of
from models_app.web.admin_forms import ChangesOnlyForm
from models_app.web.secret_fields import SecretInput, SecretTextarea

DIALECT_NAMES = {
    "chat": "OpenAI Chat Completions",
    "responses": "OpenAI Responses",
    "messages": "Anthropic Messages",
    "gemini": "Google Gemini",
}
PRESET_NAMES = {preset.id: preset.name for preset in PRESETS.values()} | {
    "custom": _("Custom server"),
    builtin_provider.ID: _("Built-in"),
}


class ProviderForm(ChangesOnlyForm):
    """Edit a provider. Its key and headers can be replaced or removed, but are never shown."""

    address_fields = ("preset", "base_url", "dialect")

    preset = forms.ChoiceField(
        label=_("Preset"),
        choices={"": "—"} | {name: label for name, label in PRESET_NAMES.items() if name != builtin_provider.ID},
    )
    dialect = forms.ChoiceField(
        label=_("API format"),
        required=False,
        choices={"": _("The preset's own")} | DIALECT_NAMES,
        help_text=_("A custom server's own format is Chat Completions."),
    )
    key = forms.CharField(
        label=_("API key"),
        required=False,
        validators=[keys.validate_key],
        widget=SecretInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_("Stored encrypted and never shown again. Leave empty to keep the present one."),
    )
    forget_key = forms.BooleanField(label=_("Remove the stored key"), required=False)
    discard_probes = forms.BooleanField(
        label=_("Discard the probe results"),
        required=False,
        help_text=_("Needed only to change the preset, base URL or API format. Overrides are kept."),
    )
    headers = forms.CharField(
        label=_("Extra headers"),
        required=False,
        widget=SecretTextarea({"rows": 2, "class": "vLargeTextField", "autocomplete": "off", "spellcheck": "false"}),
        help_text=_("One “Name: value” per line, sent with every request. Stored encrypted and never shown again."),
    )
    forget_headers = forms.BooleanField(label=_("Remove the stored headers"), required=False)
    declared = forms.CharField(
        label=_("Extra models"),
        required=False,
        widget=forms.Textarea({"rows": 3, "class": "vLargeTextField"}),
        help_text=_("One model ID per line, for models that the provider does not list."),
    )

    class Meta:
        model = Provider
        fields = ["id", "name", "preset", "base_url", "dialect", "enabled"]
        help_texts = {"base_url": _("Leave empty for the preset's own address.")}

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.instance.pk:
            declared = self.instance.models.filter(declared=True).order_by("pk").values_list("model_id", flat=True)
            self.initial["declared"] = "\n".join(declared)

    def clean_headers(self) -> str:
        """Check the headers, and return them as they were typed."""
        text: str = self.cleaned_data["headers"]
        parse_headers(text)
        return text

    def clean_declared(self) -> dict[str, None]:
        """Return the extra models in the form that `save_provider` takes."""
        lines = self.cleaned_data["declared"].splitlines()
        model_ids = dict.fromkeys(line.strip() for line in lines if line.strip())
        for model_id in model_ids:
            validate_model_id(model_id)
        return model_ids

    def clean(self) -> None:
        """Normalize the base URL, store the secrets, and keep old ones from being sent to another host."""
        super().clean()
        values = self.cleaned_data
        provider = self.instance
        if not {"preset", "base_url", "key", "headers"} <= values.keys():
            return
        try:
            # A stored URL is not normalized again, because that would add /v1 to a bare origin.
            if not values["base_url"] or "base_url" in self.changed_data:
                values["base_url"] = clean_base_url(values["base_url"], values["preset"])
        except ValidationError as error:
            raise ValidationError({"base_url": error}) from None
        unconfirmed = provider.pk and changes_server(provider, values) and not values["discard_probes"]
        if unconfirmed and provider.models.exclude(probed={}).exists():
            message = gettext("This change discards the probe results of this provider's models. Tick this to go on.")
            self.add_error("discard_probes", message)
        if values["key"] or values["forget_key"]:
            provider.sealed_key = encryption.seal(values["key"])
        if values["headers"] or values["forget_headers"]:
            provider.sealed_headers = encryption.seal(values["headers"])
        new_url = values["base_url"] or preset_of(values["preset"]).base_url
        if provider.pk and urlsplit(endpoint_of(provider).base_url)[:2] != urlsplit(new_url)[:2]:
            if keys.key_of(provider) and not values["key"]:
                self.add_error("key", gettext("The host has changed. Enter the key for the new host."))
            if headers_of(provider) and not values["headers"]:
                self.add_error("headers", gettext("The host has changed. Enter its headers, or remove them."))
