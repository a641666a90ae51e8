"""A PDF's page is drawn as Poppler draws it, loads nothing, and has the limits of SVG."""

import select
import socket

import numpy as np
import pytest

from . import pdfs
from .checks import assert_alike, assert_color, assert_grid, render, resize, rgba
from .drawing import BLUE, GREEN, QUADRANTS, RED, WHITE, YELLOW, flat, photo, quadrants, save
from .pdfs import Page, Stream, fill

PAGE = Page(pdfs.quadrants())
FILE = pdfs.write(PAGE)
FORM = "/Subtype /Form /BBox [0 0 1 1]"


def test_it_is_a_png_of_its_size_in_points(server):
    reply = resize(server, FILE)
    assert reply.headers["Content-Type"] == "image/png"
    assert_alike(reply.body, quadrants())


def test_its_facts(cpu):
    file = pdfs.write(Page(size=(595.28, 841.89), entries="/Rotate 90"), PAGE)
    facts = {"format": "pdf", "width": 842, "height": 595, "pages": 2, "has_alpha": False}
    assert facts.items() <= cpu.post("/info", file).json().items()


def test_edges_stay_sharp_when_it_is_drawn_larger(server):
    assert_alike(render(server, FILE, width=480), quadrants(480, 320))


@pytest.mark.parametrize("kind", ["png", "jpeg", "webp"])
def test_the_paper_is_white(server, kind):
    assert_color(render(server, pdfs.write(Page()), format=kind, background="red"), WHITE, 1)


def test_a_size_between_points_leaves_no_seam(server):
    file = pdfs.write(Page(fill(RED, 0, 0, 47.6, 32.4), (47.6, 32.4)))
    assert_alike(render(server, file, width=480), flat(RED, 480, 320), worst=1)


def test_a_huge_page_can_be_drawn_small(server):
    file = pdfs.write(Page(pdfs.quadrants(14400, 9600), (14400, 9600)))
    assert_alike(render(server, file, width=48), quadrants(), worst=1)
    assert "limits.result_megapixels" in server.resize(file).problem(413, "too_large")


@pytest.mark.parametrize("degrees", [0, 90, 180, 270, -90, 450])
@pytest.mark.parametrize(
    ("boxes", "size"),
    [
        ("/MediaBox [0 0 48 32]", (48, 32)),
        ("/MediaBox [-8 4 32 28]", (40, 24)),
        ("/MediaBox [48 32 0 0]", (48, 32)),
        ("/MediaBox [0 0 48 32] /CropBox [16 4 44 20]", (28, 16)),
    ],
)
def test_boxes_and_rotation(server, boxes, size, degrees):
    file = pdfs.write(Page(pdfs.quadrants(), None, f"{boxes} /Rotate {degrees}"))
    # Poppler paints a pixel more along each rectangle's far edges, so it draws finer.
    finer = pdfs.poppler(file, (8 * size[0], 8 * size[1]))
    assert_alike(render(server, file), finer[4::8, 4::8], worst=1)


def test_a_crop_box_ends_with_the_paper(server):
    file = pdfs.write(Page(pdfs.quadrants(), entries="/CropBox [16 -50 99 20]"))
    assert_alike(render(server, file), quadrants()[12:, 16:])


def test_crop_counts_in_points_from_the_top_left(server):
    expected = quadrants()[4:20, 20:44].repeat(10, 0).repeat(10, 1)
    assert_alike(render(server, FILE, crop="20,4,24,16", width=240), expected)


def test_cover_cuts_the_page(server):
    result = render(server, FILE, width=50, height=100, fit="cover", gravity="east")
    assert_alike(result, quadrants(150, 100)[:, 100:])


def test_rotate_adds_to_the_pages_own(server):
    file = pdfs.write(Page(pdfs.quadrants(), entries="/Rotate 90"))
    assert_alike(render(server, file, rotate=90, width=96), np.rot90(quadrants(96, 64), 2))


def test_trim_cuts_the_margins(server):
    file = pdfs.write(Page("1 0 0 1 30 50 cm " + pdfs.quadrants(), (120, 100)))
    assert_alike(render(server, file, trim=True, width=96), quadrants(96, 64))


RAMP = "<< /FunctionType 2 /Domain [0 1] /C0 [1 0 0] /C1 [0 0 1] /N 1 >>"
SHADING = f"<< /ShadingType 2 /ColorSpace /DeviceRGB /Coords [0 0 48 32] /Function {RAMP} >>"
OVER_THE_MIDDLE = pdfs.quadrants() + "/G gs " + fill((0, 200, 200), 12, 8, 24, 16)
PHOTO = photo(96, 64, grain=0)
PHOTO_ENTRIES = pdfs.image_entries(96, 64)
FADING = np.tile(np.linspace(0, 255, 96).astype(np.uint8), (64, 1))
DRAWINGS = {
    "curves": pdfs.write(Page("3 w 1 J [6 5] 0 d 4 4 m 10 50 40 -20 44 28 c S")),
    "clipping": pdfs.write(Page("0 0 m 48 8 l 20 32 l W n " + pdfs.quadrants())),
    "content in parts": pdfs.write(Page(["1 0 0 rg", pdfs.deflated(b"0 0 24 32 re"), "f"])),
    "shading": pdfs.write(Page("/S sh", resources=f"/Shading << /S {SHADING} >>")),
    "opacity": pdfs.write(Page(OVER_THE_MIDDLE, resources="/ExtGState << /G << /ca 0.5 >> >>")),
    "blending": pdfs.write(
        Page(OVER_THE_MIDDLE, resources="/ExtGState << /G << /BM /Multiply >> >>")
    ),
    "samples": pdfs.showing(pdfs.deflated(PHOTO.tobytes(), PHOTO_ENTRIES)),
    "JPEG": pdfs.showing(Stream(save(PHOTO, "JPEG"), f"{PHOTO_ENTRIES} /Filter /DCTDecode")),
    "JPEG 2000": pdfs.showing(
        Stream(save(PHOTO, "JPEG2000"), f"{PHOTO_ENTRIES} /Filter /JPXDecode")
    ),
    "soft mask": pdfs.showing(
        Stream(PHOTO.tobytes(), f"{PHOTO_ENTRIES} /SMask {pdfs.FIRST_EXTRA + 1} 0 R"),
        Stream(FADING.tobytes(), pdfs.image_entries(96, 64, "DeviceGray")),
    ),
    "stamp": pdfs.write(
        Page(entries="/Annots [<< /Subtype /Stamp /F 4 /Rect [8 8 32 24] /AP << /N 3 0 R >> >>]"),
        extras=[Stream(pdfs.quadrants(1, 1).encode(), FORM)],
    ),
}


@pytest.mark.parametrize("drawing", DRAWINGS)
def test_it_is_drawn_as_poppler_draws_it(server, drawing):
    file = DRAWINGS[drawing]
    expected = pdfs.poppler(file, (768, 512)).reshape(64, 8, 96, 8, 4).mean(axis=(1, 3))
    assert np.ptp(expected) > 100
    assert_alike(render(server, file, width=96), expected, worst=80, mean=1.5)


def test_a_standard_font_need_not_be_embedded(server):
    file = pdfs.write(Page("BT /F 20 Tf 4 8 Td (HIT) Tj ET", resources=pdfs.HELVETICA))
    rows, columns = np.nonzero(render(server, file, width=480)[..., 0] < 128)
    # From Helvetica's metrics: H begins at 79, T ends at 1590, and capitals are 718 high.
    expected = 40 + 0.2 * 79, 40 + 0.2 * 1590, 240 - 0.2 * 718, 240
    assert (columns.min(), columns.max(), rows.min(), rows.max()) == pytest.approx(expected, abs=5)


def test_a_document_that_only_restricts_its_use_opens(server):
    assert_alike(render(server, pdfs.write(PAGE, password="")), quadrants())


@pytest.mark.parametrize("path", ["/resize", "/info"])
def test_a_document_with_a_password_is_refused(cpu, path):
    file = pdfs.write(PAGE, password="secret")
    assert_grid(pdfs.poppler(file, (48, 32), "-upw", "secret"), QUADRANTS)
    assert "encrypted" in cpu.post(path, file).problem(422, "broken_image")


UNTIDY = {
    "an empty line first": b"\r\n" + FILE,
    "a byte-order mark": b"\xef\xbb\xbf" + FILE,
    "zeros at the end": FILE + bytes(3000),
    "no end mark": FILE.removesuffix(b"%%EOF\n"),
    "an empty part": pdfs.write(Page([pdfs.quadrants(), Stream(b"", "/Filter /FlateDecode")])),
    "wrong offsets": FILE.replace(b"1 0 obj", b"% a comment\n1 0 obj"),
}


@pytest.mark.parametrize("flaw", UNTIDY)
def test_flaws_that_lose_nothing_are_borne(cpu, flaw):
    assert_alike(render(cpu, UNTIDY[flaw]), quadrants())


def test_a_file_that_is_cut_off_anywhere_is_refused(cpu):
    for length in range(9, FILE.index(b"startxref"), 37):
        assert "PDF" in cpu.resize(FILE[:length]).problem(422, "broken_image")


NOT_DEFLATED = Stream(b"\xff" * 40, "/Filter /FlateDecode")
DEFLATED = pdfs.deflated(pdfs.quadrants().encode())
ZEROED = Stream(DEFLATED.data[:20] + bytes(20) + DEFLATED.data[40:], DEFLATED.entries)
DAMAGED = {
    "no structure": b"%PDF-1.7\n" + bytes(range(256)) + b"\nstartxref\n9\n%%EOF\n",
    "no page": pdfs.write(),
    "a tree that holds itself": FILE.replace(b"/Kids [4 0 R]", b"/Kids [2 0 R]"),
    "content": pdfs.write(Page(NOT_DEFLATED)),
    "part of the content": pdfs.write(Page([pdfs.quadrants(), NOT_DEFLATED])),
    "the middle of the content": pdfs.write(Page(ZEROED)),
    "lost content": FILE.replace(b"3 0 obj", bytes(7)),
    "picture": pdfs.showing(Stream(b"not a JPEG", f"{PHOTO_ENTRIES} /Filter /DCTDecode")),
}


@pytest.mark.parametrize("damage", DAMAGED)
def test_damage(cpu, damage):
    assert "PDF" in cpu.resize(DAMAGED[damage]).problem(422, "broken_image")


def test_changed_bytes_are_never_the_servers_fault(cpu):
    random = np.random.default_rng(1)
    for name in ["shading", "stamp", "JPEG"] * 10:
        file = np.frombuffer(DRAWINGS[name], np.uint8).copy()
        file[random.integers(9, len(file), 3)] = random.integers(32, 127, 3)
        assert cpu.resize(file.tobytes(), width=48).status in (200, 413, 422)


def assert_shows_nothing(server, file):
    """A page whose content is kept elsewhere may also count as damaged."""
    reply = server.resize(file)
    if reply.status == 200:
        assert_color(rgba(reply.body), WHITE)
    else:
        reply.problem(422, "broken_image")


def references(target):
    """Documents that would show something, or call somewhere, if `target` were opened."""
    link = f"/Subtype /Link /Rect [0 0 48 32] /Border [0 0 0] /A << /S /GoToR /F {target} >>"
    return [
        pdfs.write(Page(Stream(b"", f"/F {target}"))),
        pdfs.showing(Stream(b"", f"{FORM} /F {target}")),
        pdfs.showing(Stream(b"", f"{FORM} /Ref << /F {target} /Page 0 >>")),
        pdfs.showing(Stream(b"\xff" * 3, f"{pdfs.image_entries(1, 1)} /F {target}")),
        pdfs.write(Page(entries=f"/Annots [<< {link} >>]")),
        pdfs.write(Page(), catalog=f"/OpenAction << /S /ImportData /F {target} >>"),
    ]


@pytest.mark.parametrize("content", [FILE, pdfs.quadrants().encode()], ids=["file", "operators"])
def test_no_file_is_loaded(cpu, content):
    path = cpu.folder / "private.pdf"
    path.write_bytes(content)
    for name in [path.name, path]:
        for file in references(f"({name})"):
            assert_shows_nothing(cpu, file)


def test_no_url_is_loaded(cpu):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/private.pdf"
        actions = [f"/S /URI /URI ({url})", f"/S /JavaScript /JS (app.launchURL('{url}'))"]
        opening = [pdfs.write(Page(), catalog=f"/OpenAction << {each} >>") for each in actions]
        for file in references(f"<< /FS /URL /F ({url}) >>") + opening:
            assert_shows_nothing(cpu, file)
        assert select.select([listener], [], [], 0)[0] == []


def test_drawing_time_is_limited(start):
    def calling(number):
        return Stream(b"/X Do " * 10, f"{FORM} /Resources << /XObject << /X {number} 0 R >> >>")

    forms = [calling(pdfs.FIRST_EXTRA + level) for level in range(1, 10)]
    file = pdfs.showing(*forms, Stream(b"", FORM))
    server = start('limits.svg_time = "200ms"\nlimits.svg_memory_bytes = "400 MiB"')
    assert "limits.svg_time" in server.resize(file).problem(413, "too_large")
    assert_alike(render(server, FILE), quadrants())


def test_memory_is_limited(start):
    server = start('limits.svg_memory_bytes = "16 MiB"')
    file = pdfs.write(Page(pdfs.deflated(b" " * (64 << 20))))
    assert "limits.svg_memory_bytes" in server.resize(file).problem(413, "too_large")
    assert_alike(render(server, FILE), quadrants())


ENDLESS = {
    "a form that draws itself": pdfs.showing(
        Stream(b"/X Do", f"{FORM} /Resources << /XObject << /X {pdfs.FIRST_EXTRA} 0 R >> >>")
    ),
    "deep arrays": pdfs.write(Page(entries="/Deep " + "[" * 200_000 + "]" * 200_000)),
    "a picture that claims a huge size": pdfs.showing(
        Stream(bytes(99), pdfs.image_entries(60_000, 60_000, bits=1))
    ),
    "a page without area": pdfs.write(Page(pdfs.quadrants(), (0, 0))),
    "a page without end": pdfs.write(Page(pdfs.quadrants(), (10**30, 32))),
}


@pytest.mark.parametrize("kind", ENDLESS)
def test_absurd_documents_are_never_the_servers_fault(cpu, kind):
    assert cpu.resize(ENDLESS[kind], width=48).status in (200, 413, 422)


def test_it_can_be_left_out_of_the_input_formats(start):
    reply = start('limits.input_formats = ["png", "svg"]').resize(FILE)
    assert "limits.input_formats" in reply.problem(415, "unsupported_format")


def test_the_usual_operations_follow(server):
    result = render(server, FILE, flip="horizontal", padding=2, background="white")
    assert_color(result[:2], WHITE)
    assert_grid(result, [[GREEN, RED], [YELLOW, BLUE]])
