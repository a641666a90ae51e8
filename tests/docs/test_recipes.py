"""The code on the page of recipes runs as it is written, and the server takes what it signs."""

import json
import re
import subprocess
import sys
from html.parser import HTMLParser
from urllib.parse import parse_qs, urlsplit

import pytest
from PIL import Image

from page.conftest import browser  # noqa: F401
from service import PATIENCE, ROOT, Server, environment

from .pages import blocks, quoted, rows, sections

RECIPES = sections(ROOT / "docs/recipes.md")
[SETTINGS] = blocks(RECIPES[""], "toml")
KEY = "my-secret"
NAMES = [
    "plain.jpg",
    "summer/café 1.jpg",
    "a b.jpg",
    "a+b.jpg",
    "a%20b.jpg",
    "100%.jpg",
    "cafe\N{COMBINING ACUTE ACCENT} 写真 🌄.jpg",
    "what?#1&signature=2.jpg",
    'it\'s "<b>" (1), [2]; ~*!@$HOME|^`.jpg',
]
# Each file has a shape of its own, so that a reply shows which one was read.
HEIGHTS = {name: 120 + 12 * index for index, name in enumerate(NAMES)}
WIDTH = 1920


class Site:
    """The files of one recipe, each where its first line says, with the variables that it reads."""

    def __init__(self, title, folder, host, key):
        self.text = RECIPES[title]
        self.folder = folder
        self.variables = {"IMAGE_HOST": host, "IMAGE_KEY": key}
        for language in ["js", "python", "ruby", "bash"]:
            for code in blocks(self.text, language):
                self.write(re.match(r"(?:#|//) (\S+)\n", code)[1], code)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def run(self, *command, in_browser=False):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment({"LC_ALL": "C.UTF-8"} | ({} if in_browser else self.variables)),
            capture_output=True,
            text=True,
            timeout=PATIENCE,
            check=False,
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


NEXT_SERVER = """
import { photo } from "./lib/photo.js";
console.log(JSON.stringify(process.argv.slice(2).map((file) => photo(file, { v: "it's 1+1" }))));
"""
NEXT_BROWSER = """
import config from "./next.config.mjs";
const { loaderFile, imageSizes, deviceSizes } = config.images;
const { default: loader } = await import(loaderFile);
for (const src of JSON.parse(process.argv[2])) {
  const set = [...imageSizes, ...deviceSizes].map((width) => `${loader({ src, width })} ${width}w`);
  console.log(`<img srcset="${set.join(", ").replaceAll("&", "&amp;")}">`);
}
"""
DJANGO = """
import sys
import django
from django.conf import settings
from django.template import Context, Template

engine = {"BACKEND": "django.template.backends.django.DjangoTemplates"}
settings.configure(INSTALLED_APPS=["shop"], TEMPLATES=[engine])
django.setup()
for file in sys.argv[2:]:
    print(Template(sys.argv[1]).render(Context({"file": file})))
"""
RAILS = """
require "action_view"
require "./app/helpers/photos_helper"

view = ActionView::Base.with_empty_template_cache.empty.extend(PhotosHelper)
template, *files = ARGV
files.each { |file| puts view.render(inline: template, locals: { file: file }) }
"""


def next_js(site):
    site.write("package.json", '{"type": "module"}')
    site.write("server.js", NEXT_SERVER)
    site.write("browser.js", NEXT_BROWSER)
    # Next.js provides this module. It is empty on the server, and an error in the browser.
    site.write("node_modules/server-only/index.js", "")
    props = site.run("node", "server.js", *NAMES)
    assert site.variables["IMAGE_KEY"] not in props
    site.write("node_modules/server-only/index.js", "throw new Error('server-only');")
    return site.run("node", "browser.js", props, in_browser=True)


def django(site):
    [template] = blocks(site.text, "django")
    return site.run(sys.executable, "-c", DJANGO, template, *NAMES)


def rails(site):
    [template] = blocks(site.text, "erb")
    return site.run("ruby", "-e", RAILS, template, *NAMES)


def plain_html(site):
    return "".join(site.run("bash", "picture.sh", name) for name in NAMES)


# Each returns HTML with a picture for each of NAMES.
RENDERERS = {"Next.js": next_js, "Django": django, "Rails": rails, "Plain HTML": plain_html}


class Pictures(HTMLParser):
    """The URLs in some HTML: a list for each `img`, with those of the `source`s before it."""

    def __init__(self, html):
        super().__init__()
        self.urls = []
        self._pending = []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        for name, value in attrs:
            if name in ("src", "srcset"):
                self._pending += [candidate.split()[0] for candidate in value.split(", ")]
        if tag == "img":
            self.urls.append(self._pending)
            self._pending = []


def option(url, name):
    [value] = parse_qs(urlsplit(url).query)[name]
    return value


def get(server, url, headers=None):
    assert url.startswith(f"{server.url}/image/")
    return server.get(url.removeprefix(server.url), headers)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipes")
    for name, height in HEIGHTS.items():
        path = folder / "photos" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.new("RGB", (WIDTH, height), "teal").save(path)
    with Server(folder, SETTINGS) as server:
        yield server.wait_until_ready()


@pytest.fixture
def render(photos, tmp_path):
    def render_recipe(title, key=KEY):
        return RENDERERS[title](Site(title, tmp_path, photos.url, key))

    return render_recipe


def test_every_recipe_is_run():
    assert set(RECIPES) == {"", *RENDERERS, "Behind a CDN"}


@pytest.mark.parametrize("title", RENDERERS)
def test_each_url_gives_its_own_file(title, render, photos):
    html = render(title)
    assert KEY not in html
    for name, urls in zip(NAMES, Pictures(html).urls, strict=True):
        assert len(set(urls)) > 1
        for url in urls:
            reply = get(photos, url)
            assert reply.status == 200, (name, url, reply)
            width = int(option(url, "width"))
            assert reply.size == (width, HEIGHTS[name] * width // WIDTH), name


@pytest.mark.parametrize("title", RENDERERS)
def test_a_wrong_key_is_refused(title, render, photos):
    for _, urls in zip(NAMES, Pictures(render(title, "another-secret")).urls, strict=True):
        assert urls
        for url in urls:
            assert "signature" in get(photos, url).problem(403, "forbidden")


@pytest.mark.parametrize("title", RENDERERS)
def test_a_browser_sends_the_urls_as_they_were_signed(title, render, photos, browser):  # noqa: F811
    with browser.new_page() as page:
        page.goto(f"{photos.url}/healthz")
        page.set_content(render(title))
        shown = page.evaluate("[...document.images].map((image) => image.naturalWidth > 0)")
    assert dict(zip(NAMES, shown, strict=True)) == dict.fromkeys(NAMES, True)


def test_next_js_has_a_signed_url_for_each_width_that_it_asks_for(render):
    candidates = re.findall(r'(http[^\s"]+) (\d+)w', render("Next.js").replace("&amp;", "&"))
    assert candidates
    for url, width in candidates:
        assert option(url, "width") == width


@pytest.mark.parametrize(
    ("src", "width", "picked"),
    [
        ("{small} {large}", 400, "{large}"),
        ("{small} {large}", 4000, "{large}"),
        ("{small} {large}", 16, "{small}"),
        ("/our logo.png", 400, "/our logo.png"),
    ],
)
def test_the_next_js_loader_copes_with_other_widths_and_pictures(src, width, picked, tmp_path):
    urls = {
        "small": "https://images.example/a?width=320&signature=x",
        "large": "https://images.example/a?width=1280&signature=y",
    }
    site = Site("Next.js", tmp_path, "", "")
    site.write("package.json", '{"type": "module"}')
    asked = json.dumps({"src": src.format(**urls), "width": width})
    site.write("ask.js", f'import loader from "./lib/loader.js"; console.log(loader({asked}));')
    assert site.run("node", "ask.js", in_browser=True).strip() == picked.format(**urls)


def test_the_values_of_accept_for_a_cdn(render, photos):
    url = Pictures(render("Django")).urls[0][0]
    for row in rows(RECIPES["Behind a CDN"], "If `Accept` names"):
        [accept] = quoted(row["Set it to"])
        reply = get(photos, url, {"Accept": accept})
        assert reply.headers["Content-Type"] == f"image/{row['A photo comes as'].lower()}"
        assert "Accept" in reply.headers["Vary"]


def test_a_cdn_must_not_rewrite_the_url(render, photos):
    url = Pictures(render("Django")).urls[NAMES.index("a+b.jpg")][0]
    assert get(photos, url).status == 200
    path, _, query = url.partition("?")
    in_order = "&".join(sorted(query.split("&")))
    get(photos, f"{path}?{in_order}").problem(403, "forbidden")
    get(photos, url.replace("%2B", "+")).problem(403, "forbidden")
