from django.urls import include, path

MODULES = [
    "account",
    "agents",
    "approvals",
    "attachments",
    "branches",
    "chat",
    "context",
    "default_models",
    "finding",
    "first_run",
    "matrix",
    "moving",
    "notes",
    "reference",
    "seat",
    "stream",
    "tools",
    "usage",
]

urlpatterns = [path("", include(f"models_app.views.{module}")) for module in MODULES]
