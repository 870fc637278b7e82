from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from models_app.api import api

urlpatterns = [
    path("admin/login/", RedirectView.as_view(pattern_name="login", query_string=True)),
    path("admin/", admin.site.urls),
    path("api/", api.urls),
    path("", include("django.conf.urls.i18n")),
    path("", include("models_app.views.urls")),
]
