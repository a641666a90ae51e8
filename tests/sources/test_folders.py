"""Folders as sources."""

import os
from urllib.parse import quote

import pytest

from .samples import MAP, PNG, RED, assert_shows, flat, noise, save, scaled


def test_a_file_takes_the_options_of_an_upload(site):
    assert_shows(site.get("/image/local/map.png", width=60), scaled(MAP, 60, 40))


def test_names_are_percent_decoded(site):
    assert_shows(site.get("/image/local/" + quote("a b+c@é.png")), MAP)


@pytest.mark.parametrize(
    ("path", "status", "code"),
    [
        ("local/absent.png", 404, "not_found"),
        ("local/", 404, "not_found"),
        ("absent/map.png", 404, "not_found"),
        ("local/words.txt", 415, "unsupported_format"),
        ("local/cut.png", 422, "broken_image"),
        ("local/map.png?widht=3", 400, "invalid_option"),
    ],
)
def test_errors_are_problems_that_nobody_caches(site, path, status, code):
    reply = site.get(f"/image/{path}")
    reply.problem(status, code)
    assert reply.headers["Cache-Control"] == "no-store"


@pytest.mark.parametrize(
    "path",
    [
        "../secret.png",
        "%2e%2e/secret.png",
        "..%2Fsecret.png",
        "%252e%252e%252Fsecret.png",
        "..%5Csecret.png",
        "map.png/../../secret.png",
        "map.png%00",
        "%ff/../secret.png",
        "{parent}/secret.png",
    ],
)
def test_no_path_leads_outside(site, folder, path):
    path = path.format(parent=folder.parent)
    site.get(f"/image/local/{path}").problem(404, "not_found")
    assert site.get(f"/imgproxy/_/plain/local:///{path}").status == 404
    assert site.get(f"/imaginary/resize?width=9&file={path}").status == 400


def test_a_local_url_is_literal_but_for_its_host_and_query(start, tmp_path):
    for name in "a", "a b.png", "b%20c.png?":
        (tmp_path / name).write_bytes(save(flat(RED)))
    for name in "a#1.png", "a%20b.png", "a?1.png", "a ", "b%20c.png":
        (tmp_path / name).write_bytes(PNG)
    dialects = "[imgproxy]\nenabled = true\n[imaginary]\nenabled = true"
    server = start(f'[sources.local]\nlocation = "{tmp_path}"\n{dialects}')
    for rest in "/a#1.png", "/a%20b.png", "/b%20c.png?", "/a#1.png?v=1/2", "host/a#1.png":
        assert_shows(server.get(f"/imgproxy/_/plain/local://{quote(rest)}"), MAP)
    for name in "a?1.png", "a ":
        assert_shows(server.get("/imaginary/autorotate", file=name), MAP)
        assert_shows(server.get(f"/image/local/{quote(name)}"), MAP)


def test_several_slashes_are_as_one(site):
    assert_shows(site.get("/image/local//map.png/"), MAP)


def test_a_file_of_many_chunks_arrives_whole(start, tmp_path):
    samples = noise(700, 500)
    (tmp_path / "large.png").write_bytes(save(samples))
    server = start(f'[sources.own]\nlocation = "{tmp_path}"')
    assert_shows(server.get("/image/own/large.png"), samples, within=0)


def test_links_are_followed_only_inside(start, tmp_path):
    inside, beside = tmp_path / "pictures", tmp_path / "pictures-private"
    for place in inside, beside:
        place.mkdir()
        (place / "map.png").write_bytes(PNG)
    (inside / "alias.png").symlink_to("map.png")
    (inside / "out.png").symlink_to(beside / "map.png")
    (inside / "door").symlink_to(beside)
    (inside / "loop.png").symlink_to("loop.png")
    os.mkfifo(inside / "pipe.png")
    server = start(f'[sources.own]\nlocation = "{inside}"')
    assert_shows(server.get("/image/own/alias.png"), MAP)
    for path in "out.png", "door/map.png", "door", "loop.png", "pipe.png":
        assert str(tmp_path) not in server.get(f"/image/own/{path}").problem(404, "not_found")


def test_a_changed_or_deleted_file_shows_at_once(start, tmp_path):
    file = tmp_path / "picture.png"
    file.write_bytes(PNG)
    server = start(f'[sources.own]\nlocation = "{tmp_path}"')
    tag = server.get("/image/own/picture.png").headers["ETag"]
    file.write_bytes(save(flat(RED)))
    assert_shows(server.get("/image/own/picture.png", {"If-None-Match": tag}), flat(RED))
    file.unlink()
    server.get("/image/own/picture.png").problem(404, "not_found")
