"""The admin page for the site's settings."""

import zoneinfo
from functools import cache
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from models_app.access.forms import list_field, warn_of_unknown_models
from models_app.capabilities.jobs import JOBS
from models_app.core import patterns
from models_app.models import SiteSettings
from models_app.providers.available import available_models, chat_models, narrow
from models_app.web.admin_forms import ChangesOnlyForm

SLOTS = ["utility", "embedding", "rerank", "search"]
DEFAULT_FIELDS = ["default_chat", *(f"default_{slot}" for slot in SLOTS)]


@cache
def _time_zones() -> list[tuple[str, str]]:
    """Return the choices of time zone. Listing them opens a file for each."""
    return [(name, name) for name in sorted(zoneinfo.available_timezones() - {"localtime", "Factory"})]


class SiteSettingsForm(ChangesOnlyForm):
    allowed_models = list_field(
        _("Models"),
        _(
            "For people whose groups have no list of their own. One on each line, such as ollama/*. "
            "A line that starts with ! is an exception, so !openai/o1* allows all the others. Empty allows all."
        ),
        of_models=True,
    )
    hidden_models = list_field(
        _("Hidden models"), _("Nobody can see or use these, even if a provider lists them again."), of_models=True
    )
    time_zone = forms.ChoiceField(
        label=_("Time zone"),
        choices=_time_zones,
        help_text=_("Days of usage and months of budgets begin in this time zone."),
    )
    currency = forms.RegexField(
        r"\A[A-Za-z]{3}\Z",
        strip=True,
        label=_("Display currency"),
        help_text=_("A code of three letters, such as USD or CNY."),
        error_messages={"invalid": _("A code of three letters, such as USD or CNY.")},
    )
    exchange_rate = forms.FloatField(
        label=_("Exchange rate"),
        min_value=0.000001,
        max_value=10_000_000,
        help_text=_("How much of that currency one US dollar buys, such as 7.1."),
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["instructions"].help_text = _("Sent in every chat, before each person's own instructions.")
        providers = available_models()
        groups = [chat_models(), *(narrow(providers, JOBS[slot].accepts) for slot in SLOTS)]
        for name, fitting in zip(DEFAULT_FIELDS, groups, strict=True):
            refs = [available.model.ref for group in fitting for available in group.models]
            # A default whose model has gone stays among the choices, so that saving the form does not clear it.
            choices = [(ref, ref or "—") for ref in dict.fromkeys(["", getattr(self.instance, name), *refs])]
            label = self.fields[name].label
            self.fields[name] = forms.ChoiceField(
                label=label, choices=choices, required=False, show_hidden_initial=True
            )

    def clean_currency(self) -> str:
        return str(self.cleaned_data["currency"].upper())

    def clean(self) -> None:
        """Check that the settings fit together."""
        super().clean()
        values = self.cleaned_data
        for name in DEFAULT_FIELDS:
            if values.get(name) and patterns.matches(values.get("hidden_models", ""), values[name]):
                self.add_error(name, _("This model is hidden. Choose another."))
        if values.get("currency") == "USD" and values.get("exchange_rate", 1) != 1:
            self.add_error("exchange_rate", _("The rate for USD is 1. Correct the rate or the currency."))


@admin.register(SiteSettings)
class SiteSettingsAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = SiteSettingsForm
    fieldsets = [
        (
            _("Default models"),
            {"fields": [*DEFAULT_FIELDS], "description": _("For people who have not chosen their own.")},
        ),
        (_("Instructions"), {"fields": ["instructions"]}),
        (_("Access and budget"), {"fields": ["allowed_models", "hidden_models", "monthly_budget"]}),
        (_("Days and money"), {"fields": ["time_zone", "currency", "exchange_rate"]}),
    ]

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Open the only row."""
        SiteSettings.objects.get_or_create(pk=SiteSettings.ID)
        return redirect("admin:models_app_sitesettings_change", SiteSettings.ID)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: SiteSettings, form: Any, change: bool) -> None:
        obj.save()
        for name in {"allowed_models", "hidden_models"} & set(form.changed_data):
            warn_of_unknown_models(request, getattr(obj, name))
        if "currency" in form.changed_data and obj.currency != "USD" and obj.exchange_rate == 1:
            message = _("Amounts now show as if 1 %(currency)s were 1 US dollar. Check the exchange rate.")
            messages.warning(request, message % {"currency": obj.currency})

    def response_change(self, request: HttpRequest, obj: SiteSettings) -> HttpResponse:
        """Stay on the form, since there is no list to go back to."""
        messages.success(request, _("Site settings saved."))
        return redirect(request.path)
