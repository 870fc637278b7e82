"""`capsite restore`: load a backup into an empty site."""

import gc
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.utils.translation import gettext, gettext_noop

from models_app.import_export.restore import restore
from models_app.management.base import CapsiteCommand, lock_home


class Command(CapsiteCommand):
    help = gettext_noop("Loads a backup into a site that has no users yet.")
    prepare_database = False  # The backup decides how far to migrate first.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> str:
        lock_home()  # A running server would go on encrypting keys with the secret that this replaces.
        gc.set_threshold(100_000)  # At its usual pace, the collector would take a tenth of the time, and find little.
        restore(file)
        return gettext("Restored. Start the site with capsite serve.")
