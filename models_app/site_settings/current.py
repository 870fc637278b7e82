"""Read the site's settings."""

from contextlib import suppress
from datetime import date
from zoneinfo import ZoneInfo

from django.core.exceptions import SynchronousOnlyOperation
from django.db import Error
from django.db.models import QuerySet
from django.utils import timezone

from models_app.core.prepared import prepared
from models_app.models import SiteSettings

from . import cache

_last_read = SiteSettings()


@prepared
def _first_row() -> QuerySet[SiteSettings]:
    return SiteSettings.objects.order_by("pk")[:1]


def read_site_settings() -> SiteSettings:
    """Read the site's settings from the database, or return the defaults if none are saved."""
    [settings] = _first_row() or [SiteSettings()]
    return settings


def site_settings() -> SiteSettings:
    """Return the site's settings, which the caller must not change.

    On the event loop, and while the database is away, these are the ones that were last read.
    """
    global _last_read
    cached = cache.values()
    if SiteSettings not in cached:
        with suppress(SynchronousOnlyOperation, Error):
            _last_read = cached[SiteSettings] = read_site_settings()
    settings: SiteSettings = cached.get(SiteSettings, _last_read)
    return settings


def time_zone() -> ZoneInfo:
    """Return the time zone in which the site's days and months begin."""
    return ZoneInfo(site_settings().time_zone)


def today() -> date:
    """Return the date in the site's time zone."""
    return timezone.localdate(timezone=time_zone())
