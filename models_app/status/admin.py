"""The admin page for alert channels, and the admin's home page."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import admin, messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import translation
from django.utils.html import format_html
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from models_app.core import background, encryption
from models_app.models import AlertChannel
from models_app.web.admin_forms import ChangesOnlyForm
from models_app.web.secret_fields import SecretInput

from . import alerts

admin.site.index_template = "status/admin_home.html"


class AlertChannelForm(ChangesOnlyForm):
    url = forms.CharField(
        label=_("Apprise URL"),
        required=False,
        max_length=2000,
        widget=SecretInput({"autocomplete": "new-password", "class": "vTextField"}),
        help_text=_(
            "Such as wecombot://KEY, dingtalk://TOKEN, feishu://TOKEN, a Slack webhook's address, "
            "mailtos://USER:PASSWORD@example.com or jsons://example.com/hook. Stored encrypted and never shown again."
        ),
    )
    language = forms.ChoiceField(
        label=_("Language of alerts"), choices=settings.LANGUAGES, initial=translation.get_language
    )

    def clean_url(self) -> str:
        """Check that Apprise understands the URL, and seal it. An empty field keeps the stored one."""
        url: str = self.cleaned_data["url"]
        if not url and encryption.unseal(self.instance.sealed_url):
            return url
        if len(alerts.notifier_for(url)) != 1:
            raise forms.ValidationError(_("Write one Apprise URL, in a form like those of the examples."))
        self.instance.sealed_url = encryption.seal(url)
        self.instance.tried_at = None
        self.instance.failed = False
        return url


@admin.register(AlertChannel)
class AlertChannelAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    form = AlertChannelForm
    fields = ["name", "url", "language"]
    change_form_template = "status/alert_channel_form.html"
    list_display = ["name", "state"]
    actions = ["send_test"]

    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        """Save the form, and then send a test if the admin asked for one."""
        response = super().changeform_view(request, *args, **kwargs)
        # The test runs outside the form's transaction, so that a channel that hangs does not hold the database.
        if "_test" in request.POST and response.status_code == 302:
            self.send_test(request, AlertChannel.objects.filter(name=request.POST.get("name", "").strip()))
            return redirect("admin:models_app_alertchannel_changelist")
        return response

    @admin.action(description=_("Send a test"))
    def send_test(self, request: HttpRequest, queryset: Iterable[AlertChannel]) -> None:
        for channel in queryset:
            with translation.override(channel.language):
                text = gettext("This is a test. Alerts from capsite will arrive here.")
            if background.wait(alerts.send(channel, text)):
                messages.success(request, gettext("“%(name)s” accepted the test.") % {"name": channel})
            else:
                problem = gettext(
                    "The test did not reach “%(name)s”. Check its URL, and that this server can reach it."
                )
                messages.error(request, problem % {"name": channel})

    @admin.display(description=_("State"))
    def state(self, channel: AlertChannel) -> str:
        if channel.tried_at is None:
            level, label = "warning", gettext("Not tested yet")
        elif channel.failed:
            level, label = "danger", gettext("Failing")
        else:
            level, label = "ok", gettext("Ready")
        return format_html('<span class="state {}">{}</span>', level, label)
