"""Django's settings, which are safe for production as they are. docs/deployment.md lists the environment variables."""

import os
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlsplit

import dj_database_url
import django_htmx
from django.http.request import split_domain_port

from capsite.home import open_home, public_url, service_url
from capsite.single_sign_on import ALLAUTH_APPS, ALLAUTH_MIDDLEWARE, read_oidc_settings
from capsite.static_files import fingerprint

PACKAGE = Path(__file__).parent
# A wheel carries templates/ and locale/ inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent
HOME, SECRET_KEY = open_home()
DEBUG = False

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("CAPSITE_WORKER_HOST", "").split()]
PUBLIC_URL = public_url()
if PUBLIC_URL:
    ALLOWED_HOSTS.append(split_domain_port(urlsplit(PUBLIC_URL).netloc)[0])
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = LANGUAGE_COOKIE_SECURE = True
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = urlsplit(PUBLIC_URL).netloc
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    # Django advises HSTS for subdomains and the browsers' preload list, but those are for the domain's owner to decide.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

INSTALLED_APPS = [
    "models_app",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "models_app.web.middleware.PageMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
OIDC = read_oidc_settings()
if OIDC:
    # They come first, so that their admin pages are registered by the time that ours removes them.
    INSTALLED_APPS = [*ALLAUTH_APPS, *INSTALLED_APPS]
    MIDDLEWARE.append(ALLAUTH_MIDDLEWARE)
ROOT_URLCONF = "capsite.urls"
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # A group's form in the admin sends one field for each member.
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "OPTIONS": {
            "loaders": [
                (
                    "django.template.loaders.cached.Loader",
                    ["models_app.web.template_loader.Loader", "django.template.loaders.app_directories.Loader"],
                )
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "models_app.templatetags.approvals",
                "models_app.templatetags.capabilities",
                "models_app.templatetags.citations",
                "models_app.templatetags.common",
                "models_app.templatetags.conversations",
                "models_app.templatetags.excerpts",
            ],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

DATABASES = {}
if _url := service_url("DATABASE_URL", "postgres://user:password@host/name", "psycopg", "postgres", "postgresql"):
    DATABASES["default"] = dj_database_url.parse(_url, "capsite.postgresql", conn_max_age=None, conn_health_checks=True)
else:
    DATABASES["default"] = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": str(HOME / "capsite.sqlite3"),
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            "transaction_mode": "IMMEDIATE",
            "timeout": 20,
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        },
    }
REDIS_URL = service_url("REDIS_URL", "redis://host", "redis", "redis", "rediss", "unix")
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

AUTH_USER_MODEL = "models_app.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "models_app.web.sessions.Backend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"
SESSION_ENGINE = "models_app.web.sessions"
# Cookies ignore ports, so Django's own names would collide with other sites on localhost.
SESSION_COOKIE_NAME = "capsite_session"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=5)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"
AXES_RESET_ON_SUCCESS = AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = AXES_ENABLE_ADMIN = AXES_VERBOSE = False

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LOCALE_PATHS = [ASSETS / "locale"]
TIME_ZONE = "UTC"

# The address of the static files follows their content, so browsers may keep them for ever, and all hosts agree on it.
_static_version = fingerprint(PACKAGE.parent / "models_app/static", Path(django_htmx.__file__).parent / "static")
STATIC_URL = f"/static/{_static_version}/"
STATIC_ROOT = HOME / "static" / _static_version
STORAGES = {
    "default": {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "servestatic.storage.CompressedStaticFilesStorage"},
}
SERVESTATIC_MINIFY = True  # The compressed copies lose their comments and indentation.

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"level": "WARNING"}, "django.request": {"level": "ERROR"}},
}
