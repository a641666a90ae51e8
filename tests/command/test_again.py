"""A second run: what is up to date, and the journal that says so."""

import json
import os

import pytest

from .running import JOURNAL, JPEG, PNG, names, put, shape, versions

LINE = "photos --out web --widths 30,60 --formats webp"
# As the first release wrote it. Every later one must read it, so do not change it.
VERSION_1 = (
    '{"version":1,"key":"KEY","files":[{"name":"caf%C3%A9-30.webp","bytes":6,'
    '"modified":[1700000000,500000000],"picture":{"format":"webp","width":30,"height":20}}],'
    '"source":{"picture":{"format":"jpeg","width":120,"height":80},'
    '"thumbhash":"AAECAw==","color":"#102030"}}\n'
)


@pytest.fixture
def first(resize, photos, web):
    """Runs once, and gives the versions of the results."""
    put(photos, {"a.jpg": JPEG, "b.png": PNG})
    resize(LINE)
    return versions(web)


def rewritten(before, web):
    after = versions(web)
    assert set(after) == set(before)
    return {name for name in after if after[name] != before[name]} - {"manifest.json"}


def test_nothing_is_written_again(resize, web, first):
    assert resize(LINE).counts == {"up to date": 2}
    assert versions(web) == first


def test_the_manifest_lists_what_was_skipped(resize, photos, web, first):
    before = json.loads((web / "manifest.json").read_text())["pictures"]
    put(photos, {"c.jpg": JPEG})
    assert resize(LINE).counts == {"resized": 1, "up to date": 2}
    *earlier, new = json.loads((web / "manifest.json").read_text())["pictures"]
    assert (earlier, new["source"]["name"]) == (before, "c.jpg")


@pytest.mark.parametrize("flags", ["--force", "--quality 50", "--grayscale"])
def test_other_options_redo_everything(resize, web, first, flags):
    assert resize(f"{LINE} {flags}").counts == {"resized": 2}
    assert len(rewritten(first, web)) == 4


def test_earlier_options_are_not_up_to_date_once_their_results_are_replaced(resize, web, first):
    resize(f"{LINE} --quality 50")
    assert resize(LINE).counts == {"resized": 2}


def test_runs_that_write_other_names_leave_each_other_up_to_date(resize, first):
    resize("photos --out web --format gif")
    assert resize(LINE).counts == {"up to date": 2}


def test_a_changed_watermark_is_a_changed_option(resize, tmp_path, photos):
    put(photos, {"a.jpg": JPEG})
    env = {"PANTOGRAPH_WATERMARKS__LOGO__FILE": "mark"}
    for mark, verdict in (PNG, "resized"), (PNG, "up to date"), (JPEG, "resized"):
        put(tmp_path, {"mark": mark})
        assert resize("photos --out web --watermark logo", env=env).counts == {verdict: 1}


def lengthen(path):
    status = path.stat()
    path.write_bytes(path.read_bytes() + b"\0")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def backdate(path):
    os.utime(path, (1e9, 1e9))


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lengthen, "photos/a.jpg"),
        (backdate, "photos/a.jpg"),
        (lengthen, "web/a-30.webp"),
        (backdate, "web/a-30.webp"),
        (os.remove, "web/a-60.webp"),
    ],
)
def test_a_change_redoes_that_picture_alone(resize, tmp_path, web, first, change, name):
    change(tmp_path / name)
    assert resize(LINE).counts == {"resized": 1, "up to date": 1}
    assert rewritten(first, web) == {"a-30.webp", "a-60.webp"}


def test_a_deleted_manifest_comes_back(resize, web, first):
    manifest = (web / "manifest.json").read_bytes()
    (web / "manifest.json").unlink()
    assert resize(LINE).counts == {"up to date": 2}
    assert (web / "manifest.json").read_bytes() == manifest


@pytest.mark.parametrize(
    ("damage", "counts"),
    [
        (lambda text: b"", {"resized": 2}),
        (lambda text: b"\0\xff" * 999, {"resized": 2}),
        (lambda text: text.replace(b'"version":1', b'"version":999'), {"resized": 2}),
        (lambda text: text[: text.index(b"\n") + 40], {"resized": 1, "up to date": 1}),
        (lambda text: b"?\n" + text, {"up to date": 2}),
    ],
    ids=["empty", "noise", "unknown version", "cut off", "one bad line"],
)
def test_a_damaged_journal_costs_only_time(resize, web, first, damage, counts):
    (web / JOURNAL).write_bytes(damage((web / JOURNAL).read_bytes()))
    assert resize(LINE).counts == counts
    assert resize(LINE).counts == {"up to date": 2}


def test_the_journal_does_not_grow_with_the_runs(resize, web, first):
    lines = len((web / JOURNAL).read_text().splitlines())
    for flags in "--force", "--force", "":
        resize(f"{LINE} {flags}")
    assert len((web / JOURNAL).read_text().splitlines()) == lines


def put_version_1(folder, key):
    put(folder, {"café-30.webp": b"sample", JOURNAL: VERSION_1.replace("KEY", key).encode()})
    os.utime(folder / "café-30.webp", ns=(0, 1_700_000_000_500_000_000))


def test_a_journal_of_version_1_tells_what_is_up_to_date(resize, photos, web):
    line = "photos --out web --widths 30 --formats webp"
    put(photos, {"café.jpg": JPEG})
    # The key depends on where the source lies, so a first run must tell it.
    resize(line)
    put_version_1(web, json.loads((web / JOURNAL).read_text().splitlines()[0])["key"])
    assert resize(line).counts == {"up to date": 1}
    [entry] = json.loads((web / "manifest.json").read_text())["pictures"]
    assert entry == {
        "source": {"name": "café.jpg", "format": "jpeg", "width": 120, "height": 80},
        "variants": [
            {"name": "café-30.webp", "format": "webp", "width": 30, "height": 20, "bytes": 6}
        ],
        "srcset": {"webp": "caf%C3%A9-30.webp 30w"},
        "thumbhash": "AAECAw==",
        "color": "#102030",
    }


def test_a_journal_of_version_1_tells_results_from_inputs(resize, photos):
    put(photos, {"café.jpg": JPEG})
    put_version_1(photos, "00" * 16)
    assert resize("photos --out photos --widths 30 --formats webp").counts == {"resized": 1}
    assert names(photos) == ["café-30.webp", "café.jpg", "manifest.json"]
    assert shape(photos / "café-30.webp") == ("WEBP", 30, 20)
