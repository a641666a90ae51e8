"""The parameters that mail and advertising add to links."""

from service import run

from .test_access import signed

PATH = "/image/local/map.png"
SIGNING = 'auth.signing_keys = ["signing-key"]\n'


def test_they_change_neither_the_result_nor_its_place_in_the_cache(start_web, origin):
    server = start_web()
    plain = server.get("/image/web/map.png?width=60")
    for query in [
        "width=60&fbclid=a",
        "gclid=a&width=60&msclkid=b",
        "utm_source=a&utm_source=b&width=60&utm_=",
        "width=60&FBCLID&Utm_Medium=%FF",
        "width=60&utm%5Fterm=a=b",
    ]:
        reply = server.get(f"/image/web/map.png?{query}")
        assert (reply.body, reply.headers["Pantograph-Cache"]) == (plain.body, "memory"), query
    assert origin.requests == ["/base/map.png"]


def test_only_those_names_and_only_in_a_get_or_a_head(start, local, folder):
    server = start(local)
    assert server.request("HEAD", PATH, fbclid="a").size == (120, 80)
    assert server.get("/info/local/map.png", fbclid="a").json()["width"] == 120
    for name in "fbclid2", "xfbclid", "utm", "ütm_source":
        assert name in server.get(PATH, **{name: "a"}).problem(400, "invalid_option")
    server.get(PATH, width="fbclid").problem(400, "invalid_option")
    server.resize((folder / "map.png").read_bytes(), fbclid="a").problem(400, "invalid_option")


def test_a_signed_url_survives_them_and_nothing_else(start, local):
    server = start(SIGNING + local)
    url = signed(f"{PATH}?width=60&crop=0%2C0,120,80")
    for tracked in [
        f"{url}&fbclid=a&utm_source=b",
        url.replace("?", "?gclid=a&"),
        url.replace("&signature", "&utm_term=a%26width%3D9&signature"),
    ]:
        assert server.get(tracked).size == (60, 40), tracked
    assert server.get(f"{signed(PATH)}&fbclid=a").size == (120, 80)
    assert server.get(signed(PATH).replace("?", "?fbclid=a&")).size == (120, 80)
    server.get(f"{url}&fbclid=a&height=9").problem(403, "forbidden")
    server.get(f"{url.replace('width=60', 'width=61')}&fbclid=a").problem(403, "forbidden")
    server.get(PATH, fbclid="a").problem(401, "unauthorized")


def test_the_program_signs_a_link_that_already_has_them(start, local):
    server = start(SIGNING + local)
    url = run("sign", "--config", server.config, f"{PATH}?width=60&utm_source=mail").stdout.strip()
    reply = server.get(url)
    assert reply.status == 200, reply
    assert reply.size == (60, 40)


def test_a_source_url_keeps_its_own(start_web, origin):
    server = start_web("[imaginary]\nenabled = true")
    server.get("/imaginary/flip", url=f"{origin.url}/base/map.png?a=1&gclid=b", gclid="c")
    assert origin.requests == ["/base/map.png?a=1&gclid=b"]


def test_the_list_can_be_replaced_or_emptied(start, local):
    server = start(local, env={"PANTOGRAPH_SERVER__IGNORED_PARAMETERS": "ref,mc_*"})
    assert server.get(PATH, ref="a", mc_cid="b").status == 200
    server.get(PATH, fbclid="a").problem(400, "invalid_option")
    strict = start(f"server.ignored_parameters = []\n{local}")
    strict.get(PATH, fbclid="a").problem(400, "invalid_option")
