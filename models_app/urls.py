"""Wire each feature's pages and API calls into the site. Each module names its own URLs."""

from django.urls import include, path

from models_app.web.api_setup import api

# Django tries URLs one by one, so those that every answer needs come first in each list.
VIEWS = [
    "gateway.views",
    "conversations.views.chat",
    "conversations.views.composer",
    "turns.views.stream",
    "accounts.views.account",
    "accounts.views.preferences",
    "accounts.views.sign_in",
    "accounts.views.single_sign_on",
    "accounts.views.tokens",
    "approvals.views.cards",
    "approvals.views.connect",
    "approvals.views.inbox",
    "approvals.views.project_rules",
    "capabilities.views",
    "conversations.views.archive",
    "conversations.views.attachments",
    "conversations.views.picker",
    "conversations.views.search",
    "gateway.client_settings_page",
    "gateway.page",
    "import_export.views",
    "notes.views.editor",
    "notes.views.listing",
    "probes.views.matrix",
    "probes.views.runs",
    "projects.views",
    "providers.views",
    "status.views",
    "tools.views",
    "turns.views.actions",
    "turns.views.messages",
    "usage.views",
    "web.views.api_docs",
    "web.views.health",
    "web.views.manifest",
]
ROUTERS = [
    "turns.api.prompts",
    "conversations.api.composer",
    "import_export.api",  # before notes, or /notes/export would be read as /notes/{id}
    "access.api",
    "approvals.api.agent_runs",
    "approvals.api.cards",
    "approvals.api.hooks",
    "approvals.api.project_rules",
    "capabilities.api",
    "conversations.api.attachments",
    "conversations.api.conversations",
    "conversations.api.picker",
    "conversations.api.search",
    "gateway.api",
    "markdown.api",
    "notes.api",
    "projects.api",
    "status.api",
    "tools.api",
    "turns.api.events",
    "turns.api.messages",
    "turns.api.queue",
    "usage.api",
]

for module in ROUTERS:
    api.add_router("", f"models_app.{module}.router")

urlpatterns = [
    path("api/", api.urls),
    *(path("", include(f"models_app.{module}")) for module in VIEWS),
]
