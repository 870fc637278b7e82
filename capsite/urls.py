"""The root URLs: the admin, the language switch and the app."""

from django.contrib import admin
from django.urls import include, path
from django.views.generic import RedirectView

from models_app.accounts.views.sign_in import admin_login

handler500 = "models_app.web.errors.server_error"

urlpatterns = [
    path("", include("models_app.urls")),
    path("admin/login/", admin_login),
    path("admin/password_change/", RedirectView.as_view(pattern_name="account")),  # It offers to revoke tokens.
    path("admin/", admin.site.urls),
    path("", include("django.conf.urls.i18n")),
]
