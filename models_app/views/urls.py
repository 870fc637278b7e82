from django.urls import include, path

MODULES = ["account", "chat", "default_models", "first_run", "reference", "seat", "stream"]

urlpatterns = [path("", include(f"models_app.views.{module}")) for module in MODULES]
