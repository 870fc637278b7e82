import json
import subprocess
import sys

from tests.helpers import ROOT

SCRIPT = """
import json, sys
import capsite.asgi, capsite.urls, models_app.providers.transport
from ninja import Schema

schemas = [each for each in Schema.__subclasses__() if each.__module__.startswith("models_app")]
print(json.dumps([list(sys.modules), len(schemas), sum(each.__pydantic_complete__ for each in schemas)]))
"""
NEVER_USED = {"django.test", "httpx", "unittest", "jinja2", "rich"}
LOADED_ON_USE = {"apprise", "cryptography", "mcp", "numpy", "PIL", "pygments", "requests", "tree_sitter"}


def test_a_server_loads_only_what_every_site_needs(tmp_path):
    environment = {"CAPSITE_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "capsite.settings"}
    output = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=ROOT, env=environment)
    modules, schemas, built = json.loads(output)
    assert (NEVER_USED | LOADED_ON_USE) & set(modules) == set()
    assert schemas > 50
    assert built == 0
