"""Chromium and Firefox show our WebP and AVIF with the right pixels."""

import json
import os
import shutil
import signal
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

from pictures.checks import assert_alike, opened, resize
from pictures.drawing import cutout, photo, save
from service import HOST, PATIENCE, free_port

LAYOUTS = {
    "webp": {"format": "webp"},
    "avif-420": {"format": "avif", "subsampling": 420},
    "avif-444": {"format": "avif", "subsampling": 444},
}
PICTURES = {
    "pixel": photo(1, 1),
    "even": photo(128, 64),
    "odd": photo(131, 67),
    "alpha": cutout(131, 67),
    # In AVIF, these have two tiles and three.
    "wide": photo(4161, 67),
    "wider-alpha": cutout(8201, 9),
}
CASES = {f"{name}.{layout}": (name, layout) for name in PICTURES for layout in LAYOUTS}
# Each case has a twin that libwebp or libavif has written.
NAMES = [*CASES, *(f"twin-{case}" for case in CASES)]
PAGE = f"""<!DOCTYPE html><script type="module">
    for (const name of {json.dumps(NAMES)}) {{
        const image = new Image();
        image.src = name;
        const body = await image.decode().then(() => {{
            const {{ naturalWidth: width, naturalHeight: height }} = image;
            const context = new OffscreenCanvas(width, height).getContext("2d");
            context.drawImage(image, 0, 0);
            return context.getImageData(0, 0, width, height).data;
        }}, () => "");
        await fetch(name, {{ method: "POST", body }});
    }}
</script>"""
QUIET_FIREFOX = {
    "app.normandy.enabled": False,
    "app.update.enabled": False,
    "browser.newtabpage.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.downloads.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.search.update": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disablePrefetch": True,
    "network.trr.mode": 5,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
    # Whatever is left goes to a proxy that is not there, and to nowhere else.
    "network.proxy.type": 1,
    "network.proxy.http": HOST,
    "network.proxy.ssl": HOST,
    "network.proxy.no_proxies_on": HOST,
    "network.proxy.allow_bypass": False,
    "network.proxy.failover_direct": False,
}


class Gallery(ThreadingHTTPServer):
    """Serves the page and its files, and takes the pixels that a browser has drawn."""

    def __init__(self, files):
        super().__init__((HOST, 0), Visit)
        self.url = f"http://{HOST}:{self.server_port}/"
        self.files = {name: (opened(it).get_format_mimetype(), it) for name, it in files.items()}
        self.files[""] = ("text/html", PAGE.encode())
        self.drawn = {}
        self.is_complete = threading.Event()

    def wait(self):
        assert self.is_complete.wait(PATIENCE), f"the browser drew only {list(self.drawn)}"


class Visit(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.path[1:] not in self.server.files:
            self.send_error(404)
            return
        media_type, body = self.server.files[self.path[1:]]
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_POST(self):
        self.server.drawn[self.path[1:]] = self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(204)
        self.end_headers()
        if len(self.server.drawn) == len(NAMES):
            self.server.is_complete.set()

    def log_message(self, *_):
        pass


def visit_in_chromium(gallery, browser):
    with browser.new_context() as context:
        context.new_page().goto(gallery.url)
        gallery.wait()


def visit_in_firefox(gallery, profile):
    program = shutil.which(os.environ.get("PANTOGRAPH_TEST_FIREFOX", "firefox-esr"))
    assert program, "Install Firefox, or name it in PANTOGRAPH_TEST_FIREFOX."
    closed = dict.fromkeys(["network.proxy.http_port", "network.proxy.ssl_port"], free_port())
    lines = [
        f'user_pref("{name}", {json.dumps(value)});\n'
        for name, value in (QUIET_FIREFOX | closed).items()
    ]
    (profile / "user.js").write_text("".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile, gallery.url]
    env = os.environ | {"HOME": str(profile), "MOZ_CRASHREPORTER_DISABLE": "1"}
    with subprocess.Popen(command, env=env, start_new_session=True) as firefox:
        try:
            gallery.wait()
        finally:
            os.killpg(firefox.pid, signal.SIGKILL)


@pytest.fixture(scope="module")
def files(server):
    made = {}
    for case, (name, layout) in CASES.items():
        picture, options = PICTURES[name], LAYOUTS[layout]
        made[case] = resize(server, save(picture, "PNG"), quality=90, **options).body
        chroma = ":".join(str(options.get("subsampling", 420)))
        made[f"twin-{case}"] = save(
            picture, options["format"], quality=100, subsampling=chroma, speed=10
        )
    return made


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def drawn(request, files, tmp_path_factory):
    """Each file's RGBA bytes, which are empty if the browser has refused it."""
    with Gallery(files) as gallery:
        threading.Thread(target=gallery.serve_forever).start()
        try:
            if request.param == "chromium":
                visit_in_chromium(gallery, request.getfixturevalue("browser"))
            else:
                visit_in_firefox(gallery, tmp_path_factory.mktemp("firefox"))
        finally:
            gallery.shutdown()
    return gallery.drawn


@pytest.mark.parametrize("case", CASES)
def test_it_shows(device, drawn, files, case):
    name, layout = CASES[case]
    picture = PICTURES[name]
    assert drawn[case], "the browser cannot decode it"
    pixels, twin = (
        np.frombuffer(drawn[it], np.uint8).reshape(*picture.shape[:2], 4)
        for it in [case, f"twin-{case}"]
    )
    assert_alike(pixels, twin, worst=24, mean=2.5)
    assert np.abs(pixels[..., 3].astype(int) - twin[..., 3]).max() <= 4
    # Whoever wrote an AVIF, Firefox doubles its chroma more crudely than libavif, and Debian's
    # Chromium stretches its alpha as if the range were limited.
    if layout == "webp" or (layout == "avif-444" and "alpha" not in name):
        assert_alike(pixels, files[case], worst=3, mean=0.5)
    assert_alike(pixels, picture, worst=28, mean=4)
