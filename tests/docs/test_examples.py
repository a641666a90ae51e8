"""The curl examples run, each section's against a server with that section's TOML as settings."""

import os
import re
import subprocess

import pytest

from service import BINARY, HOST, PATIENCE, Server, environment

from .pages import API, README, blocks, sections

ADDRESS = re.compile(r"(?:localhost|127\.0\.0\.1):8080")


def commands(text):
    return re.findall(r"^ *(curl .*)", text.replace("\\\n", " "), re.MULTILINE)


@pytest.mark.parametrize(
    "page", [README, API, API.with_name("thumbor.md")], ids=lambda page: page.name
)
def test_curl_examples(page, photo, tmp_path_factory):
    with_examples = [text for text in sections(page).values() if commands(text)]
    assert with_examples
    for text in with_examples:
        folder = tmp_path_factory.mktemp("example")
        (folder / "photos").mkdir()
        (folder / "photos/photo.jpg").write_bytes(photo)
        with Server(folder, "".join(blocks(text, "toml"))) as server:
            server.wait_until_ready()
            for command in commands(text):
                for upload in re.findall(r"@([\w./]+)", command):
                    (folder / upload).write_bytes(photo)
                check(command, server)


def check(command, server):
    aimed, addresses = ADDRESS.subn(f"{HOST}:{server.port}", command)
    assert addresses, f"This example does not call the local server: {command}"
    # curl takes its defaults from here, so an error status fails the command as it is written.
    (server.folder / ".curlrc").write_text('fail-with-body\nnoproxy = "*"\n')
    path = f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", aimed],
        cwd=server.folder,
        env=environment({"CURL_HOME": str(server.folder), "PATH": path}),
        capture_output=True,
        timeout=PATIENCE,
        check=False,
    )
    assert done.returncode == 0, f"{command}\n{done.stderr.decode()}\n{server.log}"
    for saved in re.findall(r" -o (\S+)", command):
        assert (server.folder / saved).stat().st_size > 0, command
