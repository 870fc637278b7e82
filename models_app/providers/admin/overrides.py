"""The fields in which an admin overrides a model's facts."""

import re
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils import timezone
from django.utils.html import format_html
from django.utils.text import format_lazy
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from models_app.models import Model
from models_app.providers import fact_labels
from models_app.providers.fact_labels import LABELS
from models_app.providers.facts import sourced
from models_app.web.admin_forms import ChangesOnlyForm
from models_app.wire.types import Json

NO_OVERRIDE = [("", _("No override"))]
NO_LEVELS = "-"
PRICES = {"input": _("input"), "output": _("output"), "cache_read": _("cache reads")}
ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]")
MAX_REPEATS = 3


def validate_rule(rule: str) -> None:
    """Accept only a tool-name pattern that is quick to match: one with no groups and few repeats."""
    try:
        re.compile(rule)
    except (re.error, OverflowError, RecursionError):
        message = gettext("This is not a regular expression. Check its brackets, or start from ^[A-Za-z0-9_-]{1,64}$.")
        raise ValidationError(message) from None
    operators = ESCAPE_OR_CLASS.sub("x", rule)
    if "(" in operators or len(re.findall(r"[*+?{]", operators)) > MAX_REPEATS:
        raise ValidationError(
            gettext("This rule could take very long to check. Write it without groups and with up to three repeats.")
        )


def _checkboxes_field(fact: str, choices: list[tuple[str, Any]]) -> forms.Field:
    widget = forms.CheckboxSelectMultiple
    return forms.MultipleChoiceField(label=LABELS[fact], choices=choices, required=False, widget=widget)


def _token_limit_field(fact: str) -> forms.Field:
    return forms.IntegerField(label=LABELS[fact], min_value=1, max_value=10**9, required=False)


def _price_field(name: str) -> forms.Field:
    label = format_lazy("{} ({}, US$)", LABELS["prices"], PRICES[name])
    return forms.FloatField(label=label, min_value=0, required=False)


class OverridesForm(ChangesOnlyForm):
    """Override a model's facts. An empty field overrides nothing, and the decision exam cannot be overridden."""

    tools = forms.TypedChoiceField(
        label=LABELS["tools"],
        choices=[*NO_OVERRIDE, ("True", _("Yes")), ("False", _("No"))],
        coerce=lambda choice: choice == "True",
        required=False,
    )
    tool_name_rule = forms.CharField(
        label=LABELS["tool_name_rule"], max_length=200, validators=[validate_rule], required=False
    )
    reasoning_passback = forms.ChoiceField(
        label=LABELS["reasoning_passback"], choices=[*NO_OVERRIDE, *fact_labels.PASSBACK.items()], required=False
    )
    effort_levels = _checkboxes_field(
        "effort_levels", [*fact_labels.EFFORTS.items(), (NO_LEVELS, _("It has no levels"))]
    )
    input_modalities = _checkboxes_field("input_modalities", list(fact_labels.MODALITIES.items()))
    context_limit = _token_limit_field("context_limit")
    output_limit = _token_limit_field("output_limit")
    price_input = _price_field("input")
    price_output = _price_field("output")
    price_cache_read = _price_field("cache_read")
    price_searches = forms.FloatField(label=_("Price per 1,000 searches (US$)"), min_value=0, required=False)
    supported_parameters = forms.CharField(label=LABELS["supported_parameters"], max_length=1000, required=False)
    expires = forms.DateField(
        label=LABELS["expires"], required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d")
    )

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        model: Model = self.instance
        values = {name: override["value"] for name, override in model.overrides.items()}
        self.initial.update(values | {f"price_{name}": price for name, price in values.get("prices", {}).items()})
        self.initial["supported_parameters"] = ", ".join(values.get("supported_parameters", []))
        if values.get("effort_levels") == []:
            self.initial["effort_levels"] = [NO_LEVELS]
        if model.pk:
            self._show_known_facts(model)

    def _show_known_facts(self, model: Model) -> None:
        """Show under each field the value that applies without an override, and its source."""
        for name, fact in sourced(model, without="override").items():
            field = self.fields.get("price_input" if name == "prices" else name)
            if field and name != "kind":
                # Django admin prints help as HTML, and these words may be a provider's.
                field.help_text = format_html(
                    "{}: {}", fact_labels.SOURCES[fact.source], fact_labels.format_fact(name, fact.value)
                )

    def clean_effort_levels(self) -> list[str]:
        levels: list[str] = self.cleaned_data["effort_levels"]
        if NO_LEVELS in levels and len(levels) > 1:
            raise ValidationError(gettext("Tick either some levels or “It has no levels”, not both."))
        return levels

    def overrides(self) -> Json:
        """Return the overrides in the form that `Model.overrides` stores. An unchanged one keeps its date."""
        given = {name: self.cleaned_data[name] for name in FIELDS if self.cleaned_data[name] not in (None, "", [])}
        if prices := {name: given.pop(f"price_{name}") for name in fact_labels.PRICES if f"price_{name}" in given}:
            given["prices"] = prices
        if given.get("effort_levels") == [NO_LEVELS]:
            given["effort_levels"] = []
        if "supported_parameters" in given:
            given["supported_parameters"] = re.findall(r"[\w.-]+", given["supported_parameters"].lower())
        if "expires" in given:
            given["expires"] = given["expires"].isoformat()
        old = self.instance.overrides
        now = timezone.now().isoformat(timespec="seconds")
        return {
            name: old[name] if name in old and old[name]["value"] == value else {"value": value, "date": now}
            for name, value in given.items()
        }


FIELDS = list(OverridesForm.declared_fields)
