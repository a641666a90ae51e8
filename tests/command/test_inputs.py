"""What is taken for a picture, what is passed over, and what is a bad file."""

import json
import os
import subprocess

import pytest

from pictures.drawing import photo, save

from .running import JPEG, PNG, names, put, shape

# Root reads any file unless it gives up the right to.
AS_A_USER = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)


def named(done):
    """The files that the standard error names, one a line."""
    return sorted(line.split(": ")[1] for line in done.errors.splitlines())


def test_bad_files_are_named_and_the_rest_goes_on(resize_on_each, photos, web):
    put(photos, {"cut.png": PNG[:90], "empty.jpg": b"", "text.WEBP": b"hello", "z.jpg": JPEG})
    put(photos, {"cut without extension": PNG[:90]})
    os.mkfifo(photos / "pipe.jpg")
    (photos / "dangling.jpg").symlink_to("nowhere")
    done = resize_on_each("photos missing.jpg --out web", status=1)
    bad = sorted(path.name for path in photos.iterdir() if path.name != "z.jpg")
    assert named(done) == ["missing.jpg", *(f"photos/{name}" for name in bad)]
    assert done.counts == {"resized": 1, "failed": 7}
    assert names(web) == ["z.jpg"]


def test_what_is_no_picture_is_passed_over_unless_it_is_named(resize, photos, web):
    put(photos, {"a.xmp": b"<x/>", "empty": b"", "._a.jpg": b"\0\5\x16\7", "film.mov": b""})
    os.truncate(photos / "film.mov", 20 << 30)
    os.mkfifo(photos / "pipe")
    (photos / "device").symlink_to("/dev/zero")
    (photos / "dangling").symlink_to("nowhere")
    others = [f"photos/{path.name}" for path in sorted(photos.iterdir())]
    put(photos, {"a.jpg": JPEG})

    done = resize("photos --out web")
    assert (done.counts, done.errors) == ({"resized": 1, "passed over": 7}, "")
    assert named(resize("--out web", *others, status=1)) == others
    assert names(web) == ["a.jpg"]


def test_a_format_that_the_settings_leave_out_is_passed_over(resize, photos):
    put(photos, {"a.jpg": JPEG, "b.png": PNG})
    done = resize("photos --out web", env={"PANTOGRAPH_LIMITS__INPUT_FORMATS": "jpeg"})
    assert done.counts == {"resized": 1, "passed over": 1}


def test_what_may_not_be_read_or_written(resize, photos, web):
    put(photos, dict.fromkeys(("a.jpg", "b.jpg", "c.txt", "shut/d.jpg", "full/e.jpg"), JPEG))
    (web / "full").mkdir(0o555, parents=True)
    for name in "b.jpg", "c.txt", "shut":
        (photos / name).chmod(0)
    done = resize("photos --out web", status=1, wrapper=AS_A_USER)
    (photos / "shut").chmod(0o755)
    assert named(done) == ["photos/b.jpg", "photos/full/e.jpg", "photos/shut"]
    assert done.errors.count("Permission denied") == 3
    assert names(web) == ["a.jpg"]


# As NFS does when a quota is used up: each write succeeds, and the close fails.
OVER_QUOTA = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

int close(int descriptor) {
    char link[64], path[4096] = {0};
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    int is_lost = readlink(link, path, sizeof path - 1) > 0 && strstr(path, "/web/full/");
    int status = syscall(SYS_close, descriptor);
    if (is_lost) errno = EDQUOT;
    return is_lost ? -1 : status;
}
"""


def test_a_write_that_fails_only_on_closing_is_no_result(resize, tmp_path, photos, web):
    put(photos, {"a.jpg": JPEG, "full/b.jpg": JPEG})
    library = tmp_path / "over-quota.so"
    build = ["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library]
    subprocess.run(build, input=OVER_QUOTA, text=True, check=True)
    done = resize("photos --out web", status=1, env={"LD_PRELOAD": str(library)})
    assert named(done) == ["photos/full/b.jpg"]
    assert "quota exceeded" in done.errors
    assert names(web) == ["a.jpg"]
    assert resize("photos --out web").counts == {"resized": 1, "up to date": 1}


def test_links_are_followed_but_not_in_circles(resize, tmp_path, photos, web):
    put(tmp_path, {"photos/sub/a.jpg": JPEG, "else/b.jpg": JPEG, "beside.jpg": JPEG})
    links = {
        "photos/album": "../else",
        "photos/c.jpg": "sub/a.jpg",
        "photos/self": "self",
        "photos/sub/up": "..",
        "photos/above": "..",
        "else/back": "../photos",
    }
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    resize("photos --out web")
    assert names(web) == ["album/b.jpg", "c.jpg", "sub/a.jpg"]


def test_names_need_not_be_utf8(resize, photos, web):
    stem = os.fsdecode(b"\xff/caf\xe9")
    put(photos, {f"{stem}.jpg": JPEG})
    resize("photos --out web --widths 30")
    assert names(web) == ["manifest.json", f"{stem}-30.jpg"]
    [entry] = json.loads((web / "manifest.json").read_text())["pictures"]
    assert entry["srcset"] == {"jpeg": "%FF/caf%E9-30.jpg 30w"}
    assert resize("photos --out web --widths 30").counts == {"up to date": 1}


def test_a_file_that_is_given_twice_is_one_input(resize, photos):
    put(photos, {"a.jpg": JPEG})
    assert resize("photos photos/a.jpg ./photos/ --out web").counts == {"resized": 1}


@pytest.mark.parametrize(
    ("first", "second", "flags"),
    [
        ("one/a.jpg", "one/a.png", "--format webp"),
        ("one/sub/a.jpg", "two/sub/a.jpg", ""),
        ("one/a.jpg", "two/a.png", "--widths 30 --formats avif"),
        ("one/a.jpeg", "one/a.tif", ""),
    ],
)
def test_two_inputs_that_would_share_a_name(resize, tmp_path, web, first, second, flags):
    content = {".png": PNG, ".tif": save(photo(), "TIFF")}
    put(tmp_path, {name: content.get(name[-4:], JPEG) for name in (first, second, "two/z.jpg")})
    done = resize(f"one two --out web {flags}", status=1)
    assert named(done) == [first, second]
    assert done.counts == {"resized": 1, "failed": 2}
    assert all(name.startswith(("z", "manifest")) for name in names(web))


def test_a_new_input_does_not_take_the_name_of_an_earlier_result(resize, photos, web):
    put(photos, {"a.jpg": JPEG})
    resize("photos --out web --format webp")
    put(photos, {"a.png": save(photo(9, 9), "PNG")})
    assert resize("photos --out web --format webp", status=1).counts == {"failed": 2}
    assert shape(web / "a.webp") == ("WEBP", 120, 80)


def test_a_name_that_ends_in_a_width_is_no_clash(resize, photos, web):
    put(photos, {"a.jpg": JPEG, "a-30.png": PNG})
    resize("photos --out web --widths 30 --formats webp")
    assert names(web) == ["a-30-30.webp", "a-30.webp", "manifest.json"]


def test_a_result_that_cannot_be_made_leaves_the_others(resize, photos, web):
    put(photos, {"a.png": save(photo(900, 600), "PNG")})
    for _ in range(2):
        done = resize("photos --out web --widths 20,900 --formats jpeg --max-bytes 2kB", status=1)
        assert "photos/a.png: a-900.jpeg is not made" in done.errors
        assert names(web) == ["a-20.jpeg", "manifest.json"]
