"""Results that outlast the process, in a folder and in a bucket."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from service import ROOT, run
from watching import eventually, metric

from .published import BEARER, PHOTO, purge, tier
from .samples import RED, WHITE, flat, pixels, save, stage_count

FOREIGN = b"Somebody else's."


def test_a_result_outlasts_a_restart(start_cached, photo, store):
    with start_cached(store) as server:
        first = server.get(PHOTO, width=30, format="webp")
    server = start_cached(store)
    replies = [server.get(PHOTO, width=30, format="webp") for _ in range(2)]
    assert [tier(it) for it in (first, *replies)] == ["miss", "stored", "memory"]
    for reply in replies:
        assert (reply.body, reply.size, reply.route) == (first.body, first.size, first.route)
        for name in "Content-Type", "ETag", "Cache-Control":
            assert reply.headers[name] == first.headers[name]
    assert photo.sent == [200]
    assert stage_count(server, "resize") == 0
    assert metric(server, "cache_hits_total", tier="stored") == 1
    assert metric(server, "store_errors_total") == 0


def test_a_stored_result_keeps_its_warning(start_cached, local, folder_store):
    for expected in "miss", "stored":
        with start_cached(folder_store, local) as server:
            reply = server.get("/image/local/cut.png", BEARER, partial="true")
        assert (tier(reply), reply.headers["Pantograph-Warning"]) == (expected, "partial")


def test_two_replicas_share_their_work(start_cached, photo, store):
    one, other = start_cached(store), start_cached(store)
    made = one.get(PHOTO, width=30)
    assert eventually(lambda: store.holds(2))
    shared = other.get(PHOTO, width=30)
    assert (tier(shared), shared.body, photo.sent) == ("stored", made.body, [200])
    assert tier(other.get(PHOTO, width=40)) == "miss"
    assert eventually(lambda: store.holds(3))
    assert tier(one.get(PHOTO, width=40)) == "stored"


def test_replicas_that_write_the_same_entries_leave_them_whole(start_cached, photo, store):
    replicas = [start_cached(store, "bytes = 0") for _ in range(2)]
    asks = [(replica, width) for width in range(10, 30) for replica in replicas * 2]
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda ask: ask[0].get(PHOTO, width=ask[1]), asks))
    assert [reply.size[0] for reply in replies] == [width for _, width in asks]
    for replica in replicas:
        assert metric(replica, "store_errors_total", operation="damaged") == 0
        replica.stop()
    assert {entry.body for entry in store.results()} == {reply.body for reply in replies}


def test_access_is_checked_before_any_tier(start, origin, photo, folder_store):
    def start_with(rule):
        return start(f"""
            auth.api_keys = ["api-key"]
            sources.web = {{ location = "{origin.url}/base/", {rule} }}
            [cache]
            {folder_store.settings}
        """)

    with start_with("public = true") as server:
        tag = server.get(PHOTO, width=30).headers["ETag"]
    for rule, status in ("public = false", 401), ("public = true, widths = [60]", 403):
        server = start_with(rule)
        for expected in "stored", "memory":
            for method, headers in ("GET", {}), ("HEAD", {}), ("GET", {"If-None-Match": tag}):
                assert server.request(method, PHOTO, None, headers, width=30).status == status
            assert tier(server.get(PHOTO, BEARER, width=30)) == expected


def test_a_changed_preset_changes_the_key(start_cached, photo, folder_store):
    for width, expected in (30, "miss"), (40, "miss"), (30, "stored"):
        with start_cached(folder_store, f"[presets]\nthumb = {{ width = {width} }}") as server:
            reply = server.get(PHOTO, preset="thumb")
        assert (tier(reply), reply.size[0]) == (expected, width)


def test_a_changed_watermark_changes_the_key(start_cached, photo, folder_store, tmp_path):
    def marked(color, more=""):
        (tmp_path / "mark.png").write_bytes(save(flat(color, 10, 10)))
        settings = f'[watermarks.mark]\nfile = "{tmp_path}/mark.png"\n{more}'
        with start_cached(folder_store, settings) as server:
            return server.get(PHOTO, watermark="mark")

    replies = [marked(RED), marked(WHITE), marked(RED, "opacity = 0.5"), marked(RED, "tile = true")]
    assert [tier(reply) for reply in replies] == ["miss"] * 4
    assert len({reply.headers["ETag"] for reply in replies}) == 4
    assert (pixels(replies[1]) == WHITE).all(axis=2).sum() == 100
    assert tier(marked(RED)) == "stored"


def test_a_source_that_is_moved_keeps_none_of_its_results(start, origin, photo, folder_store):
    for folder, status in ("base", 200), ("moved", 404):
        source = f'[sources.web]\nlocation = "{origin.url}/{folder}/"'
        with start(f"{source}\n[cache]\n{folder_store.settings}") as server:
            assert server.get(PHOTO).status == status


def test_delete_spares_what_others_have_written(start_cached, photo, store):
    server = start_cached(store)
    server.get(PHOTO)
    assert eventually(lambda: store.holds(2))
    name = store.names()[0]
    beside = [f"{name}.bak", name[:-1], f"{name[:-1]}G", f"{name[:-2]}/{name[-41:]}", "notes.txt"]
    for each in beside:
        store.put(each, FOREIGN)
    purge(server)
    assert store.holds(0)
    assert [store.get(each) for each in beside] == [FOREIGN] * len(beside)


def test_a_bucket_takes_the_documented_lifecycle_rule(bucket_store):
    blocks = re.findall(r"```json\n(.*?)```", (ROOT / "docs/cache.md").read_text(), re.DOTALL)
    [rules] = [json.loads(block) for block in blocks if "Rules" in block]
    client, name = bucket_store.client, bucket_store.name
    client.put_bucket_lifecycle_configuration(Bucket=name, LifecycleConfiguration=rules)
    [rule] = client.get_bucket_lifecycle_configuration(Bucket=name)["Rules"]
    assert rule["Filter"]["Prefix"].endswith("/pantograph-v1/")


@pytest.mark.parametrize("location", ["ftp://127.0.0.1/results", "s3://", "s3://results/a/../b"])
def test_a_location_that_can_never_work_stops_the_start(location):
    ended = run(
        "--listen", "127.0.0.1:0", "--device", "cpu", env={"PANTOGRAPH_CACHE__LOCATION": location}
    )
    assert ended.returncode != 0
    assert "cache.location" in ended.stderr
