"""The admin page for providers."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from models_app.capabilities.breaker import breaker
from models_app.core import background, encryption
from models_app.models import Provider
from models_app.providers import builtin_provider, discovery, keys, price_list
from models_app.providers.editing import describe_loss, save_provider
from models_app.providers.extra_headers import headers_of
from models_app.providers.targets import endpoint_of
from models_app.status.health import failing_models, forget_errors
from models_app.status.providers import state_of

from . import probe_actions
from .provider_form import PRESET_NAMES, ProviderForm


@admin.register(Provider)
class ProviderAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = ProviderForm
    change_form_template = "providers/admin_form.html"
    list_display = ["id", "preset_name", "state", "model_count"]
    actions = ["test_connection", probe_actions.probe]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Provider]:
        return Provider.objects.annotate(listed=Count("models", filter=Q(models__listed=True))).order_by("id")

    def get_fields(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return ["preset", "id", "name", "base_url", "dialect", "key", "headers", "declared", "enabled"]
        if obj.id == builtin_provider.ID:
            return ["id", "enabled", "model_count"]
        if obj.from_file:
            return ["id", "state", "preset_name", "address", "key_state", "header_names", "model_count"]
        headers = ["header_names", "headers", "forget_headers"] if headers_of(obj) != {} else ["headers"]
        secrets = ["key_state", "key", "forget_key", *headers]
        editable = ["preset", "name", "base_url", "dialect", *secrets, "declared", "enabled"]
        if obj.models.exclude(probed={}).exists():
            editable.insert(editable.index("key_state"), "discard_probes")
        return ["id", "state", "model_count", *editable]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["id", "state", "model_count", "key_state", "header_names", "preset_name", "address"] if obj else []

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        if obj and obj.id == builtin_provider.ID:
            kwargs["form"] = forms.ModelForm
        return super().get_form(request, obj, change, **kwargs)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_superuser and not (obj and obj.from_file)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        is_fixed = obj and (obj.id == builtin_provider.ID or (obj.from_file and not obj.left_the_file))
        return request.user.is_superuser and not is_fixed

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """List only the providers on the confirmation page. Their models, often hundreds, always go with them."""
        protected = [str(provider) for provider in objs if not self.has_delete_permission(request, provider)]
        return [describe_loss(str(provider), provider.models.all()) for provider in objs], {}, set(), protected

    def save_model(self, request: HttpRequest, obj: Provider, form: Any, change: bool) -> None:
        """Save the provider, forget its failures if its server or key is new, and refresh its model list."""
        if obj.id == builtin_provider.ID:
            obj.save()
            return
        if save_provider(obj, form.cleaned_data["declared"]):
            forget_errors(obj.id)
            transaction.on_commit(lambda: breaker.reset_provider(obj.id))
        if "_test" not in request.GET:
            transaction.on_commit(lambda: background.spawn(discovery.refresh([obj])))

    def changeform_view(self, request: HttpRequest, object_id: str | None = None, *args: Any, **kwargs: Any) -> Any:
        """Save the form, and then test the connection if the admin asked for that."""
        response = super().changeform_view(request, object_id, *args, **kwargs)
        # The test runs outside the form's transaction, so that a provider that hangs does not hold the database.
        if "_test" in request.GET and request.method == "POST" and response.status_code == 302:
            return self.test_one(request, object_id or request.POST["id"].strip())
        return response

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(require_POST(self.test_one))
        return [path("<provider_id>/test/", view, name="test-provider"), *super().get_urls()]

    def test_one(self, request: HttpRequest, provider_id: str) -> HttpResponse:
        """Test one provider's connection, and go back to its page."""
        self.test_connection(request, [get_object_or_404(Provider, id=provider_id)])
        return redirect("admin:models_app_provider_change", provider_id)

    @admin.action(description=_("Test connection and refresh models"))
    def test_connection(self, request: HttpRequest, queryset: Iterable[Provider]) -> None:
        providers = [provider for provider in queryset if provider.id != builtin_provider.ID]
        for check in background.wait(discovery.check_connections(providers)):
            if not isinstance(check.outcome, int):
                level = messages.ERROR
            elif check.key_unchecked or not check.outcome:
                level = messages.WARNING
            else:
                level = messages.SUCCESS
            self.message_user(request, discovery.report(*check), level)
        background.spawn(price_list.update())

    @admin.display(description=_("Preset"))
    def preset_name(self, provider: Provider) -> str:
        return str(PRESET_NAMES.get(provider.preset, provider.preset))

    @admin.display(description=_("base URL"))
    def address(self, provider: Provider) -> str:
        return provider.base_url or endpoint_of(provider).base_url

    @admin.display(description=_("State"))
    def state(self, provider: Provider) -> str:
        state = state_of(provider, failing_models())
        return format_html('<span class="state {}">{}</span><small class="state-detail">{}</small>', *state)

    @admin.display(description=_("Present key"))
    def key_state(self, provider: Provider) -> str:
        if encryption.unseal(provider.sealed_key):
            return gettext("Stored, encrypted")
        if keys.key_of(provider):
            return gettext("From the environment variable %(variable)s") % {"variable": provider.key_variable}
        return gettext("None. capsite also looks in the variable %(variable)s.") % {"variable": provider.key_variable}

    @admin.display(description=_("Present headers"))
    def header_names(self, provider: Provider) -> str:
        return ", ".join(headers_of(provider) or ()) or "—"

    @admin.display(description=_("models"))
    def model_count(self, provider: Any) -> str:
        url = reverse("admin:models_app_model_changelist", query={"provider__id__exact": provider.id})
        return format_html('<a href="{}">{}</a>', url, provider.listed)
