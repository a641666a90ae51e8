"""Version 1 of the stored format.

`stores/v1` is a copy of the folder that `write_store` left, in the first release that had a store.
Never write it anew: every later release must open it, count it and evict from it.
"""

import hashlib
import io
import shutil
from pathlib import Path

import pytest
from PIL import Image

from watching import eventually, metric

from .published import PHOTO, tier
from .samples import PNG, noise, save
from .stored import BLOCK

RELEASED = Path(__file__).parent / "stores/v1"
# Four results and two records, of one block each.
ENTRIES = 6
RECORD = {"digest", "bytes", "format", "etag", "last_modified", "date_is_telling", "media_type"}
RESULT = {"size", "format", "route", "is_partial", "source_size"}
ROUTE = {"decoded_on_device", "resized_on_device", "encoded_on_device"}


def write_store(server):
    with server:
        for name in "png", "jpeg", "webp":
            server.get(PHOTO, width=30, format=name)
        server.get(PHOTO, width=60, format="avif", v=2)


def assert_follows_the_manual(store):
    entries = store.entries()
    assert len(entries) == ENTRIES
    for entry in entries:
        label = dict(entry.label)
        assert 1.7e15 < label.pop("checked") < 1e16
        if entry.body:
            assert label.keys() == RESULT
            assert label["route"].keys() == ROUTE
            assert (label["source_size"], label["is_partial"]) == (size_of(120, 80), False)
            picture = Image.open(io.BytesIO(entry.body))
            assert label["size"] == size_of(*picture.size)
            assert label["format"] == picture.format.lower()
        else:
            assert label.keys() == RECORD
            assert (label["format"], label["etag"]) == ("png", f'"{label["digest"]}"')
    formats = [entry.label["format"] for entry in store.results()]
    assert sorted(formats) == ["avif", "jpeg", "png", "webp"]


def size_of(width, height):
    return {"width": width, "height": height}


@pytest.fixture
def released(folder_store):
    shutil.copytree(RELEASED, folder_store.path)
    return folder_store


def test_what_is_written_follows_the_manual(start_cached, photo, store):
    write_store(start_cached(store))
    assert_follows_the_manual(store)
    records = [entry.label for entry in store.entries() if not entry.body]
    described = {(record["digest"], record["bytes"]) for record in records}
    assert described == {(hashlib.sha256(PNG).hexdigest(), len(PNG))}


def test_the_released_store_follows_the_manual(released):
    assert_follows_the_manual(released)
    assert (released.root / "usage").read_text() == f"{ENTRIES * BLOCK:020} {ENTRIES:020}\n"


def test_the_released_store_is_opened_and_counted(start_cached, released):
    before = released.contents()
    server = start_cached(released)
    assert eventually(lambda: metric(server, "store_entries") == ENTRIES)
    assert metric(server, "store_bytes") == ENTRIES * BLOCK
    assert metric(server, "store_errors_total") == 0
    assert released.contents() == before


def test_the_released_store_is_brought_under_a_lower_cap(start_cached, released):
    server = start_cached(released, f"stored_bytes = {5 * BLOCK}")
    assert eventually(lambda: metric(server, "store_entries") == 4)
    assert released.holds(4)


def test_the_released_store_gives_way_to_new_results(start_cached, photo, released):
    old = set(released.names())
    photo.change(save(noise()))
    with start_cached(released, f"stored_bytes = {50 * BLOCK}") as server:
        assert [tier(server.get(PHOTO, v=it)) for it in range(20)] == ["miss"] * 20
    assert released.results()
    assert not old & set(released.names())
