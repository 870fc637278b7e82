"""The `capsite` command, which is also manage.py."""

import os
import sys


def main() -> None:
    os.umask(0o077)  # whatever capsite writes is private to its owner
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "capsite.settings")
    from django.core.management import execute_from_command_line

    execute_from_command_line(sys.argv)
