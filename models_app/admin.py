"""Wire each feature's admin pages into Django admin, which is for superusers only."""

from django.contrib import admin
from django.utils.translation import gettext_lazy as _

# Importing a module registers its pages.
from models_app.access import admin as groups  # noqa: F401
from models_app.accounts.admin import invitations, users  # noqa: F401
from models_app.approvals import admin as deny_rules  # noqa: F401
from models_app.projects import admin as projects  # noqa: F401
from models_app.providers.admin import models, providers  # noqa: F401
from models_app.site_settings import admin as site_settings  # noqa: F401
from models_app.status import admin as alert_channels  # noqa: F401
from models_app.tools.admin import servers  # noqa: F401

admin.site.site_header = admin.site.site_title = _("capsite admin")
