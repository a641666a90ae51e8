"""Raw, chunked and multipart uploads, as real clients send them."""

import urllib.request

import pytest
import requests

from .samples import PHOTO, PHOTO_PART, decode, form, noise, part
from .wire import MIB, curl, node


@pytest.mark.parametrize(
    "arguments",
    [
        ["--data-binary", "@-"],
        ["--data-binary", "@-", "--http1.0"],
        ["--data-binary", "@-", "-H", "Transfer-Encoding: chunked"],
        ["-X", "POST", "-T", "-"],
        ["-F", "image=@-;filename=in.jpg"],
        ["-F", "anything=@-;filename=Füße 1.txt", "-H", "Transfer-Encoding: chunked"],
    ],
    ids=" ".join,
)
def test_curl(cpu, arguments):
    result = curl(*arguments, f"{cpu.url}/resize?width=60", stdin=PHOTO)
    assert decode(result).size == (60, 40)


def test_curl_with_a_large_file_between_option_parts(cpu):
    parts = ["-F", "width=90", "-F", "image=@-;filename=in.png", "-F", "format=webp"]
    result = decode(curl(*parts, f"{cpu.url}/resize", stdin=noise((900, 600))))
    assert (result.format, result.size) == ("WEBP", (90, 60))


@pytest.mark.parametrize("body", [PHOTO, [PHOTO[:1], PHOTO[1:]]], ids=["whole", "chunked"])
def test_urllib(cpu, body):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{cpu.url}/resize?width=60", body) as reply:
        assert decode(reply.read()).size == (60, 40)


def test_requests(cpu):
    with requests.Session() as session:
        session.trust_env = False
        reply = session.post(f"{cpu.url}/resize", data={"width": 60}, files={"file": PHOTO})
    assert decode(reply.content).size == (60, 40)


def test_node(cpu):
    script = """
        const form = new FormData();
        form.append("image", new Blob([picture]));
        form.append("format", "png");
        const results = [];
        for (const body of [picture, new Blob([picture]).stream(), form]) {
            const reply = await fetch(url, { method: "POST", body, duplex: "half" });
            await reply.arrayBuffer();
            results.push([reply.headers.get("content-type"), reply.headers.get("image-width")]);
        }
        return results;
    """
    results = node(script, f"{cpu.url}/resize?width=60", PHOTO)
    assert results == [["image/jpeg", "60"], ["image/jpeg", "60"], ["image/png", "60"]]


def test_a_browsers_form_with_fields_left_empty(cpu):
    unused_input = part("other", b"", "", "application/octet-stream")
    fields = [part("width", "60"), part("height", ""), part("enlarge", "on")]
    reply = cpu.resize(*form(unused_input, PHOTO_PART, *fields, part("background", "")))
    assert reply.size == (60, 40)


def test_a_part_with_a_type_but_no_filename_is_the_file(cpu):
    assert cpu.resize(*form(part("image", PHOTO, None, "image/jpeg"))).size == (120, 80)


def test_a_filename_in_another_encoding(cpu):
    latin1 = part("image", PHOTO, "cafe.jpg").replace(b"cafe", b"caf\xe9", 1)
    assert cpu.resize(*form(latin1)).status == 200


@pytest.mark.parametrize("beginning", [b"", b"--b\r\nX-Long: "], ids=["preamble", "part header"])
def test_endless_framing_is_refused_rather_than_gathered(start, dial, beginning):
    wire = dial(start('limits.idle_timeout = "3s"'))
    wire.announce("/resize", 60 * MIB, "Content-Type: multipart/form-data; boundary=b")
    wire.send(beginning + b"x" * 2 * MIB)
    assert wire.reply().status == 400


def test_a_form_may_be_split_anywhere(cpu):
    body, headers = form(part("width", "60"), PHOTO_PART)
    pieces = (body[start : start + 7] for start in range(0, len(body), 7))
    assert cpu.resize(pieces, headers).size == (60, 40)


@pytest.mark.parametrize("media_type", ["image/png", "application/json", "text/plain", "??"])
def test_the_format_is_read_from_the_bytes(cpu, media_type):
    assert cpu.resize(PHOTO, {"Content-Type": media_type}).headers["Content-Type"] == "image/jpeg"


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        (b"", {}),
        form(part("width", "60")),
        form(part("image", "photo.jpg")),
        form(part("image", b"", "", "application/octet-stream")),
        (form(PHOTO_PART)[0], {"Content-Type": "multipart/form-data"}),
        (form(PHOTO_PART)[0][:-100], form()[1]),
        (PHOTO, form()[1]),
    ],
    ids=["empty", "no file", "no @", "no choice", "no boundary", "cut off", "not a form"],
)
def test_a_request_without_a_picture(cpu, body, headers):
    cpu.resize(body, headers).problem(400, "missing_image")


def test_two_files_are_refused(cpu):
    assert "two files" in cpu.resize(*form(PHOTO_PART, PHOTO_PART)).problem(400, "invalid_option")


def test_a_connection_serves_on_after_results_and_errors(cpu, dial):
    wire = dial(cpu)
    paths = ["/resize", "/resize?wdth=1", "/nowhere", "/info"]
    assert [wire.post(path, PHOTO).reply().status for path in paths] == [200, 400, 404, 200]


@pytest.mark.parametrize("separator", [" ; ", ";\t"])
def test_forms_as_the_rfcs_allow_them(cpu, separator):
    head = b"--b\r\nContent-Disposition: form-data; "
    body = head + b'name="_charset_"\r\n\r\nutf-8\r\n'
    body += head + b'name="a"; FileName="a"\r\n\r\n' + PHOTO + b"\r\n--b--\r\n"
    headers = {"Content-Type": f"multipart/form-data{separator}boundary=b"}
    assert cpu.resize(body, headers, width=60).size == (60, 40)


@pytest.mark.parametrize(
    "head",
    [
        'Content-Disposition: form-data; Name="width"',
        "CONTENT-DISPOSITION: FORM-DATA; NAME=width",
        'Content-Disposition: form-data;\r\n name="width"',
        'Content-Disposition:\r\n\tform-data;\r\n\tname="width"\r\nContent-Type:\r\n text/plain',
        'Content-Disposition : form-data ; name = "width" ;',
        "Content-Disposition: form-data; name=width\t; size=2",
        'Content-Disposition: form-data; note="a; name=height; filename=b"; name="width"',
        'Content-Disposition: form-data; note="\\"; name=height"; name="wid\\th"',
        "Content-Disposition: form-data; name*=UTF-8''%77idth",
    ],
)
def test_spellings_of_an_options_part(cpu, head):
    assert cpu.resize(*form(f"{head}\r\n\r\n60".encode(), PHOTO_PART)).size == (60, 40)


@pytest.mark.parametrize(
    "head",
    [
        'Content-Disposition: form-data; name="a";\r\n\tfilename="a long\r\n name.jpg"',
        "Content-Disposition: form-data; name=a; FILENAME*=UTF-8''caf%C3%A9.jpg",
        'Content-Disposition: form-data; name="a"; filename="C:\\photos\\"',
        "Content-Disposition: form-data; name=a\r\ncontent-type:\r\n Image/JPEG ; q=1",
    ],
)
def test_spellings_of_the_files_part(cpu, head):
    assert cpu.resize(*form(f"{head}\r\n\r\n".encode() + PHOTO)).size == (120, 80)


@pytest.mark.parametrize(
    "media_type",
    [
        'Multipart/Form-Data; BOUNDARY="a=b/c"',
        "multipart/form-data; boundary=a=b/c",
        'multipart/form-data; charset=utf-8; boundary = "a=b/c";',
    ],
)
def test_spellings_of_the_boundary(cpu, media_type):
    body = b"Parted by --a=b/c.\r\n--a=b/c \r\n" + PHOTO_PART + b"\r\n--a=b/c--\r\nThe end."
    assert cpu.resize(body, {"Content-Type": media_type}).size == (120, 80)
