import random
from contextlib import suppress

import pytest

from models_app import lifecycle
from models_app.models import Model, Provider, Route
from models_app.providers import config

SAMPLE = """\
providers:
  deepseek: {}
  lab:
    preset: custom
    base_url: http://127.0.0.1:9000
    models:
      - 1.10
      - no
      - {id: org/judge, kind: decision}
defaults:
  chat: lab/1.10
  utility: lab/org/model
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "capsite.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return config.read(path)

    return read


@pytest.mark.parametrize(
    "content",
    [
        SAMPLE,
        "\ufeff" + SAMPLE.replace("\n", "  \r\n\r\n"),
        SAMPLE.encode("utf-16"),
        SAMPLE.replace("lab", "Lab").replace("preset: custom", "Preset: CUSTOM").replace(" {}", ""),
    ],
    ids=["clean", "from Windows", "UTF-16", "other letter case"],
)
def test_the_file_is_applied(site, read, content):
    config.apply(read(content))
    stored = Provider.objects.filter(from_file=True).values_list("id", "preset", "base_url")
    assert list(stored) == [("deepseek", "deepseek", ""), ("lab", "custom", "http://127.0.0.1:9000/v1")]
    models = dict(Model.objects.filter(provider="lab").values_list("model_id", "kind"))
    assert models == {"1.10": "", "no": "", "org/judge": "decision"}
    assert config.defaults == {"chat": Route("lab", "1.10"), "utility": Route("lab", "org/model")}


def test_applying_again_keeps_what_was_learnt_and_removes_what_has_left(lab, read):
    config.apply(read("providers: {one: {base_url: 'localhost:1', models: [a, b]}, ollama: }"))
    Model.objects.update(probed={"tools": {"value": True, "date": "2027-01-01"}})
    config.apply(read("providers: {one: {base_url: 'localhost:1', models: [a]}}"))
    assert [provider.id for provider in Provider.objects.all()] == ["builtin", "lab", "one"]
    assert [bool(model.probed) for model in Model.objects.filter(provider="one", listed=True)] == [True]


def test_it_does_not_take_over_a_provider_from_the_admin(lab, read):
    with pytest.raises(config.ConfigError, match=r"line 4: providers\.lab: .* added in the admin"):
        config.apply(read(SAMPLE.replace("\n", "\n\n", 1)))
    assert not Provider.objects.filter(from_file=True).exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("preset: custom", "preset: costum", r"line 4: providers.lab.preset: Use one of: openai"),
        ("preset: custom", "effort: high", r"line 4: providers.lab.effort: Unknown setting"),
        ("preset: custom", "api_key: sk-secret", r"line 4: providers.lab.api_key: .* LAB_API_KEY instead"),
        ("preset: custom", "api_key: sk-secret: x", r"line 4: This is not valid YAML"),
        ("    preset", "\tpreset", r"line 4: This is not valid YAML"),
        ("  lab:", "  my_lab:", r"line 3: providers.my_lab: An ID starts with a letter"),
        ("  lab:", "  deepseek:", r"line 3: providers.deepseek: This appears twice"),
        ("http://127.0.0.1:9000", "ftp://x", r"line 5: providers.lab.base_url: Write the base URL like"),
        ("    base_url: http://127.0.0.1:9000\n", "", r"line 3: providers.lab: Give the server's base URL"),
        ("127.0.0.1", "127.0.0..1", r"line 5: providers.lab.base_url: Write the base URL like"),
        (":9000", "/" + "a" * 500, r"line 5: providers.lab.base_url: Write the base URL like"),
        ("id: org/judge, ", "", r"line 9: providers.lab.models: A model ID"),
        ("lab/1.10", "{model: lab/a, effort: high}", r"line 11: defaults.chat: .* An effort is chosen in the chat"),
        ("utility:", "decision:", r"line 12: defaults.decision: Each person chooses"),
        ("{}", "[" * 5000, r"cannot be read"),
    ],
    ids=range(15),
)
def test_a_mistake_names_its_key_and_line(read, old, new, message):
    with pytest.raises(config.ConfigError, match=message) as mistake:
        read(SAMPLE.replace(old, new))
    assert "sk-secret" not in str(mistake.value)


def test_any_damage_gives_a_config_or_a_message(read):
    rng, survived = random.Random(1), 0
    for _ in range(400):
        at = rng.randrange(len(SAMPLE))
        noise = rng.choice(
            ["", ":", "- ", "[", "{}", "\n", "&a ", "*a", "!!int ", "~", "\0", "? ", "---\n", '"\\ud800"']
        )
        with suppress(config.ConfigError):
            read(SAMPLE[:at] + noise + SAMPLE[at + rng.randrange(12) :])
            survived += 1
    assert 0 < survived < 400


def test_characters_that_no_database_takes_are_dropped(site, read):
    config.apply(read(r'{providers: {ollama: {name: "a\0\ud800"}}, defaults: {chat: "ollama/b\0"}}'))
    assert (Provider.objects.get(id="ollama").name, config.defaults["chat"].model) == ("a\ufffd", "b")


def test_the_admin_cannot_set_a_kind_that_the_next_start_would_undo(admin_pages, read):
    config.apply(read(SAMPLE))
    declared = Model.objects.get(model_id="org/judge")
    found = Model.objects.create(provider_id="lab", model_id="found")
    for model in (declared, found):
        admin_pages.post(f"/admin/models_app/model/{model.pk}/change/", {"kind": "rerank", "context_limit": 9})
        model.refresh_from_db()
        assert model.overrides["context_limit"]["value"] == 9
    assert (declared.kind, found.kind) == ("decision", "rerank")


def test_only_the_server_takes_a_missing_file_for_an_empty_one(site, read, tmp_path, monkeypatch):
    config.apply(read(SAMPLE))
    monkeypatch.setattr(lifecycle, "CONFIG", tmp_path / "elsewhere/capsite.yaml")
    lifecycle.prepare()
    assert Provider.objects.filter(from_file=True).count() == 2
    lifecycle.prepare(to_serve=True)
    assert not Provider.objects.filter(from_file=True)


def test_a_file_that_is_cut_anywhere_and_then_restored_loses_nothing(site, read):
    def stored():
        models = Model.objects.filter(provider__from_file=True, provider__enabled=True, listed=True).order_by("pk")
        return list(models.values("pk", "kind", "probed", "overrides"))

    config.apply(read(SAMPLE))
    fact = {"tools": {"value": True, "date": "2027-01-01"}}
    Model.objects.update(probed=fact, overrides=fact)
    before = stored()
    for length in range(0, len(SAMPLE), 3):
        with suppress(config.ConfigError):
            config.apply(read(SAMPLE[:length]))
            config.apply(read(SAMPLE))
        assert stored() == before, SAMPLE[:length]


def test_probes_hold_only_for_the_server_that_was_probed(site, read):
    config.apply(read(SAMPLE))
    Model.objects.update(probed={"tools": {"value": True, "date": "2027-01-01"}})
    config.apply(read(SAMPLE.replace(":9000", ":9001")))
    assert not Model.objects.filter(provider="lab").exclude(probed={})


def test_an_admin_deletes_a_provider_only_once_it_has_left_the_file(admin_pages, read):
    url = "/admin/models_app/provider/lab"
    config.apply(read(SAMPLE))
    assert admin_pages.post(f"{url}/delete/", {"post": "yes"}).status_code == 403
    Model.objects.update(overrides={"tools": {"value": True, "date": "2027-01-01"}})
    config.apply(read(""))
    assert "is no longer in capsite.yaml" in admin_pages.get(f"{url}/change/").text
    admin_pages.post(f"{url}/delete/", {"post": "yes"})
    assert not Provider.objects.filter(pk="lab")
