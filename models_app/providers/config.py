"""Read capsite.yaml, which declares providers and default models, and apply it to the database."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.translation import gettext as _

from models_app.access.policy import policy_of
from models_app.models import Model, Provider, Route
from models_app.models.provider import KINDS, validate_provider_id
from models_app.site_settings.current import site_settings
from models_app.wire.dialects import DIALECTS
from models_app.wire.values import storable

from . import builtin_provider
from .editing import clean_base_url, save_provider, server_of, validate_model_id
from .presets import PRESETS

MAX_BYTES = 2**20
DEFAULTS = ["chat", "utility", "embedding", "rerank", "search"]

defaults: dict[str, Route] = {}  # These are the default models of the file that was last applied.


def default_route(name: str, user_id: int) -> Route | None:
    """Return the site's default model for "chat" or a slot, if the user may use it. The site settings beat the file."""
    ref = getattr(site_settings(), f"default_{name}") if name in DEFAULTS else ""
    route = Route.parse(ref) if ref else defaults.get(name)
    return route if route and policy_of(user_id).allows(route.ref) else None


class ConfigError(Exception):
    """A mistake in capsite.yaml. The message names the line and the setting."""

    def __init__(self, line: int, key: str, problem: str) -> None:
        place = _("capsite.yaml, line %(line)d") % {"line": line}
        super().__init__(": ".join(filter(None, [place, key, problem])))


@dataclass
class Entry:
    """A value in the file, with its key and line.

    Every scalar is read as text, so that a model named 1.10 or "no" keeps its name.
    """

    node: yaml.Node
    key: str = ""
    line: int = 1

    def fail(self, problem: str) -> ConfigError:
        """Return an error that points at this entry."""
        return ConfigError(self.line, self.key, problem)

    @contextmanager
    def checking(self) -> Iterator[None]:
        """Report a validation error inside the block as an error at this entry."""
        try:
            yield
        except ValidationError as error:
            raise self.fail(error.messages[0]) from None

    @property
    def empty(self) -> bool:
        return self.node.tag.endswith(":null")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.fail(_("Write a single value here."))
        return "" if self.empty else storable(self.node.value).strip()

    def one_of(self, choices: Collection[str]) -> str:
        """Return the value in lower case, or fail if it is none of the choices."""
        if (value := self.text().lower()) not in choices:
            raise self.fail(_("Use one of: %(choices)s.") % {"choices": ", ".join(choices)})
        return value

    def items(self) -> list["Entry"]:
        """Return the entries of a list."""
        if self.empty:
            return []
        if not isinstance(self.node, yaml.SequenceNode):
            raise self.fail(_("Write a list here, each line starting with “- ”."))
        return [Entry(node, self.key, node.start_mark.line + 1) for node in self.node.value]

    def mapping(self, allowed: Collection[str] | None = None) -> dict[str, "Entry"]:
        """Return the entries of a mapping by lower-case name. Fail on a repeated name, or one not in `allowed`."""
        if self.empty:
            return {}
        if not isinstance(self.node, yaml.MappingNode):
            raise self.fail(_("Write “name: value” lines here, with a space after the colon."))
        entries: dict[str, Entry] = {}
        for key, node in self.node.value:
            line = key.start_mark.line + 1
            name = Entry(key, self.key, line).text().lower()
            entry = Entry(node, f"{self.key}.{name}".lstrip("."), line)
            if name in entries:
                raise entry.fail(_("This appears twice. Keep one."))
            if allowed is not None and name not in allowed:
                raise entry.fail(_("Unknown setting. Use one of: %(choices)s.") % {"choices": ", ".join(allowed)})
            entries[name] = entry
        return entries


@dataclass
class Config:
    """The contents of the file. Each provider comes with its entry and the kinds of its declared models."""

    providers: list[tuple[Entry, Provider, dict[str, str | None]]] = field(default_factory=list)
    defaults: dict[str, Route] = field(default_factory=dict)


def read(path: Path) -> Config:
    """Read and validate the file, or raise `ConfigError`. A missing file is an empty configuration."""
    root = _parse(path) if path.exists() else None
    sections = Entry(root).mapping(["providers", "defaults"]) if root else {}
    config = Config()
    if "providers" in sections:
        for name, entry in sections["providers"].mapping().items():
            if name != builtin_provider.ID:
                config.providers.append((entry, *_read_provider(name, entry)))
            elif entry.mapping():
                raise entry.fail(_("The built-in provider is always there and takes no settings. Remove these."))
    if "defaults" in sections:
        for name, entry in sections["defaults"].mapping().items():
            if not entry.empty:
                config.defaults[name] = _read_default(name, entry)
    return config


def _parse(path: Path) -> yaml.Node | None:
    """Parse the file into YAML nodes, which keep their line numbers."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(1, "", _("The file is larger than 1 MB. Check that it is the right one."))
        root: yaml.Node | None = yaml.compose(path.read_bytes(), yaml.SafeLoader)
        return root
    except yaml.MarkedYAMLError as error:
        # str(error) is not shown, because it quotes the line, which might hold a key.
        problem = _("This is not valid YAML (%(problem)s). Check the indentation, quotes and brackets.")
        mark = error.problem_mark
        raise ConfigError(mark.line + 1 if mark else 1, "", problem % {"problem": error.problem}) from None
    except (yaml.YAMLError, OSError, RecursionError) as error:
        problem = _("The file cannot be read (%(problem)s). Save it as plain YAML in UTF-8.")
        raise ConfigError(1, "", problem % {"problem": str(error).splitlines()[0]}) from None


def _read_provider(name: str, entry: Entry) -> tuple[Provider, dict[str, str | None]]:
    """Return an unsaved provider, and the kind of each model that it declares."""
    with entry.checking():
        validate_provider_id(name)
    provider = Provider(id=name)
    for key, secret in entry.mapping().items():
        if key in ("key", "api_key"):
            problem = _("Keys do not go in this file. Set the environment variable %(variable)s instead.")
            raise secret.fail(problem % {"variable": provider.key_variable})
    values = entry.mapping(["preset", "name", "base_url", "dialect", "models"])
    provider.preset = name if name in PRESETS else "custom"
    if "preset" in values:
        provider.preset = values["preset"].one_of([preset for preset in PRESETS if preset != builtin_provider.ID])
    if "name" in values:
        provider.name = values["name"].text()[:80]
    if "dialect" in values:
        provider.dialect = values["dialect"].one_of(DIALECTS)
    with values.get("base_url", entry).checking():
        provider.base_url = clean_base_url(values["base_url"].text() if "base_url" in values else "", provider.preset)
    model_entries = values["models"].items() if "models" in values else []
    return provider, dict(map(_read_model, model_entries))


def _read_model(entry: Entry) -> tuple[str, str | None]:
    """Return a model's ID and kind. The entry is either the ID alone, or a mapping with both."""
    values = entry.mapping(["id", "kind"]) if isinstance(entry.node, yaml.MappingNode) else {"id": entry}
    model_id = values["id"].text() if "id" in values else ""
    with entry.checking():
        validate_model_id(model_id)
    return model_id, values["kind"].one_of(KINDS) if "kind" in values else ""


def _read_default(name: str, entry: Entry) -> Route:
    if name == "decision":
        raise entry.fail(_("Each person chooses their own decision model, under Default models. Remove this line."))
    if name not in DEFAULTS:
        raise entry.fail(_("Unknown setting. Use one of: %(choices)s.") % {"choices": ", ".join(DEFAULTS)})
    ref = entry.text() if isinstance(entry.node, yaml.ScalarNode) else ""
    route = Route.parse(ref)
    if not route.provider or not route.model:
        raise entry.fail(_("Write provider/model, such as lab/qwen3. An effort is chosen in the chat, not here."))
    return route


@transaction.atomic
def apply(config: Config) -> None:
    """Make the database's providers match the file. Those that were added in the admin are left alone."""
    declared_ids = [provider.id for _entry, provider, _models in config.providers]
    for gone in Provider.objects.filter(from_file=True, enabled=True).exclude(id__in=declared_ids):
        _remove(gone)
    for entry, provider, models in config.providers:
        if stored := Provider.objects.filter(id=provider.id).first():
            if not stored.from_file:
                raise entry.fail(_("A provider with this ID was added in the admin. Use another ID here."))
            provider.listed_at, provider.list_error = stored.listed_at, stored.list_error
        provider.from_file = True
        if stored and server_of(stored) != server_of(provider):
            _move_to_another_server(stored, provider, models)
        else:
            save_provider(provider, models)
    defaults.clear()
    defaults.update(config.defaults)


def _remove(provider: Provider) -> None:
    """Delete a provider that has left the file. That may be a slip, so one with work to lose is only switched off."""
    if provider.models.exclude(probed={}, earlier_probes={}, overrides={}, also_served_as="").exists():
        provider.enabled = False
        provider.save(update_fields=["enabled"])
    else:
        provider.delete()


def _move_to_another_server(stored: Provider, provider: Provider, declared: dict[str, str | None]) -> None:
    """Save a provider whose server has changed. Its probes are set aside, and return if the file goes back."""
    old_server, new_server = " ".join(server_of(stored)), " ".join(server_of(provider))
    models = list(stored.models.exclude(probed={}, earlier_probes={}))
    for model in models:
        if model.probed:
            model.earlier_probes[old_server] = model.probed
        model.probed = model.earlier_probes.pop(new_server, {})
    save_provider(provider, declared)
    Model.objects.bulk_update(models, ["probed", "earlier_probes"])
