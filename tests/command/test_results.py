"""What is written, under which names, and what the user is told."""

import json
import os
import pty
import re
from contextlib import suppress

import pytest

from pictures.drawing import animate, cutout, flat, moving_square, photo, save
from pictures.files import heic, svg
from service import run

from .running import JPEG, PNG, names, put, put_many, shape


def test_a_folder_keeps_its_layout(resize_on_each, tmp_path, photos, web):
    put(photos, {"a.jpg": JPEG, "süd west/deep/b.PNG": PNG, "notes/read me.txt": b"hello"})
    put(tmp_path, {"else/extra.heic": heic(photo(120, 80))})
    done = resize_on_each("photos else/extra.heic --out web --width 60 --format webp")
    assert names(web) == ["a.webp", "extra.webp", "süd west/deep/b.webp"]
    assert {shape(web / name) for name in names(web)} == {("WEBP", 60, 40)}
    assert not (web / "notes").exists()
    summary = r"Resized 3 pictures in \d+\.\d\d s on (.+); 1 passed over\.\n"
    [name] = re.fullmatch(summary, done.output).groups()
    assert (name == "the CPU") == (resize_on_each.device == "cpu")
    assert done.errors == ""


@pytest.mark.parametrize(
    ("flags", "query"),
    [
        ("--width 300 --format webp", "width=300&format=webp"),
        ("--width 90 --height 90 --fit cover --rotate -90", "w=90&h=90&fit=cover&rotate=270"),
        ("--max-bytes 9kB --width=400", "max_bytes=9000&width=400"),
        ("--width 99 --fast-decode=false --grayscale", "width=99&fast_decode=0&grayscale=1"),
    ],
)
def test_it_writes_the_servers_bytes(resize_on_each, server, photos, web, flags, query):
    # Of several chunks, the last of which is not full.
    source = save(photo(900, 600, grain=20), "JPEG", quality=95)
    put(photos, {"a.jpg": source})
    # The folder comes last, where a boolean flag could take it for its value.
    resize_on_each(f"--out web {flags} photos")
    [name] = names(web)
    assert (web / name).read_bytes() == server.post(f"/resize?{query}", source).body


def test_every_option_is_a_flag(cpu):
    parameters = cpu.get("/openapi.json").json()["paths"]["/variants"]["post"]["parameters"]
    options = {each["name"] for each in parameters if each["in"] == "query"}
    flags = re.findall(r"^ +--([a-z-]+)", run("resize", "--help").stdout, re.MULTILINE)
    assert options - {flag.replace("-", "_") for flag in flags} == {"expires", "signature"}


def test_without_a_format_the_picture_decides(resize_on_each, photos, web):
    files = {
        "a.JPG": JPEG,
        "a.png": PNG,
        "misnamed.png": JPEG,
        "bare": PNG,
        "scan.001": JPEG,
        "opaque.tif": save(photo(120, 80), "TIFF"),
        "clear.tif": save(cutout(120, 80), "TIFF"),
        "moving.gif": animate(moving_square(), "GIF", duration=50),
        "drawing.svg": svg('<circle r="20"/>'),
    }
    put(photos, files)
    resize_on_each("photos --out web --width 24")
    assert {name: shape(web / name)[0] for name in names(web)} == {
        "a.JPG": "JPEG",
        "a.png": "PNG",
        "misnamed.jpeg": "JPEG",
        "bare.png": "PNG",
        "scan.001.jpeg": "JPEG",
        "opaque.jpeg": "JPEG",
        "clear.png": "PNG",
        "moving.gif": "GIF",
        "drawing.png": "PNG",
    }


def test_widths_and_their_manifest(resize_on_each, server, photos, web):
    put(photos, {"a, b/c.jpg": JPEG, "z.png": PNG})
    resize_on_each("photos --out web --widths 60,30,500,600 --formats jpeg,avif --url-prefix /i/")
    made = [(kind, width) for kind in ("avif", "jpeg") for width in (30, 60, 120)]
    wanted = [f"{stem}-{width}.{kind}" for stem in ("a, b/c", "z") for kind, width in made]
    assert names(web) == sorted([*wanted, "manifest.json"])

    top, nested = json.loads((web / "manifest.json").read_text())["pictures"]
    assert top["source"] == {"name": "z.png", "format": "png", "width": 120, "height": 80}
    assert [variant["name"] for variant in nested["variants"] + top["variants"]] == wanted
    for variant in nested["variants"] + top["variants"]:
        path = web / variant["name"]
        assert shape(path) == (variant["format"].upper(), variant["width"], variant["height"])
        assert path.stat().st_size == variant["bytes"]
    candidates = [f"/i/a%2C%20b/c-{width}.avif {width}w" for width in (30, 60, 120)]
    assert nested["srcset"]["avif"] == ", ".join(candidates)
    reply = server.post("/variants?widths=60,30,500,600&formats=jpeg,avif", PNG)
    assert f'"thumbhash":"{top["thumbhash"]}","color":"{top["color"]}"'.encode() in reply.body


def test_presets_and_watermarks_come_from_the_settings(resize, start, tmp_path, photos, web):
    put(tmp_path, {"photos/a.png": PNG, "mark.png": save(flat((255, 0, 0), 9, 9), "PNG")})
    settings = f"""
        presets.thumb = {{ width = 50, watermark = "logo" }}
        presets.set = {{ widths = [20, 40], formats = ["webp"] }}
        watermarks.logo.file = "{tmp_path}/mark.png"
    """
    (tmp_path / "settings.toml").write_text(settings)
    resize("photos --out web --config settings.toml --preset thumb")
    assert (web / "a.png").read_bytes() == start(settings).post("/resize?preset=thumb", PNG).body
    resize("photos --out set --config settings.toml --preset set")
    assert names(tmp_path / "set") == ["a-20.webp", "a-40.webp", "manifest.json"]


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--width 0", 1, "width must be a whole number"),
        ("--widht 9", 2, "--width"),
        ("--formats webp", 1, "widths is needed"),
        ("--widths 9 --width 9", 1, "both given"),
        ("--preset none", 1, "not in the settings"),
    ],
)
def test_a_wrong_option_stops_it_before_it_writes(resize, photos, web, flags, status, cause):
    put(photos, {"a.jpg": JPEG})
    assert cause in resize(f"photos --out web {flags}", status=status).errors
    assert not web.exists()


@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o007, 0o660)])
def test_permissions_follow_the_umask(resize, photos, web, umask, mode):
    put(photos, {"a.jpg": JPEG})
    resize("photos --out web --widths 9", umask=umask)
    assert {path.stat().st_mode & 0o777 for path in web.iterdir()} == {mode}


def test_a_terminal_gets_a_progress_bar(resize, photos):
    put_many(photos, JPEG, 20)
    screen, terminal = pty.openpty()
    with resize.start("photos --out web", stderr=terminal, env={"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        # Reading fails once the program has closed its end.
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                shown += chunk
        os.close(screen)
        assert process.stdout.read().startswith("Resized 20 pictures")
    assert re.search(rb"\d+/20 files", shown)


def test_it_waits_where_the_server_would_refuse(resize_on_each, photos):
    put_many(photos, save(photo(900, 600), "JPEG"), 40)
    tight = {
        "MEMORY_BYTES": "12 MiB",
        "QUEUE_JOBS": "1",
        "ADMISSION_WAIT": "1ms",
        "QUEUE_TIMEOUT": "1ms",
        "PROCESSING_TIMEOUT": "1ms",
    }
    env = {f"PANTOGRAPH_LIMITS__{name}": value for name, value in tight.items()}
    assert resize_on_each("photos --out web --width 800", env=env).counts == {"resized": 40}
