"""capsite installed outside the checkout, with none of its extras."""

import re
import subprocess
import sys

import httpx
import pytest

from tests.helpers import ROOT, Installation

pytestmark = [pytest.mark.live, pytest.mark.timeout(900)]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--outdir", folder, ROOT], check=True)  # by way of the sdist
    return str(next(folder.glob("*.whl")))


@pytest.mark.parametrize("source", [wheel, lambda folder: f"git+file://{ROOT}"], ids=["wheel", "git"])
def test_an_installed_copy_serves_pages_static_files_and_chinese(tmp_path, source):
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", source(tmp_path / "dist")], check=True)
    installation = Installation(tmp_path / "home", [tmp_path / "venv/bin/capsite"])
    installation.configure("providers: {deepseek: }")  # reads the shipped presets; with no key, it is never called
    installation.start()
    try:
        page = httpx.get(installation.first_run_link, headers={"Accept-Language": "zh-CN"}).text
        assert "创建管理员" in page
        style = httpx.get(installation.url + re.search(r'href="(\S+\.css)"', page)[1])
        assert (style.status_code, style.headers["content-encoding"]) == (200, "gzip")
        assert "{text: string}" in httpx.get(f"{installation.url}/api/docs").text
    finally:
        installation.stop()
