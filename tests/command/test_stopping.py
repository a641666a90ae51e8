"""A run that is stopped or killed, and the one that goes on from there."""

import fcntl
import json
import os
import signal
from contextlib import suppress

import pytest

from pictures.drawing import photo, save
from service import PATIENCE
from watching import eventually

from .running import JPEG, names, put, put_many, shape, versions

# So many that even a GPU is still at work when the signal comes.
COUNT = 2000
LINE = "photos --out web --widths 40 --formats jpeg"


def interrupt(resize, web, how):
    """Signals a run once it has results, and returns its status and its standard error."""
    with resize.start(LINE) as process:
        try:
            assert eventually(lambda: any(web.glob("00/*.jpeg")), PATIENCE)
            process.send_signal(how)
            _, errors = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
    return process.returncode, errors


def assert_it_goes_on(resize, web):
    begun = {name: version for name, version in versions(web).items() if name.endswith(".jpeg")}
    assert 0 < len(begun) < COUNT
    assert {shape(web / name) for name in begun} == {("JPEG", 40, 30)}

    assert resize(LINE).counts == {"resized": COUNT - len(begun), "up to date": len(begun)}
    assert begun.items() <= versions(web).items()
    entries = json.loads((web / "manifest.json").read_text())["pictures"]
    assert names(web) == [*(entry["variants"][0]["name"] for entry in entries), "manifest.json"]
    assert len(entries) == COUNT


@pytest.fixture
def library(photos):
    put_many(photos, save(photo(160, 120), "JPEG"), COUNT)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_a_signal_leaves_only_whole_results(resize_on_each, library, web, how):
    status, errors = interrupt(resize_on_each, web, how)
    assert status == 130, errors
    assert "Run the same command again" in errors
    assert all(name.endswith("-40.jpeg") for name in names(web))
    assert_it_goes_on(resize_on_each, web)


def test_what_a_killed_run_leaves_is_cleared_away(resize_on_each, library, web):
    interrupt(resize_on_each, web, signal.SIGKILL)
    assert any(name.endswith(".tmp") for name in names(web))
    # On FUSE, a file whose renaming was interrupted is whole, but fails its next close.
    for name in names(web):
        with suppress(OSError):
            (web / name).open("rb").close()
    put(web, {"19/.pantograph-Ab12Cd.tmp": JPEG[:99]})
    assert_it_goes_on(resize_on_each, web)


def test_a_second_run_waits_for_the_first(resize, photos, web):
    put(photos, {"a.jpg": JPEG})
    web.mkdir()
    held = os.open(web, os.O_RDONLY)
    fcntl.flock(held, fcntl.LOCK_EX)
    with resize.start("photos --out web") as process:
        try:
            assert "waiting for another run" in process.stderr.readline()
            assert names(web) == []
        finally:
            os.close(held)
        assert process.wait(PATIENCE) == 0
    assert names(web) == ["a.jpg"]
