"""Validate and save a provider, whether it comes from a form or from capsite.yaml."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from models_app.models import Model, Provider

from .presets import catalog, normalize_base_url, preset_of


def clean_base_url(text: str, preset_id: str) -> str:
    """Return the normalized base URL, or raise a validation error. An empty one means the preset's own."""
    preset = preset_of(preset_id)
    if not text.strip():
        if not preset.base_url:
            raise ValidationError(_("Give the server's base URL, such as http://127.0.0.1:8080/v1."))
        return ""
    try:
        return normalize_base_url(text, preset)
    except ValueError:
        raise ValidationError(
            _("Write the base URL like http://127.0.0.1:8080/v1, with no password and nothing after a “?”.")
        ) from None


def validate_model_id(model_id: str) -> None:
    if not model_id or len(model_id) > 300 or not model_id.isprintable():
        raise ValidationError(_("A model ID is one line of up to 300 characters."))


@transaction.atomic
def save_provider(provider: Provider, declared: dict[str, str | None]) -> bool:
    """Save a provider, and return whether its server or key is new, so that earlier failures say nothing of it.

    `declared` maps the models named by hand to their kind; None keeps the kind that is stored.
    """
    before = Provider.objects.filter(pk=provider.pk).first()
    server_changed = before is not None and server_of(before) != server_of(provider)
    renewed = before is None or server_changed or _secrets(before) != _secrets(provider)
    if renewed:
        provider.list_error = None
    if server_changed:
        # What was learnt of one server says nothing of another.
        provider.listed_at = None
        provider.models.update(price_list_entry={}, price_list_date=None, live={}, probed={}, listed=F("declared"))
        provider.models.filter(model_id__in=catalog(provider.preset)).update(listed=True)
    provider.save()
    if not provider.listed_at:
        shipped = [Model(provider=provider, model_id=model_id) for model_id in catalog(provider.preset)]
        Model.objects.bulk_create(shipped, ignore_conflicts=True)
    if provider.models.filter(declared=True).exclude(model_id__in=declared).update(declared=False, listed=False):
        provider.listed_at = None  # The next list will say whether these models are still served.
        provider.save()
    for model_id, kind in declared.items():
        values: dict[str, object] = {"declared": True, "listed": True}
        if kind is not None:
            values["kind"] = kind
        provider.models.update_or_create(model_id=model_id, defaults=values)
    return renewed


def changes_server(provider: Provider, values: dict[str, Any]) -> bool:
    """Return whether a form's values point the provider at another server."""
    return server_of(provider) != (values["preset"], values["base_url"], values.get("dialect", ""))


def describe_loss(name: str, models: QuerySet[Model]) -> str:
    """Return the name of what is about to be deleted, with the probes and overrides of its models, if there are any."""
    counts = {"probed": models.exclude(probed={}).count(), "overridden": models.exclude(overrides={}).count()}
    if not any(counts.values()):
        return name
    message = _("%(name)s, with its probe results (models: %(probed)d) and overrides (models: %(overridden)d)")
    return message % {"name": name, **counts}


def server_of(provider: Provider) -> tuple[str, str, str]:
    """Return the fields that identify the server behind a provider."""
    return provider.preset, provider.base_url, provider.dialect


def _secrets(provider: Provider) -> tuple[str, str]:
    return provider.sealed_key, provider.sealed_headers
