"""When a source is asked again, and what that costs."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from watching import eventually, metric

from .origin import redirect
from .published import BEARER, BRIEF, PHOTO, RED_PNG, Published, is_red, let_expire, tier
from .samples import MAP, PNG, assert_shows, stage_count


def test_all_sizes_and_info_share_a_download(start_cached, photo):
    server = start_cached()
    assert [tier(server.get(PHOTO, width=it)) for it in (30, 40, 50)] == ["miss"] * 3
    assert tier(server.get(PHOTO, width=30)) == "memory"
    assert server.get("/info/web/photo.png").json()["width"] == 120
    assert photo.sent == [200]


def test_simultaneous_sizes_share_a_download(start_cached, photo):
    server = start_cached()
    widths = list(range(10, 42))
    with ThreadPoolExecutor(len(widths)) as pool:
        replies = list(pool.map(lambda width: server.get(PHOTO, width=width), widths))
    assert [reply.size[0] for reply in replies] == widths
    assert photo.sent == [200]


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified"])
def test_an_expired_result_is_revalidated_without_a_body(start_cached, photo, validator):
    photo.validators = [validator]
    server = start_cached(time_to_live=BRIEF)
    first = server.get(PHOTO)
    for _ in range(2):
        let_expire()
        again = server.get(PHOTO)
        assert (tier(again), again.body) == ("memory", first.body)
    assert photo.sent == [200, 304, 304]


def test_one_revalidation_serves_all_sizes_after_a_restart(start_cached, photo, store):
    with start_cached(store) as server:
        for width in 30, 40:
            server.get(PHOTO, width=width)
    # Its record was written at least this long ago.
    time.sleep(1)
    server = start_cached(store, time_to_live="1s")
    assert [tier(server.get(PHOTO, width=it)) for it in (30, 40)] == ["stored"] * 2
    assert photo.sent == [200, 304]


def test_without_validators_the_same_bytes_are_not_rendered_again(start_cached, photo):
    photo.validators = []
    server = start_cached(time_to_live=BRIEF)
    server.get(PHOTO)
    let_expire()
    assert tier(server.get(PHOTO)) == "memory"
    assert photo.sent == [200, 200]


@pytest.mark.parametrize("validators", [["ETag"], ["Last-Modified"], []], ids=str)
def test_a_changed_source_shows_in_all_sizes(start_cached, photo, folder_store, validators):
    photo.validators = validators
    server = start_cached(folder_store, time_to_live=BRIEF)
    tags = {width: server.get(PHOTO, width=width).headers["ETag"] for width in (30, 40)}
    photo.change(RED_PNG)
    let_expire()
    for width, tag in tags.items():
        assert is_red(server.get(PHOTO, {"If-None-Match": tag}, width=width))


def test_a_second_replica_does_not_prolong_the_time_to_live(start_cached, photo, folder_store):
    one, other = (start_cached(folder_store, time_to_live="600ms") for _ in range(2))
    one.get(PHOTO)
    photo.change(RED_PNG)
    time.sleep(0.3)
    other.get(PHOTO)
    other.get(PHOTO, width=30)
    time.sleep(0.31)
    assert is_red(other.get(PHOTO))
    assert is_red(other.get(PHOTO, width=30))


def test_a_date_says_nothing_in_the_second_of_a_change(start_cached, photo):
    photo.validators = ["Last-Modified"]
    # Not in the past, however slowly this runs.
    photo.modified = int(time.time()) + 600
    server = start_cached(time_to_live=BRIEF)
    server.get(PHOTO)
    photo.change(RED_PNG, seconds_later=0)
    let_expire()
    assert is_red(server.get(PHOTO))


def test_a_file_that_is_rolled_back_to_an_older_one_shows(start_cached, photo):
    photo.validators = ["Last-Modified"]
    server = start_cached(time_to_live=BRIEF)
    server.get(PHOTO)
    photo.change(RED_PNG, seconds_later=-60)
    let_expire()
    assert is_red(server.get(PHOTO))


def test_a_redirect_that_leads_to_another_file_shows(start_cached, origin, photo):
    other = origin.routes["/base/other.png"] = Published(RED_PNG)
    photo.validators = other.validators = ["Last-Modified"]
    other.modified = photo.modified
    origin.routes["/base/latest.png"] = redirect("/base/photo.png")
    server = start_cached(time_to_live=BRIEF)
    assert_shows(server.get("/image/web/latest.png"), MAP)
    origin.routes["/base/latest.png"] = redirect("/base/other.png")
    let_expire()
    assert is_red(server.get("/image/web/latest.png"))


def test_a_new_buster_asks_the_origin_past_every_tier(start_cached, origin, photo, folder_store):
    server = start_cached(folder_store, "[imgproxy]\nenabled = true")

    def by_imgproxy(buster):
        return server.get(f"/imgproxy/_/cb:{buster}/plain/{origin.url}/base/photo.png", BEARER)

    assert not is_red(server.get(PHOTO, v=1))
    assert not is_red(by_imgproxy("a"))
    photo.change(RED_PNG)
    assert is_red(server.get(PHOTO, v=2))
    assert is_red(by_imgproxy("b"))
    assert not is_red(server.get(PHOTO, v=1))
    assert photo.sent == [200] * 4


def test_a_304_after_expiry_costs_no_render_even_if_nothing_is_kept(start_cached, photo):
    tag = start_cached().get(PHOTO, width=30).headers["ETag"]
    server = start_cached(time_to_live=BRIEF)
    for _ in range(2):
        reply = server.get(PHOTO, {"If-None-Match": tag}, width=30)
        assert (reply.status, reply.headers["ETag"]) == (304, tag)
        let_expire()
    assert photo.sent == [200, 200, 304]
    assert metric(server, "cache_requests_total", result="miss") == 0
    assert stage_count(server, "resize") == 0


def test_a_bucket_is_revalidated_without_a_body(start_cached, bucket_store):
    bucket_store.put("photo.png", PNG)
    server = start_cached(
        None, f"[sources.bucket]\npublic = true\n{bucket_store.settings}", time_to_live=BRIEF
    )
    assert_shows(server.get("/image/bucket/photo.png"), MAP)
    let_expire()
    assert tier(server.get("/image/bucket/photo.png")) == "memory"
    assert metric(server, "source_requests_total", result="unchanged") == 1
    assert metric(server, "source_requests_total", result="downloaded") == 1
    bucket_store.put("photo.png", RED_PNG)
    let_expire()
    assert is_red(server.get("/image/bucket/photo.png"))


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified"])
def test_a_bucket_is_asked_by_the_validator_that_it_gave(start_cached, origin, photo, validator):
    photo.validators = [validator]
    source = f'[sources.bucket]\npublic = true\nlocation = "s3://base"\nendpoint = "{origin.url}"'
    server = start_cached(None, source, time_to_live=BRIEF)
    for _ in range(2):
        assert_shows(server.get("/image/bucket/photo.png"), MAP)
        let_expire()
    assert photo.sent == [200, 304]


def test_a_changed_file_in_a_folder_shows_at_once(start_cached, folder_store, tmp_path):
    (tmp_path / "photo.png").write_bytes(PNG)
    server = start_cached(folder_store, f'[sources.local]\nlocation = "{tmp_path}"\npublic = true')
    assert_shows(server.get("/image/local/photo.png"), MAP)
    assert eventually(folder_store.results)
    (tmp_path / "photo.png").write_bytes(RED_PNG)
    assert is_red(server.get("/image/local/photo.png"))
    (tmp_path / "photo.png").unlink()
    server.get("/image/local/photo.png").problem(404, "not_found")
    assert eventually(lambda: folder_store.holds(0))
