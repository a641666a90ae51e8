"""Faces are listed by /info and kept by smart gravity. The model takes blue squares for faces."""

import io
import zipfile
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from service import PATIENCE, Server

from . import models
from .checks import render, rgba
from .drawing import BLACK, WHITE, flat, noise, save
from .files import exif
from .models import FACE
from .test_orientation import STORED

SMART = {"fit": "cover", "gravity": "smart"}
SQUARE = {"width": 160, "height": 160, **SMART}


@pytest.fixture(scope="module")
def finder(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("faces")
    (folder / "model.onnx").write_bytes(models.yunet())
    with Server(folder, 'faces.model = "model.onnx"', device=device) as server:
        yield server.wait_until_ready()


def scene(*faces, width=480, height=160, detail=None):
    """Each face is `(x, y, side)`. `detail` is the left of a patch that draws smart gravity."""
    pixels = flat(WHITE, width, height)
    if detail is not None:
        grain = noise(25, height // 4)[..., None].repeat(4, 0).repeat(4, 1)
        pixels[:, detail : detail + 100] = grain
    for x, y, side in faces:
        pixels[y : y + side, x : x + side] = FACE
    return pixels


def listed(server, file):
    reply = server.post("/info", file, faces="true")
    assert reply.status == 200, reply
    faces = reply.json()["faces"]
    return sorted((face["x"], face["y"], face["width"], face["height"]) for face in faces)


def assert_listed(server, file, faces, within=2):
    expected = sorted((x, y, side, side) for x, y, side in faces)
    np.testing.assert_allclose(listed(server, file), expected, atol=within, rtol=0)


def is_face(result):
    return result[..., 2] - result[..., 0] > 128


def assert_shows(result, *sides):
    """The result has whole faces of these sides, and no part of any other."""
    assert is_face(result).sum() == pytest.approx(sum(side**2 for side in sides), rel=0.02)


def test_faces_are_listed_only_when_asked_for(finder):
    faces = [(24, 16, 48), (200, 96, 24), (400, 40, 56)]
    file = save(scene(*faces), "PNG")
    assert_listed(finder, file, faces)
    assert "faces" not in finder.post("/info", file).json()


@pytest.mark.parametrize("size", [(1, 1), (700, 1), (3, 900), (100, 70)])
def test_a_picture_without_faces_has_none_and_is_still_cut(finder, size):
    file = save(flat(FACE[::-1], *size), "PNG")
    assert listed(finder, file) == []
    assert render(finder, file, width=1, height=1, **SMART).shape == (1, 1, 4)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "WEBP"])
def test_faces_are_in_the_pixels_of_the_source(finder, kind):
    face = (1500, 200, 160)
    assert_listed(finder, save(scene(face, width=2000, height=900), kind), [face], within=8)


@pytest.mark.parametrize("turn", STORED)
def test_faces_are_placed_on_the_upright_picture(finder, turn):
    face = (400, 16, 48)
    file = save(STORED[turn](scene(face, detail=20)), "JPEG", quality=95, exif=exif(turn))
    assert_listed(finder, file, [face])
    assert_shows(render(finder, file, **SQUARE), 48)


def test_a_face_too_large_for_the_model_is_found_on_a_smaller_copy(finder):
    face = (256, 32, 224)
    assert_listed(finder, save(scene(face, width=512, height=300), "PNG"), [face], within=4)


def test_a_face_cut_by_the_edge_is_listed_within_the_picture(finder):
    [(x, y, width, height)] = listed(finder, save(scene((456, 56, 48)), "PNG"))
    assert x + width == 480
    assert x < 468 and y < 80 < y + height


def test_a_transparent_face_is_not_seen(finder):
    pixels = np.dstack([scene((40, 40, 48), (400, 40, 48)), flat([255], 480, 160)])
    pixels[:, :240, 3] = 0
    assert_listed(finder, save(pixels, "PNG"), [(400, 40, 48)])


@pytest.mark.parametrize(("left", "detail"), [(0, 360), (120, 360), (432, 20)])
def test_a_face_comes_before_detail_at_the_edges_too(finder, server, left, detail):
    file = save(scene((left, 56, 48), detail=detail), "PNG")
    assert_shows(render(finder, file, **SQUARE), 48)
    assert_shows(render(server, file, **SQUARE))


def test_without_a_face_the_detail_is_kept(finder):
    result = render(finder, save(scene(detail=360), "PNG"), **SQUARE)
    assert (result[..., 0].std(axis=0) > 0).sum() == 100


def test_a_face_has_room_above_it(finder):
    pixels = scene((200, 56, 48), detail=280).swapaxes(0, 1)
    result = render(finder, save(pixels, "PNG"), **SQUARE)
    assert_shows(result, 48)
    assert is_face(result).any(axis=1).argmax() >= 48 / 3


@pytest.mark.parametrize(
    ("faces", "kept"),
    [
        ([(16, 56, 32), (128, 56, 32), (400, 56, 48)], [32, 32]),
        ([(16, 56, 16), (128, 56, 16), (400, 56, 56)], [56]),
        ([(160, 56, 56), (296, 56, 40)], [56]),
    ],
    ids=["two before one", "large before small", "nobody sliced"],
)
def test_groups(finder, faces, kept):
    assert_shows(render(finder, save(scene(*faces), "PNG"), **SQUARE), *kept)


def test_a_face_wider_than_the_result_is_centred(finder):
    pixels = scene((320, 56, 56))
    pixels[:8, 344:352] = BLACK
    result = render(finder, save(pixels, "PNG"), width=32, height=160, **SMART)
    assert np.flatnonzero(result[0, :, 0] < 128).mean() == pytest.approx(15.5, abs=3)


@pytest.mark.parametrize(
    "options",
    [
        {"crop": "160,0,320,160"},
        {"crop": "0,0,320,160", "flip": "horizontal"},
        {"crop": "0,160,160,320", "rotate": 90},
        {"crop": "0,0,160,320", "rotate": 270},
    ],
    ids=str,
)
def test_only_faces_in_the_turned_crop_count(finder, options):
    file = save(scene((16, 56, 56), (424, 56, 32), detail=170), "PNG")
    assert_shows(render(finder, file, **SQUARE, **options), 32)


def test_a_thumbnail_keeps_a_face_that_is_tiny_on_it(finder):
    file = save(scene((1856, 320, 64), width=2048, height=640, detail=200), "JPEG", quality=95)
    assert is_face(render(finder, file, width=40, height=40, **SMART)).sum() >= 9


def test_every_variant_keeps_the_face(finder):
    file = save(scene((416, 56, 48), detail=20), "PNG")
    options = {"widths": "160,80", "formats": "png", "ratio": "1:1", **SMART}
    reply = finder.post("/variants", file, {"Accept": "application/zip"}, **options)
    assert reply.status == 200, reply
    archive = zipfile.ZipFile(io.BytesIO(reply.body))
    assert_shows(rgba(archive.read("160.png")), 48)
    assert_shows(rgba(archive.read("80.png")), 24)


def test_searches_at_the_same_time_do_not_mix(finder):
    def search(left):
        assert_listed(finder, save(scene((left, 56, 40), width=left + 64), "PNG"), [(left, 56, 40)])

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(search, range(0, 440, 40)))


def test_faces_cannot_be_listed_without_a_model(server):
    reply = server.post("/info", save(scene(), "PNG"), faces="true")
    assert "faces.model" in reply.problem(400, "invalid_option")


BAD_MODELS = {
    "missing": (None, "No such file"),
    "empty": (b"", "not an ONNX model"),
    "web page": (b"<!DOCTYPE html><title>A model</title>", "not an ONNX model"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\nsize 232589\n", "Git LFS pointer"),
    "cut off": (models.yunet()[:5000], "cut off"),
    "another model": (models.other(), "not a YuNet model"),
    "unknown operator": (models.yunet(activation="Frobnicate"), "Frobnicate"),
    "other grids": (models.yunet(cell_factor=2), "does not run as a YuNet model"),
}


@pytest.mark.parametrize("name", BAD_MODELS)
def test_a_bad_model_stops_the_start(start, tmp_path, name):
    file, cause = BAD_MODELS[name]
    path = tmp_path / "model.onnx"
    if file is not None:
        path.write_bytes(file)
    server = start(f'faces.model = "{path}"', wait=False)
    assert server.process.wait(PATIENCE) == 1
    assert f"faces.model: {path}: " in server.log
    assert cause in server.log
    assert "panic" not in server.log
