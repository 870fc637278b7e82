from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from models_app.models import Invitation
from models_app.views.base import absolute


@admin.register(Invitation)
class InvitationAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    list_display = ["label", "expires_at"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: Any, obj: Invitation, form: Any, change: bool) -> None:
        request.invitation_link = absolute(request, reverse("join", args=[obj.issue()]))

    def response_add(self, request: Any, obj: Invitation, post_url_continue: str | None = None) -> HttpResponse:
        context = {"title": _("Invitation for %(label)s") % {"label": obj}, "link": request.invitation_link}
        return render(request, "admin/invitation.html", self.admin_site.each_context(request) | context)
