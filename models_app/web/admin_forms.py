"""The base of the admin's forms, with which a tab that has long been open undoes nothing that was saved since."""

from typing import Any

from django import forms
from django.http import QueryDict

from .secret_fields import SecretWidget


class HiddenList(forms.HiddenInput):
    """Holds a list of choices in one input, which is posted even if the list is empty."""

    def format_value(self, value: Any) -> str:
        return " ".join(map(str, value or []))

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        return str(data.get(name, "")).split()


class ChangesOnlyForm(forms.ModelForm):  # type: ignore[type-arg]
    """Saves only what its user changed on the page. Every other field keeps the value that is stored now."""

    # These say where the form's secrets are sent. A new secret is meant for the address on the page, so both are saved.
    address_fields: tuple[str, ...] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for name, field in self.fields.items():
            if self.instance._state.adding or field.disabled or isinstance(field.widget, SecretWidget):
                continue
            # With this, the page posts what it first showed, and `changed_data` compares with that.
            field.show_hidden_initial = not self.is_bound or self.add_initial_prefix(name) in self.data
            if isinstance(field, forms.MultipleChoiceField | forms.ModelMultipleChoiceField):
                field.hidden_widget = HiddenList

    def full_clean(self) -> None:
        compared = [field for field in self if self.is_bound and field.field.show_hidden_initial]
        has_new_secret = any(field.data for field in self if isinstance(field.field.widget, SecretWidget))
        untouched = [
            field.field
            for field in compared
            if field.name not in self.changed_data and not (has_new_secret and field.name in self.address_fields)
        ]
        for bound_field in compared:
            if bound_field.field.hidden_widget is HiddenList:
                self._merge_choices(bound_field)
        for field in untouched:
            field.disabled = True  # Django then takes the stored value in place of the posted one.
        super().full_clean()
        for field in untouched:
            field.disabled = False

    def _merge_choices(self, field: forms.BoundField) -> None:
        """Apply the boxes that were ticked and unticked to the choices that are stored now."""
        shown = set(self.data[field.html_initial_name].split())
        posted = set(field.data)
        stored = [str(value) for value in field.field.prepare_value(field.initial) or []]
        kept = [value for value in stored if value in posted or value not in shown]
        added = [value for value in field.data if value not in shown]
        data = QueryDict(mutable=True)
        data.update(self.data)
        data.setlist(field.html_name, list(dict.fromkeys(kept + added)))
        self.data = data
