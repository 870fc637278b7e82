from django.urls import URLPattern

from models_app.models.move import Move  # noqa: F401

urlpatterns: list[URLPattern] = []
