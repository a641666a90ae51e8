"""`metadata=rights` and `keep` say who made a picture and on what terms, but never where."""

import struct
import zlib
from xml.etree import ElementTree

import pytest
from PIL import ExifTags, Image

from . import jpegs, pngs
from .archives import variants
from .checks import assert_alike, frames, opened, resize
from .drawing import animate, cutout, moving_square, photo, save
from .files import WRITERS, box, heic, jxl
from .xmp import alternatives, description, packet, sequence

APP13 = 0xED
BY_LINE, CITY, CREDIT, COPYRIGHT = 80, 90, 110, 116
PLAIN = WRITERS["jpeg"](photo())
IN_XMP = {
    "XMP-dc:Creator": "Zoë Ångström",
    "XMP-dc:Rights": "© 2024 Studio North",
    "XMP-photoshop:Credit": "North / 写真",
    "XMP-xmpRights:UsageTerms": "Editorial use only",
    "XMP-xmpRights:WebStatement": "https://studio.example/licence?a=1&b=2",
    "XMP-cc:License": "https://licences.example/by/4.0/",
    "XMP-plus:LicensorURL": "https://studio.example/buy",
}
IN_EXIF = {"IFD0:Artist": "Zoë Ångström", "IFD0:Copyright": "© 2024 Studio North"}
IN_IPTC = {
    "IPTC:By-line": "Zoë Ångström",
    "IPTC:CopyrightNotice": "© 2024 Studio North",
    "IPTC:Credit": "North",
}
# Each has the word that must not be found in a result.
PRIVATE = dict.fromkeys(
    [
        "EXIF:SerialNumber",
        "EXIF:LensSerialNumber",
        "EXIF:ImageUniqueID",
        "IFD0:CameraSerialNumber",
        "GPS:GPSAreaInformation",
        "GPS:GPSMapDatum",
        "XMP-aux:SerialNumber",
        "XMP-aux:LensSerialNumber",
        "XMP-exifEX:SerialNumber",
        "XMP-exif:GPSMapDatum",
        "XMP-photoshop:City",
        "XMP-iptcCore:Location",
        "XMP-iptcCore:CreatorAddress",
        "XMP-iptcExt:LocationCreatedCity",
        "XMP-plus:LicensorCity",
        "IPTC:City",
        "IPTC:Sub-location",
    ],
    "Hidden",
)
OUTPUTS = {
    "jpeg": {"format": "jpeg"},
    "progressive jpeg": {"format": "jpeg", "progressive": True},
    "png": {"format": "png"},
    "palette png": {"format": "png", "palette": True},
    "webp": {"format": "webp"},
    "lossless webp": {"format": "webp", "lossless": True},
    "avif": {"format": "avif"},
}


@pytest.fixture(scope="module")
def owned(exiftool):
    """A picture that says everything everywhere."""
    return exiftool.write(PLAIN, IN_XMP | IN_EXIF | IN_IPTC | PRIVATE | {"EXIF:Make": "Maker"})


@pytest.fixture
def rights_in(server, exiftool):
    """The XMP that a source's result has."""

    def read(source):
        file = resize(server, source, format="jpeg", metadata="rights").body
        if packet := opened(file).info.get("xmp"):
            ElementTree.fromstring(packet)
        assert b"Hidden" not in file
        return exiftool.read(file, "XMP")

    return read


def with_xmp(elements="", attributes="", kind="JPEG"):
    return save(photo(), kind, xmp=packet(description(elements, attributes)))


def records(*data_sets):
    return b"".join(struct.pack(">BBBH", 0x1C, 2, key, len(it)) + it for key, it in data_sets)


def resource(number, content, name=b""):
    name = bytes([len(name)]) + name + bytes(1 - len(name) % 2)
    start = b"8BIM" + struct.pack(">H", number) + name + struct.pack(">I", len(content))
    return start + content + bytes(len(content) % 2)


def with_resources(file, *parts):
    segments = [jpegs.segment(APP13, b"Photoshop 3.0\0" + part) for part in parts]
    return jpegs.with_segments(file, *segments)


def with_iptc(*data_sets):
    return with_resources(PLAIN, resource(0x0404, records(*data_sets)))


def of_exif(tags, *names):
    return {name: tags.get(name) for name in names or IN_EXIF}


@pytest.mark.parametrize("metadata", ["rights", "keep"])
@pytest.mark.parametrize("output", OUTPUTS)
def test_each_output(server, exiftool, owned, output, metadata):
    file = resize(server, owned, metadata=metadata, **OUTPUTS[output]).body
    tags = exiftool.read(file, "EXIF")
    assert exiftool.read(file, "XMP", "IPTC") == IN_XMP
    assert of_exif(tags) == IN_EXIF
    assert ("IFD0:Make" in tags) == (metadata == "keep")
    assert b"Hidden" not in file
    assert_alike(file, resize(server, owned, **OUTPUTS[output]).body)


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif"])
def test_exiftool_finds_no_fault(server, exiftool, owned, output):
    file = resize(server, owned, metadata="rights", colorspace="p3", format=output).body
    assert exiftool.warnings(file) == []


@pytest.mark.parametrize("output", ["png", "webp", "avif"])
def test_beside_alpha(server, exiftool, output):
    source = exiftool.write(save(cutout(), "PNG"), IN_XMP)
    file = resize(server, source, metadata="rights", format=output).body
    assert exiftool.read(file, "XMP") == IN_XMP
    assert_alike(file, resize(server, source, format=output).body)


@pytest.mark.parametrize("options", [{}, {"max_bytes": 50_000}], ids=str)
def test_an_animation(server, exiftool, options):
    source = exiftool.write(animate(moving_square(), "GIF", duration=50), IN_XMP)
    file = resize(server, source, metadata="rights", format="webp", **options).body
    assert exiftool.read(file, "XMP") == IN_XMP
    assert len(frames(file)[0]) == 4


def test_variants(server, exiftool, owned):
    files = variants(server, owned, widths="40,20", formats="webp,gif", metadata="rights")
    for width in [40, 20]:
        assert exiftool.read(files[f"{width}.webp"], "XMP") == IN_XMP
        assert b"Hidden" not in files[f"{width}.gif"]


@pytest.mark.parametrize("output", ["jpeg", "webp", "avif"])
def test_max_bytes_counts_them(server, owned, output):
    options = {"format": output, "metadata": "rights", "quality": 95}
    most = len(resize(server, owned, **options).body) - 1
    file = resize(server, owned, max_bytes=most, **options).body
    assert len(file) <= most
    assert b"Editorial use only" in file


@pytest.mark.parametrize("output", ["jpeg", "png", "webp", "avif"])
def test_nothing_is_written_unless_there_is_something_to_say(server, owned, output):
    bare = resize(server, PLAIN, format=output).body
    assert resize(server, owned, format=output).body == bare
    assert resize(server, PLAIN, format=output, metadata="rights").body == bare


def jxl_container():
    start = box(b"JXL ", b"\r\n\x87\n") + box(b"ftyp", b"jxl \0\0\0\0jxl ")
    return start + box(b"jxlc", jxl(photo(), usecontainer=False))


def source_of(kind):
    return jxl_container() if kind == "jxl" else WRITERS[kind](photo())


@pytest.mark.parametrize("metadata", ["rights", "keep"])
@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "tiff", "heic", "avif", "jxl"])
def test_each_source(server, exiftool, kind, metadata):
    source = exiftool.write(source_of(kind), IN_XMP | PRIVATE)
    file = resize(server, source, metadata=metadata, format="jpeg").body
    assert exiftool.read(file, "XMP", "IPTC") == IN_XMP
    assert of_exif(exiftool.read(file, "EXIF")) == IN_EXIF
    assert b"Hidden" not in file


@pytest.mark.parametrize("kind", ["jpeg", "png", "webp", "tiff", "heic", "avif", "jxl"])
def test_from_exif_alone(rights_in, exiftool, kind):
    rights = rights_in(exiftool.write(source_of(kind), IN_EXIF))
    assert rights == {name: IN_XMP[name] for name in ["XMP-dc:Creator", "XMP-dc:Rights"]}


@pytest.mark.parametrize("charset", ["Latin", "UTF8"])
@pytest.mark.parametrize("kind", ["jpeg", "png", "tiff"])
def test_from_iptc_alone(rights_in, exiftool, kind, charset):
    tags = IN_IPTC | {"IPTC:City": "Hidden"}
    source = exiftool.write(source_of(kind), tags, "-charset", f"iptc={charset}")
    assert list(rights_in(source).values()) == list(IN_IPTC.values())


def test_iptc_among_other_resources_and_over_segments(rights_in):
    resources = resource(0x040C, b"odd", b"name") + resource(0x0404, records((CREDIT, b"North")))
    source = with_resources(PLAIN, resources[:-3], resources[-3:])
    assert rights_in(source) == {"XMP-photoshop:Credit": "North"}


def test_xmp_wins_over_iptc_and_that_over_exif(server, exiftool):
    tags = {"XMP-dc:Creator": "New", "IPTC:By-line": "Old", "IPTC:CopyrightNotice": "Later"}
    source = exiftool.write(PLAIN, tags | {"IFD0:Artist": "Oldest", "IFD0:Copyright": "First"})
    for metadata in ["rights", "keep"]:
        file = resize(server, source, metadata=metadata).body
        assert list(exiftool.read(file, "XMP").values()) == ["New", "Later"]
        assert list(of_exif(exiftool.read(file, "EXIF")).values()) == ["New", "Later"]


@pytest.mark.parametrize(
    "source",
    [with_xmp(sequence("dc:creator", "Bo", "Ann")), with_iptc((BY_LINE, b"Bo"), (BY_LINE, b"Ann"))],
    ids=["XMP", "IPTC"],
)
def test_several_creators(server, exiftool, source):
    tags = exiftool.read(resize(server, source, metadata="rights").body)
    assert (tags["XMP-dc:Creator"], tags["IFD0:Artist"]) == (["Bo", "Ann"], "Bo; Ann")


def test_languages(server, exiftool):
    notices = {"de": "Alle Rechte", "x-default": "All rights", "ja-JP": "著作権"}
    file = resize(server, with_xmp(alternatives("dc:rights", notices)), metadata="rights").body
    assert exiftool.read(file, "XMP") == {
        "XMP-dc:Rights": "All rights",
        "XMP-dc:Rights-de": "Alle Rechte",
        "XMP-dc:Rights-ja-JP": "著作権",
    }
    assert exiftool.read(file, "EXIF")["IFD0:Copyright"] == "All rights"


def test_a_language_is_written_once(server):
    source = with_iptc((COPYRIGHT, b"One"), (COPYRIGHT, b"Two"))
    assert resize(server, source, metadata="rights").body.count(b"x-default") == 1


CREDITED = packet(description("<photoshop:Credit>North</photoshop:Credit>"))
SPELLINGS = {
    "an element": CREDITED,
    "an attribute": packet(description(attributes="photoshop:Credit='North'")),
    "another prefix": CREDITED.replace(b"photoshop:", b"ps:").replace(b":photoshop", b":ps"),
    "another prefix for RDF": CREDITED.replace(b"rdf:", b"r:").replace(b":rdf", b":r"),
    "a default namespace": packet(
        description('<Credit xmlns="http://ns.adobe.com/photoshop/1.0/">North</Credit>')
    ),
    "a later description": packet(
        description(attributes='exif:GPSMapDatum="Hidden"'),
        description(attributes='photoshop:Credit="North"'),
    ),
    "the old wrapper": CREDITED.replace(b"x:xmpmeta", b"x:xapmeta"),
    "no wrapper": CREDITED[CREDITED.index(b"<rdf:RDF") : CREDITED.index(b"</x:xmpmeta")],
    "references": CREDITED.replace(b"North", b"&#78;or<!-- Hidden -->&#x74;<![CDATA[h]]>"),
    "a qualifier": packet(
        description(
            '<photoshop:Credit rdf:parseType="Resource"><rdf:value>North</rdf:value>'
            "<photoshop:City>Hidden</photoshop:City></photoshop:Credit>"
        )
    ),
    "zeros after it": CREDITED + bytes(9),
    "cut off": CREDITED[: CREDITED.index(b"</rdf:Description") + 4],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_xmp_as_programs_write_it(rights_in, spelling):
    source = save(photo(), "JPEG", xmp=SPELLINGS[spelling])
    assert rights_in(source) == {"XMP-photoshop:Credit": "North"}


KEYWORD = b"XML:com.adobe.xmp\0"
PNG_CHUNKS = {
    "compressed": pngs.chunk(b"iTXt", KEYWORD + b"\1\0en\0\0" + zlib.compress(CREDITED)),
    "ImageMagick's": pngs.chunk(
        b"zTXt",
        b"Raw profile type xmp\0\0"
        + zlib.compress(f"\nxmp\n{len(CREDITED):8}\n{CREDITED.hex(chr(10), -36)}\n".encode()),
    ),
}


@pytest.mark.parametrize("place", ["before", "after"])
@pytest.mark.parametrize("chunk", PNG_CHUNKS)
def test_xmp_in_png_chunks(rights_in, chunk, place):
    source = pngs.png(photo(), **{place: PNG_CHUNKS[chunk]})
    assert rights_in(source) == {"XMP-photoshop:Credit": "North"}


def test_xmp_in_a_heic_from_libheif(rights_in):
    assert rights_in(heic(photo(), xmp=CREDITED)) == {"XMP-photoshop:Credit": "North"}


@pytest.mark.parametrize("name", ["xmpMM:Pantry", "xmpMM:Ingredients"])
def test_the_rights_of_placed_pictures_do_not_count(rights_in, name):
    placed = description(sequence("dc:creator", "Hidden"), 'photoshop:Credit="Hidden"')
    source = with_xmp(sequence(name, placed) + sequence("dc:creator", "Ann"))
    assert rights_in(source) == {"XMP-dc:Creator": "Ann"}


def test_a_familiar_prefix_for_another_namespace_does_not_count(rights_in):
    other = CREDITED.replace(b"ns.adobe.com/photoshop", b"other.example")
    assert rights_in(save(photo(), "JPEG", xmp=other)) == {}


@pytest.mark.parametrize(
    ("stated", "read"),
    [
        (b'Smith & Sons <"it\'s"> ]]> &amp;', 'Smith & Sons <"it\'s"> ]]> &amp;'),
        (b"</rdf:li><rdf:li>Bo", "</rdf:li><rdf:li>Bo"),
        (b"A\x01n\x1bn\xef\xbf\xbf\0", "Ann"),
        (b"Two\nlines", "Two\nlines"),
        ("Ann 📷".encode(), "Ann 📷"),
        (b"\x93Ann\x94 \x80", "“Ann” €"),
    ],
    ids=["markup", "closing tags", "controls", "lines", "emoji", "Windows"],
)
def test_values_stay_text(rights_in, stated, read):
    source = with_iptc((BY_LINE, stated), (COPYRIGHT, stated), (CREDIT, stated), (CITY, b"Hidden"))
    assert list(rights_in(source).values()) == [read] * 3


def test_attributes_stay_text(server):
    link = '<cc:license rdf:resource="a&quot; b=&quot;&lt;"/>'
    source = with_xmp(link + alternatives("dc:rights", {"en&quot; c=&quot;": "Ann"}))
    result = opened(resize(server, source, metadata="rights").body).info["xmp"]
    attributes = [it for element in ElementTree.fromstring(result).iter() for it in element.items()]
    assert 'a" b="<' in dict(attributes).values()
    assert not {"b", "c"} & dict(attributes).keys()


def test_declared_entities_are_not_expanded(rights_in):
    doctype = b'<!DOCTYPE x [<!ENTITY word "Hidden">]>'
    source = save(photo(), "JPEG", xmp=doctype + CREDITED.replace(b"North", b"North&word;"))
    assert rights_in(source) == {"XMP-photoshop:Credit": "North"}


def test_the_blanks_that_cameras_write_are_no_rights(rights_in):
    tags = Image.Exif()
    tags.update({ExifTags.Base.Artist: " " * 36, ExifTags.Base.Copyright: " \0 "})
    assert rights_in(save(photo(), "JPEG", exif=tags)) == {}


def test_the_author_that_windows_writes(rights_in, exiftool):
    assert rights_in(exiftool.write(PLAIN, {"XPAuthor": "Zoë"})) == {"XMP-dc:Creator": "Zoë"}


@pytest.mark.parametrize("terms", ["x" * 70_000, "&amp;" * 30_000], ids=["long", "long in XML"])
def test_a_value_that_no_segment_holds_is_left_out(rights_in, terms):
    elements = alternatives("xmpRights:UsageTerms", {"x-default": terms})
    source = with_xmp(elements + sequence("dc:creator", "Ann"), kind="WEBP")
    assert rights_in(source) == {"XMP-dc:Creator": "Ann"}


def test_a_whole_licence_is_kept(rights_in):
    terms = "No warranty." * 3000
    source = with_xmp(alternatives("xmpRights:UsageTerms", {"x-default": terms}))
    assert rights_in(source) == {"XMP-xmpRights:UsageTerms": terms}


def test_thousands_of_creators_still_make_a_sound_file(rights_in):
    names = [f"Name {number}" for number in range(20_000)]
    creators = rights_in(with_xmp(sequence("dc:creator", *names), kind="WEBP"))["XMP-dc:Creator"]
    assert creators[:100] == names[:100]


def test_keep_drops_the_blocks_that_exif_holds(server, exiftool):
    tags = Image.Exif()
    tags[ExifTags.Base.Make] = "Maker"
    tags[ExifTags.Base.XMLPacket] = packet(description(attributes='photoshop:City="Hidden"'))
    tags[ExifTags.Base.IPTCNAA] = records((CITY, b"Hidden"))
    tags.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.MakerNote] = b"Hidden"
    file = resize(server, save(photo(), "JPEG", exif=tags), metadata="keep").body
    assert exiftool.read(file, "EXIF")["IFD0:Make"] == "Maker"
    assert b"Hidden" not in file
