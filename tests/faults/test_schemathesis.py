import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.live
@pytest.mark.timeout(600)
def test_no_generated_request_gets_a_500(site, sdk, chat, fake, tmp_path):
    ids = {"/api/conversations/": chat, "/api/notes/": sdk.create_note("Tides", "High at noon")["id"]}
    config = f'[parameters]\n"path.messageId" = {sdk.ask(chat, "Hello")["id"]}\n'
    for prefix, real in ids.items():  # so that requests get past the 404; deleting is left with made-up ids
        config += f'[[operations]]\ninclude-path-regex = "^{prefix}"\nexclude-method = "DELETE"\n'
        config += f'parameters = {{ "path.id" = "{real}" }}\n'
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site}/api/openapi.json", "--seed", "1"]
    command += ["--checks", "not_a_server_error", "--max-examples", "25", "--exclude-path-regex", "/events$"]
    command += ["--phases", "coverage,fuzzing", "--header", f"Authorization: {sdk.http.headers['Authorization']}"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    print(result.stdout, result.stderr)
    assert result.returncode == 0
    assert len(fake.posts) > 1
