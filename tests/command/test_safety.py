"""No input is overwritten, and no result becomes an input."""

import os

import pytest

from .running import JPEG, PNG, names, put, shape

REFUSAL = "is among the inputs, and is not overwritten"


@pytest.mark.parametrize(
    "line",
    [
        "photos/a.png --out photos",
        "photos --out photos",
        "photos --out photos/../photos/.",
        "photos --out alias",
        "alias --out photos",
        "other photos/a.png --out photos --format png",
        ". --out photos",
    ],
)
def test_an_input_stays_as_it_is(resize, tmp_path, photos, line):
    put(tmp_path, {"photos/a.png": PNG, "a.png": PNG, "other/b.png": PNG})
    (tmp_path / "alias").symlink_to("photos")
    assert f"a.png {REFUSAL}" in resize(f"{line} --width 9 --force", status=1).errors
    assert (photos / "a.png").read_bytes() == PNG


def test_a_width_does_not_land_on_another_input(resize, photos):
    put(photos, {"a.jpg": JPEG, "a-30.png": PNG})
    done = resize("photos --out photos --widths 30 --formats png", status=1)
    assert f"photos/a.jpg: photos/a-30.png {REFUSAL}" in done.errors
    assert (photos / "a-30.png").read_bytes() == PNG


def test_the_manifest_does_not_replace_a_file_among_the_inputs(resize, photos):
    put(photos, {"a.jpg": JPEG, "manifest.json": b"{}"})
    assert REFUSAL in resize("photos --out photos --widths 30", status=1).errors
    assert (photos / "manifest.json").read_bytes() == b"{}"


def test_a_file_that_an_input_links_to_stays(resize, tmp_path, photos, web):
    put(tmp_path, {"photos/a.png": PNG, "web/a.png": PNG})
    (photos / "z").mkdir()
    (photos / "z/last.png").symlink_to(web / "a.png")
    assert resize("photos --out web --width 9", status=1).counts == {"resized": 1, "failed": 1}
    assert (web / "a.png").read_bytes() == PNG


def test_a_folder_of_the_results_that_leads_back_to_the_inputs(resize, photos, web):
    put(photos, {"sub/a.png": PNG})
    web.mkdir()
    (web / "sub").symlink_to(photos / "sub")
    assert REFUSAL in resize("photos --out web --width 9", status=1).errors
    assert (photos / "sub/a.png").read_bytes() == PNG


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_link_in_a_results_place_is_replaced_and_not_written_through(resize, photos, web, link):
    put(photos, {"a.png": PNG})
    web.mkdir()
    link(photos / "a.png", web / "a.png")
    resize("photos --out web --width 9")
    assert shape(web / "a.png") == ("PNG", 9, 6)
    assert (photos / "a.png").read_bytes() == PNG


def test_out_inside_an_input_is_not_walked(resize, photos):
    put(photos, {"a.jpg": JPEG, "sub/b.jpg": JPEG})
    (photos / "shortcut").symlink_to("web/sub")
    for width in 30, 60:
        assert resize(f"photos --out photos/web --width {width}").counts["resized"] == 2
        assert names(photos / "web") == ["a.jpg", "sub/b.jpg"]
        assert shape(photos / "web/a.jpg")[1] == width


def test_results_beside_their_sources_do_not_become_inputs(resize, photos):
    put(photos, {"sub/a.jpg": JPEG})
    for flags in "--format webp", "--widths 30", "--format webp --width 60", "--widths 30,60":
        assert resize(f"photos --out photos {flags}").counts == {"resized": 1}
    made = ["manifest.json", "sub/a-30.jpg", "sub/a-60.jpg", "sub/a.jpg", "sub/a.webp"]
    assert names(photos) == made
    assert shape(photos / "sub/a.webp") == ("WEBP", 60, 40)


def test_results_may_be_the_inputs_of_a_run_to_another_folder(resize, photos):
    put(photos, {"a.jpg": JPEG})
    resize("photos --out web")
    assert resize("web --out small --width 9").counts == {"resized": 1}
