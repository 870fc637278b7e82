import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.live
@pytest.mark.timeout(600)
def test_no_generated_request_gets_a_500(site, sdk, chat, tmp_path):
    sdk.ask(chat, "Hello")
    sdk.create_note("Tides", "High at noon")
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site}/api/openapi.json", "--seed", "1"]
    command += ["--checks", "not_a_server_error", "--max-examples", "25", "--exclude-path-regex", "/events$"]
    command += ["--phases", "coverage,fuzzing", "--header", f"Authorization: {sdk.http.headers['Authorization']}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
