from django.urls import include, path

MODULES = [
    "account",
    "agents",
    "approvals",
    "attachments",
    "branches",
    "context",
    "finding",
    "moving",
    "usage",
    "chat",
    "default_models",
    "first_run",
    "matrix",
    "notes",
    "reference",
    "seat",
    "stream",
    "tools",
]

urlpatterns = [path("", include(f"models_app.views.{module}")) for module in MODULES]
