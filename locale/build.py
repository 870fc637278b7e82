"""Compiles the translations, when a wheel is built and when run as a script. It needs no gettext."""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def compile_all():
    """Each language keeps one .po file per subject; Django reads them as one django.mo."""
    for folder in Path(__file__).parent.glob("*/LC_MESSAGES"):
        merged = Catalog(locale=folder.parent.name, fuzzy=False)
        for path in sorted(folder.glob("*.po")):
            with path.open("rb") as source:
                for message in read_po(source, locale=folder.parent.name, abort_invalid=True):
                    if message.id:
                        merged.add(message.id, message.string, context=message.context)
        with (folder / "django.mo").open("wb") as compiled:
            write_mo(compiled, merged)


class CompileTranslations(BuildHookInterface):
    def initialize(self, version, build_data):
        compile_all()


if __name__ == "__main__":
    compile_all()
