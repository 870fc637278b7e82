"""The data folder and the site's secret."""

import os
import secrets
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_dir


def open_home() -> tuple[Path, str]:
    home = Path(os.environ.get("CAPSITE_HOME") or user_data_dir("capsite")).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        return home, read_secret(home / "secret")
    except OSError as error:
        # Translations are not loaded yet.
        sys.exit(
            f"Cannot use the data folder {home}: {error.strerror}. Set CAPSITE_HOME to a folder that you can write.\n"
            f"无法使用数据目录 {home}。请将 CAPSITE_HOME 设为可写的目录。"
        )


def read_secret(path: Path) -> str:
    if not path.exists():
        # Linking a finished file lets two first starts agree on one secret.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(secrets.token_urlsafe(50), file=draft, flush=True)
            os.link(draft.name, path)
    return path.read_text().strip()
