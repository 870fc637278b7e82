"""Django admin, for superusers only."""

from django.contrib import admin
from django.contrib.auth.models import Group
from django.utils.translation import gettext_lazy as _

from . import deny_list, invitations, models, providers, tool_servers, users  # noqa: F401

admin.site.site_header = admin.site.site_title = _("capsite admin")
admin.site.unregister(Group)
