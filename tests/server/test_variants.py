"""POST /variants, read by real clients."""

import email.policy
import http.client
import json

import pytest

from watching import metric

from .samples import PHOTO, PHOTO_PART, QUICK_THEN_SLOW, animation, decode, flat, form, part
from .wire import curl, node, tool

FOUR = "/variants?widths=30,60&formats=webp,jpeg"
NAMES = {"30.webp", "60.webp", "30.jpeg", "60.jpeg"}


def unpack(reply):
    """The pictures by name, and the manifest, which must be last and list just those."""
    assert reply.status == 200, reply
    head = f"Content-Type: {reply.headers['Content-Type']}\r\n\r\n".encode()
    message = email.message_from_bytes(head + reply.body, policy=email.policy.HTTP)
    *parts, last = message.iter_parts()
    assert not message.defects
    assert (last.get_filename(), last.get_content_type()) == ("manifest.json", "application/json")
    manifest, pictures = json.loads(last.get_content()), {}
    entries = {entry["name"]: entry for entry in manifest["variants"]}
    assert sorted(entries) == sorted(each.get_filename() for each in parts)
    for each in parts:
        name, file = each.get_param("name", header="Content-Disposition"), each.get_content()
        picture = pictures[name] = decode(file)
        kind, (width, height) = picture.format.lower(), picture.size
        facts = {"format": kind, "width": width, "height": height, "bytes": len(file)}
        assert entries[name] == facts | {"name": f"{width}.{kind}"}
        assert each.get_content_type() == f"image/{kind}"
    return pictures, manifest


def sizes(reply):
    return {name: picture.size for name, picture in unpack(reply)[0].items()}


def test_the_manifest(cpu):
    pictures, manifest = unpack(cpu.post(FOUR, PHOTO, url_prefix="/My Cat/"))
    info = cpu.post("/info", PHOTO).json()
    assert set(pictures) == NAMES
    assert (manifest["source"], manifest["errors"]) == (info, [])
    assert manifest["srcset"] == {
        kind: f"/My%20Cat/30.{kind} 30w, /My%20Cat/60.{kind} 60w" for kind in ["webp", "jpeg"]
    }


def test_the_manifest_has_the_placeholders_of_info(cpu):
    picture = flat((90, 60))
    manifest = unpack(cpu.post(FOUR, picture))[1]
    info = cpu.post("/info", picture, placeholder=True).json()
    assert manifest["color"] == info["color"] == "#c82828"
    # The first three bytes hold the mean colour; the rest depend on the size that was hashed.
    assert manifest["thumbhash"][:4] == info["thumbhash"][:4]


def test_node_reads_the_form(cpu):
    script = """
        const form = await (await fetch(url, { method: "POST", body: picture })).formData();
        const files = [...form].slice(0, -1).map(([name, file]) => [name, [file.type, file.size]]);
        return [Object.fromEntries(files), JSON.parse(await form.get("manifest.json").text())];
    """
    files, manifest = node(script, cpu.url + FOUR, PHOTO)
    assert set(files) == NAMES
    assert files == {v["name"]: [f"image/{v['format']}", v["bytes"]] for v in manifest["variants"]}


@pytest.mark.parametrize(
    ("accept", "kind"),
    [
        ("application/zip;q=0.1, */*", "multipart/form-data"),
        ("application/zip, */*;q=0.1", "application/zip"),
        ("application/zip, */*", "application/zip"),
        ("application/zip;q=0", "multipart/form-data"),
        ("application/*", "application/zip"),
    ],
)
def test_wildcards_count_in_the_choice_of_a_zip(cpu, accept, kind):
    assert cpu.post(FOUR, PHOTO, {"Accept": accept}).headers["Content-Type"].startswith(kind)


def test_curl_and_unzip_read_the_archive(cpu, tmp_path):
    archive, folder = tmp_path / "all.zip", tmp_path / "all"
    arguments = ["--data-binary", "@-", "-H", "Accept: application/zip", "-o", archive]
    assert (
        curl(*arguments, "-w", "%{content_type}", cpu.url + FOUR, stdin=PHOTO) == b"application/zip"
    )
    tool("unzip", archive, "-d", folder)
    assert tool("unzip", "-Z1", archive).split()[-1] == b"manifest.json"
    variants = json.loads((folder / "manifest.json").read_text())["variants"]
    expected = {each["name"]: (each["width"], each["height"]) for each in variants}
    assert {name: decode((folder / name).read_bytes()).size for name in NAMES} == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("widths=32,64&ratio=16:9", {"32.jpeg": (32, 18), "64.jpeg": (64, 36)}),
        ("widths=1&ratio=100:1", {"1.jpeg": (1, 1)}),
        ("widths=30&widths=60+30", {"30.jpeg": (30, 20), "60.jpeg": (60, 40)}),
        ("widths=30&formats=JPG,jpeg&formats=png", {"30.jpeg": (30, 20), "30.png": (30, 20)}),
        ("widths=120,500,900", {"120.jpeg": (120, 80)}),
        ("widths=20&dpr=2&rotate=90&format=gif", {"40.gif": (40, 60)}),
    ],
)
def test_sizes_and_names(cpu, query, expected):
    assert sizes(cpu.post(f"/variants?{query}", PHOTO)) == expected


def test_lists_from_a_forms_checkboxes(cpu):
    upload = form(part("widths", "30"), part("widths", "60"), PHOTO_PART)
    assert set(sizes(cpu.post("/variants", *upload))) == {"30.jpeg", "60.jpeg"}


def test_explicit_options_win_over_a_preset(start):
    server = start('presets.cards = { widths = [32], formats = ["webp"], ratio = "2:1" }')
    path = "/variants?preset=cards"
    assert sizes(server.post(path, PHOTO)) == {"32.webp": (32, 16)}
    assert sizes(server.post(path, PHOTO, widths=64)) == {"64.webp": (64, 32)}
    assert sizes(server.post(path, PHOTO, format="png")) == {"32.png": (32, 16)}
    assert sizes(server.post(path, PHOTO, height=9, fit="cover")) == {"32.webp": (32, 9)}


def test_at_most_32_results(cpu):
    widths = ",".join(map(str, range(1, 17)))
    assert len(sizes(cpu.post("/variants", PHOTO, widths=widths, formats="png,jpeg"))) == 32
    refused = cpu.post("/variants", PHOTO, widths=f"{widths},17", formats="png,jpeg")
    assert "32" in refused.problem(400, "invalid_option")


@pytest.mark.parametrize(
    "query", ["widths=", "widths=0", "widths=a", "formats=bmp&widths=9", "ratio=1:0&widths=9"]
)
def test_a_bad_list_or_ratio_is_named(cpu, query):
    detail = cpu.post(f"/variants?{query}", PHOTO).problem(400, "invalid_option")
    assert query.split("=")[0] in detail


def test_a_damaged_picture_gets_its_status(cpu):
    cpu.post(FOUR, PHOTO[:2000]).problem(422, "broken_image")


def test_a_result_that_cannot_be_made_is_listed(cpu):
    pictures, manifest = unpack(cpu.post("/variants?widths=9,120&formats=png&max_bytes=900", PHOTO))
    assert set(pictures) == {"9.png"}
    assert manifest["srcset"] == {"png": "9.png 9w"}
    [error] = manifest["errors"]
    assert (error["name"], error["code"]) == ("120.png", "unreachable_size")
    assert error["detail"]


def test_an_animation_moves_where_the_format_can(cpu):
    pictures, manifest = unpack(cpu.post("/variants?widths=30&formats=gif,webp,png", animation(3)))
    frames = {name: picture.n_frames for name, picture in pictures.items()}
    assert frames == {"30.gif": 3, "30.webp": 3, "30.png": 1}
    assert manifest["source"]["frames"] == 3


def test_a_part_arrives_before_the_last_is_made(start, dial):
    server = start()
    assert b'name="6000.jpeg"' in dial(server).post(QUICK_THEN_SLOW, PHOTO).through_first_jpeg()
    assert metric(server, "queue_depth") == 1


def test_a_reply_that_overruns_is_visibly_cut_off(start, dial):
    server = start('limits.processing_timeout = "2s"')
    widths = ",".join(map(str, range(2500, 2516)))
    path = f"/variants?widths={widths}&enlarge=true&formats=jpeg,avif&quality=100"
    with pytest.raises(http.client.IncompleteRead) as cut:
        dial(server).post(path, PHOTO).reply()
    assert b"manifest.json" not in cut.value.partial
