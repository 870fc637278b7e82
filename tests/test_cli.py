import tomllib

from capsite import cli
from tests.helpers import ROOT


def test_the_version_is_capsites_and_not_djangos(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["capsite", "--version"])
    cli.main()
    assert capsys.readouterr().out.strip() == tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
