"""Providers and the models that they serve."""

import re

from django.core.exceptions import ValidationError
from django.db import models
from django.utils.translation import gettext_lazy as _

KINDS = {
    "chat": _("Chat"),
    "decision": _("Decision"),
    "embedding": _("Embedding"),
    "rerank": _("Rerank"),
    "search": _("Web search"),
}


def validate_provider_id(value: str) -> None:
    if len(value) > 40 or not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", value):
        raise ValidationError(
            _(
                "An ID starts with a letter and has up to 40 lower-case letters and digits, "
                "with single hyphens between them, such as my-lab."
            )
        )


class Provider(models.Model):
    """A service or server that capsite calls models at."""

    id = models.CharField(
        _("ID"),
        primary_key=True,
        max_length=40,
        validators=[validate_provider_id],
        help_text=_("A short name such as my-lab. It cannot be changed later."),
    )
    name = models.CharField(_("display name"), max_length=80, blank=True)
    preset = models.CharField(_("preset"), max_length=40)
    base_url = models.CharField(_("base URL"), max_length=500, blank=True)
    dialect = models.CharField(_("API format"), max_length=20, blank=True)
    sealed_key = models.TextField(blank=True, editable=False)
    sealed_headers = models.TextField(blank=True, editable=False)  # These are "Name: value" lines, encrypted.
    # This is a digest of the address and key that were last seen to work. See providers/keys.py.
    checked_key = models.CharField(max_length=64, blank=True, default="", editable=False)
    enabled = models.BooleanField(_("enabled"), default=True)
    from_file = models.BooleanField(default=False, editable=False)
    listed_at = models.DateTimeField(null=True, editable=False)
    list_error = models.JSONField(null=True, editable=False)

    class Meta:
        ordering = ["id"]
        verbose_name = _("provider")
        verbose_name_plural = _("providers")

    def __str__(self) -> str:
        return self.name or self.id

    @property
    def left_the_file(self) -> bool:
        """Return whether capsite.yaml declared this provider once, and no longer does."""
        return self.from_file and not self.enabled

    @property
    def key_variable(self) -> str:
        """Return the name of the environment variable that may hold this provider's key."""
        return self.id.upper().replace("-", "_") + "_API_KEY"

    @property
    def headers_variable(self) -> str:
        """Return the name of the environment variable that may hold this provider's extra headers."""
        return self.key_variable.removesuffix("_API_KEY") + "_EXTRA_HEADERS"


class Model(models.Model):
    """One model at one provider. providers/facts.py merges what is known of it."""

    provider = models.ForeignKey(Provider, models.CASCADE, related_name="models", verbose_name=_("provider"))
    model_id = models.CharField(_("model ID"), max_length=300)
    name = models.CharField(_("display name"), max_length=300, blank=True)
    kind = models.CharField(
        _("kind"), max_length=20, blank=True, choices=KINDS, help_text=_("Leave empty to follow the provider's list.")
    )
    source = models.CharField(
        _("GGUF source"),
        max_length=500,
        blank=True,
        help_text=_("For a built-in model: owner/repo or owner/repo/file.gguf on Hugging Face, or a file's full path."),
    )
    # The model was added by hand, so no list can take it away.
    declared = models.BooleanField(default=False, editable=False)
    listed = models.BooleanField(_("listed"), default=True, editable=False)
    # This is what the genai-prices package says of the model on `price_list_date`. See providers/price_list.py.
    price_list_entry = models.JSONField(default=dict, editable=False)
    price_list_date = models.DateField(null=True, editable=False)
    live = models.JSONField(default=dict, editable=False)  # This is {fact: value}, as of the provider's `listed_at`.
    probed = models.JSONField(default=dict, editable=False)  # This is {fact: {value, date, evidence}}.
    # This is {server: probed}, for the servers that capsite.yaml named before. See providers/config.py.
    earlier_probes = models.JSONField(default=dict, db_default={}, editable=False)
    overrides = models.JSONField(default=dict, editable=False)  # This is {fact: {value, date}}.
    also_served_as = models.TextField(
        _("accepted names"),
        blank=True,
        default="",
        help_text=_(
            "Other models that may answer for this one with no warning, as for a router or a deployment name. "
            "Write one on each line, or * for any."
        ),
    )

    class Meta:
        constraints = [models.UniqueConstraint(fields=["provider", "model_id"], name="one_model_per_id")]
        verbose_name = _("model")
        verbose_name_plural = _("models")

    def __str__(self) -> str:
        return self.name or self.model_id

    @property
    def ref(self) -> str:
        """Return the model's full name, "provider/model"."""
        return f"{self.provider_id}/{self.model_id}"
