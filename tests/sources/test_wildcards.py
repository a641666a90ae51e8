"""Sources whose host the URL names, and the guard on their addresses.

Every URL here names a listener of the test's own. Those are all of one kind, loopback, so the other
kinds of address and the patterns for subdomains are left to the unit tests in src/source/.
"""

import base64
import hmac
from urllib.parse import quote

import pytest

from service import HOST

from .origin import Origin, answer, redirect
from .samples import MAP, PNG, RED, assert_shows, flat, save

BEARER = {"Authorization": "Bearer api-key"}
KEYED = 'auth.api_keys = ["api-key"]\n'
DIALECTS = "imgproxy.enabled = true\nimaginary.enabled = true\n"
ANY = '[sources.any]\nlocation = "*"\n'
LOOPBACK = 'allow_addresses = ["loopback"]\n'
PUBLIC = "public = true\n"
OPEN = DIALECTS + ANY + LOOPBACK + PUBLIC
# Each of these is 127.0.0.1.
SPELLINGS = [HOST, "localhost", "LOCALHOST", "127.1", "0x7f000001", "2130706433", f"user@{HOST}"]


def encoded(url):
    return base64.urlsafe_b64encode(url.encode()).decode().rstrip("=")


def imgproxy(url):
    return f"/imgproxy/_/{encoded(url)}"


def imaginary(url):
    return f"/imaginary/convert?type=png&url={quote(url, safe='')}"


def map_at(listener, host=HOST):
    return f"http://{host}:{listener.server_port}/base/map.png"


@pytest.fixture
def second():
    with Origin() as listener:
        listener.routes["/base/map.png"] = answer(PNG)
        yield listener


def test_a_public_wildcard_serves_any_host_in_both_dialects(start, origin, second):
    server = start(OPEN)
    for dialect in imgproxy, imaginary:
        for url in map_at(origin), map_at(second), map_at(origin, "localhost"):
            assert_shows(server.get(dialect(url)), MAP)


def test_the_url_reaches_its_host_as_written_and_each_is_another_file(start, origin, second):
    red = flat(RED)
    server = start(OPEN)
    assert_shows(server.get(imgproxy(map_at(origin))), MAP)
    second.routes["/base/map.png"] = answer(save(red))
    assert_shows(server.get(imgproxy(map_at(second))), red)
    for target in "/base/map.png?id=2", "/base%2Fmap.png", "/base//map.png", "/?id=1", "/a+b%20c":
        origin.routes[target] = answer(save(red))
        assert_shows(server.get(imgproxy(origin.url + target)), red)


def test_even_an_open_server_keeps_a_wildcard_that_is_not_public(start, elsewhere):
    server = start(DIALECTS + ANY + LOOPBACK)
    for dialect, status in (imgproxy, 403), (imaginary, 400):
        reply = server.get(dialect(map_at(elsewhere)))
        assert reply.status == status
        assert b"public = true" in reply.body


def test_a_key_opens_it_and_is_needed_for_a_cached_result_too(start, origin):
    server = start(KEYED + DIALECTS + ANY + LOOPBACK)
    for path in imgproxy(map_at(origin)), imaginary(map_at(origin)):
        assert_shows(server.get(path, BEARER), MAP)
        assert server.get(path).status == 401
        assert server.get(path, {"Authorization": "Bearer no"}).status == 401
    assert_shows(server.get(imaginary(map_at(origin)), key="api-key"), MAP)
    assert "Authorization" not in origin.last_headers


def test_imgproxys_signature_opens_it_for_that_url_only(start, origin, elsewhere):
    secrets = f'imgproxy.key = "{b"key".hex()}"\nimgproxy.salt = "{b"salt".hex()}"\n'
    server = start(secrets + DIALECTS + ANY + LOOPBACK)
    path = f"/{encoded(map_at(origin))}"
    digest = hmac.digest(b"key", b"salt" + path.encode(), "sha256")
    signature = base64.urlsafe_b64encode(digest).decode().rstrip("=")
    assert_shows(server.get(f"/imgproxy/{signature}{path}"), MAP)
    assert server.get(f"/imgproxy/{signature}/{encoded(map_at(elsewhere))}").status == 403
    assert server.get(imaginary(map_at(elsewhere))).status == 400


def test_our_own_routes_do_not_serve_a_wildcard(start, elsewhere):
    server = start(OPEN)
    for route in "image", "info":
        reply = server.get(f"/{route}/any/{quote(map_at(elsewhere), safe='')}")
        assert "wildcard" in reply.problem(404, "not_found")


@pytest.mark.parametrize("name", ["a_first", "z_last"])
def test_a_named_source_wins_and_is_not_guarded(start, origin, name):
    named = f'[sources.{name}]\nlocation = "{origin.url}/base/"\ncache_control = "max-age=7"\n'
    server = start(DIALECTS + ANY + PUBLIC + named)
    for dialect in imgproxy, imaginary:
        reply = server.get(dialect(map_at(origin)))
        assert (reply.status, reply.headers["Cache-Control"]) == (200, "max-age=7")
        assert b"allow_addresses" in server.get(dialect(f"{origin.url}/secret.png")).body
    assert set(origin.requests) == {"/base/map.png"}


def test_a_wildcard_does_not_step_in_where_a_named_source_refuses(start, elsewhere):
    named = f'[sources.web]\nlocation = "{elsewhere.url}/base/"\n{PUBLIC}widths = [30]\n'
    assert start(OPEN + named).get(imgproxy(map_at(elsewhere))).status == 403


@pytest.mark.parametrize("allowed", ["", 'allow_addresses = ["private", "link_local"]'])
def test_loopback_is_refused_however_it_is_written_and_whoever_asks(start, elsewhere, allowed):
    server = start(KEYED + DIALECTS + ANY + allowed)
    for host in SPELLINGS:
        url = map_at(elsewhere, host)
        for path, status in {
            imgproxy(url): 404,
            imgproxy(url.replace("http:", "https:")): 404,
            imaginary(url): 400,
            imaginary(url).replace("convert", "info"): 400,
        }.items():
            reply = server.get(path, BEARER)
            assert reply.status == status, host
            assert b"loopback" in reply.body, host
            assert b"allow_addresses" in reply.body, host


def test_allow_addresses_admits_every_spelling(start, origin):
    server = start(OPEN)
    for host in SPELLINGS:
        assert_shows(server.get(imgproxy(map_at(origin, host))), MAP)


def test_redirects_may_lead_to_another_allowed_host(start, origin, second):
    server = start(OPEN)
    for host in HOST, "localhost":
        origin.routes[f"/{host}"] = redirect(map_at(second, host))
        assert_shows(server.get(imgproxy(f"{origin.url}/{host}")), MAP)
    assert len(second.requests) == 2


def test_a_redirect_passes_on_no_secret_of_the_first_url(start, origin, second):
    origin.routes["/moved?token=hush"] = redirect(map_at(second))
    url = f"http://user:password@{HOST}:{origin.server_port}/moved?token=hush"
    assert_shows(start(OPEN).get(imgproxy(url)), MAP)
    assert "Authorization" in origin.last_headers
    assert "Authorization" not in second.last_headers
    assert "hush" not in str(second.last_headers)


def test_redirects_are_counted_and_stay_with_http(start, origin, elsewhere):
    server = start(OPEN + "redirects = 1")
    origin.routes["/once"] = redirect("/base/map.png")
    origin.routes["/twice"] = redirect("/away")
    origin.routes["/away"] = redirect(map_at(elsewhere))
    origin.routes["/ftp"] = redirect(map_at(elsewhere).replace("http:", "ftp:"))
    assert_shows(server.get(imgproxy(f"{origin.url}/once")), MAP)
    for target in "/twice", "/ftp":
        reply = server.get(imgproxy(origin.url + target))
        assert (reply.status, b"redirects" in reply.body) == (404, True), target


def test_a_named_source_does_not_follow_a_redirect_into_a_wildcard(start, origin, elsewhere):
    origin.routes["/base/moved"] = redirect(map_at(elsewhere))
    server = start(f'{OPEN}[sources.web]\nlocation = "{origin.url}/base/"')
    server.get("/image/web/moved").problem(502, "source_failed")
    assert server.get(imgproxy(f"{origin.url}/base/moved")).status == 404


def test_a_wildcard_is_for_http_only(start, folder, elsewhere):
    server = start(OPEN)
    file = folder / "map.png"
    for url in f"file://{file}", f"local://{file}", map_at(elsewhere).replace("http:", "ftp:"):
        reply = server.get(imgproxy(url))
        assert (reply.status, b"no source" in reply.body) == (404, True), url


def test_a_pattern_for_subdomains_leaves_out_the_domain_itself(start, elsewhere):
    pattern = f"http://*.localhost:{elsewhere.server_port}/"
    server = start(f'{DIALECTS}[sources.below]\nlocation = "{pattern}"\n{LOOPBACK}{PUBLIC}')
    reply = server.get(imgproxy(map_at(elsewhere, "localhost")))
    assert (reply.status, b"no source" in reply.body) == (404, True)


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "http_proxy", "ALL_PROXY"])
def test_only_a_named_source_goes_through_a_proxy(start, origin, second, variable):
    proxy = second
    proxy.routes[map_at(origin)] = answer(PNG)
    named = f'[sources.web]\nlocation = "{origin.url}/base/"'
    server = start(OPEN + named, env={variable: proxy.url})
    assert_shows(server.get(imgproxy(f"{origin.url}/secret.png")), MAP)
    assert_shows(server.get(imgproxy(map_at(origin))), MAP)
    assert origin.requests == ["/secret.png"]
    assert proxy.requests == [map_at(origin)]


def test_delete_forgets_one_hosts_file_with_any_query(start, origin, second):
    server = start(KEYED + DIALECTS + ANY + LOOPBACK)
    origin.routes["/base/map.png?size=2"] = answer(PNG)
    urls = [map_at(origin), f"{map_at(origin)}?size=2", map_at(second)]

    def tiers():
        return [server.get(imgproxy(url), BEARER).headers["Pantograph-Cache"] for url in urls]

    assert tiers() == ["miss"] * 3
    path = f"/image/any/{quote(urls[0], safe='')}"
    server.request("DELETE", path).problem(401, "unauthorized")
    server.request("DELETE", "/image/any/map.png", headers=BEARER).problem(404, "not_found")
    assert tiers() == ["memory"] * 3
    assert server.request("DELETE", path, headers=BEARER).status == 204
    assert len(origin.requests) == 2
    assert tiers() == ["miss", "miss", "memory"]


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ('location = "http://local*/"', "may only begin"),
        ('location = "http://*/"', "may only begin"),
        ('location = "http://*./"', "domain"),
        ('location = "*"\nallow_addresses = ["public"]', "allow_addresses"),
        ('location = "."\nallow_addresses = ["private"]', "allow_addresses"),
        ('location = "*"\nregion = "north"', "region"),
    ],
)
def test_a_bad_wildcard_stops_the_start(start, source, named):
    server = start(f"[sources.bad]\n{source}", wait=False)
    assert server.process.wait(10) != 0
    assert named in server.log
