"""Keep Ninja from loading Django's test tools, which a server never runs. That saves memory in each process."""

import sys
from importlib import import_module

from django.core import signals


def import_lean() -> None:
    """Import Ninja without Django's test tools. Call this before the API is loaded."""
    # Ninja imports the test tools for one signal, which is defined in django.core.signals.
    if "django.test" not in sys.modules:
        sys.modules["django.test.signals"] = signals
        import_module("ninja")
        del sys.modules["django.test.signals"]
