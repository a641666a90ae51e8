"""examples/resize.rs gives what the server gives."""

import os
import subprocess

import pytest

from pictures.checks import opened
from pictures.drawing import animate, cutout, moving_square, photo, save
from pictures.files import svg
from service import BINARY, PATIENCE, environment

EXAMPLE = BINARY.parent / "examples/resize"
JPEG = save(photo(600, 400), "JPEG")
ON_THE_HOST = "decode=host, resize=host, encode=host"
ON_THE_DEVICE = "decode=device, resize=device, encode=device"


@pytest.fixture
def result(tmp_path):
    return tmp_path / "result"


@pytest.fixture
def example(tmp_path, result):
    """Runs the example from a file of `content` to `result`. With `None`, there is no file."""

    def run(content, options, device="cpu"):
        source = tmp_path / "source"
        if content is not None:
            source.write_bytes(content)
        # A program that embeds the engine finds the helper process on its PATH.
        path = f"{BINARY.parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            [EXAMPLE, source, result, options],
            env=environment({"PANTOGRAPH_SERVER__DEVICE": device, "PATH": path}),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )

    return run


def assert_as_the_server(server, content, options, result):
    reply = server.post(f"/resize?{options}", content)
    assert reply.status == 200, reply
    assert result.read_bytes() == reply.body


def test_it_runs_on_the_device_that_the_variable_names(example, result, server):
    options = "width=300&format=webp"
    done = example(JPEG, options, server.device)
    assert done.returncode == 0, done.stderr
    assert_as_the_server(server, JPEG, options, result)
    picture = opened(result.read_bytes())
    assert (picture.format, picture.size) == ("WEBP", (300, 200))
    route = ON_THE_HOST if server.device == "cpu" else ON_THE_DEVICE
    assert done.stdout == f"300x200 webp, {result.stat().st_size} bytes ({route})\n"


@pytest.mark.parametrize(
    ("content", "options", "made"),
    [
        (JPEG, "w=90&h=90&fit=cover&quality=50", "90x90 jpeg"),
        (save(cutout(), "PNG"), "rotate=90&padding=2&background=%23f008", "49x65 png"),
        (animate(moving_square(), "GIF", duration=50), "width=24", "24x16 gif"),
        (svg('<circle r="20"/>'), "width=96", "96x64 png"),
    ],
    ids=["jpeg", "png", "animation", "drawing"],
)
def test_it_writes_the_servers_bytes(example, result, cpu, content, options, made):
    done = example(content, options)
    assert done.returncode == 0, done.stderr
    assert_as_the_server(cpu, content, options, result)
    assert done.stdout == f"{made}, {result.stat().st_size} bytes ({ON_THE_HOST})\n"


@pytest.mark.parametrize(
    ("content", "options", "status", "code"),
    [
        (JPEG, "widht=300", 400, "invalid_option"),
        (JPEG, "width=0", 400, "invalid_option"),
        (JPEG, "crop=590,0,20,20", 400, "invalid_option"),
        (JPEG[: len(JPEG) // 2], "width=300", 422, "broken_image"),
        (b"%!PS-Adobe-3.0\n", "width=300", 415, "unsupported_format"),
    ],
    ids=["unknown option", "bad value", "option that does not suit", "cut off", "not a picture"],
)
def test_a_refusal_gives_the_servers_cause(example, result, cpu, content, options, status, code):
    cause = cpu.post(f"/resize?{options}", content).problem(status, code)
    done = example(content, options)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert not result.exists()


def test_a_missing_source(example, result):
    done = example(None, "width=300")
    assert (done.returncode, done.stdout) == (1, "")
    assert "No such file" in done.stderr
    assert not result.exists()
