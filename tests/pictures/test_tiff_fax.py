"""TIFF in the codings of fax machines. libtiff, through Pillow, writes the codes."""

import numpy as np
import pytest

from . import tiffs
from .checks import assert_alike, render
from .drawing import photo, save
from .tiffs import Tag

TWO_DIMENSIONAL, FILL_BITS = 1, 4
CODINGS = {
    "RLE": ("tiff_ccitt", {}),
    "word-aligned RLE": ("tiff_raw_16", {}),
    "1-D": ("group3", {}),
    "1-D with fill bits": ("group3", {Tag.T4Options: FILL_BITS}),
    "2-D": ("group3", {Tag.T4Options: TWO_DIMENSIONAL}),
    "2-D with fill bits": ("group3", {Tag.T4Options: TWO_DIMENSIONAL | FILL_BITS}),
    "Group 4": ("group4", {}),
}
EOL = "000000000001"
PAGE = photo(203, 45, grain=12)[..., 1] > 128


def fax(picture, coding, **settings):
    compression, tags = CODINGS[coding]
    tiffinfo = tags | settings.pop("tiffinfo", {})
    return save(picture, "TIFF", compression=compression, tiffinfo=tiffinfo, **settings)


def with_bits_changed(coding, change):
    """The page in one strip, of which `change` is given a text of noughts and ones."""
    tags, [strip] = tiffs.take_apart(fax(PAGE, coding))
    bits = change("".join(f"{byte:08b}" for byte in strip))
    return tiffs.build(tags, [np.packbits([int(bit) for bit in bits]).tobytes()])


@pytest.mark.parametrize("white_is_zero", [False, True])
@pytest.mark.parametrize("fill_order", [1, 2])
@pytest.mark.parametrize("coding", CODINGS)
def test_codings(cpu, coding, fill_order, white_is_zero):
    written = fax(PAGE, coding, tiffinfo={Tag.FillOrder: fill_order}, strip_size=400)
    tags, strips = tiffs.take_apart(written)
    assert len(strips) > 1
    file = tiffs.build(tags | {Tag.PhotometricInterpretation: int(not white_is_zero)}, strips)
    assert_alike(render(cpu, file), (PAGE ^ white_is_zero) * 255)


@pytest.mark.parametrize("coding", ["RLE", "2-D", "Group 4"])
def test_every_code_of_both_colors(cpu, coding):
    lengths = np.array([*range(64), *range(64, 2700, 65), 5300, 5400])
    runs = np.arange(5400) < lengths[:, None]
    picture = np.vstack([runs, ~runs])
    assert_alike(render(cpu, fax(picture, coding)), picture * 255)


FRAMINGS = {
    "no first EOL": ("1-D", lambda bits: bits.removeprefix(EOL)),
    "no first EOL, but its tag": ("2-D", lambda bits: bits.removeprefix(EOL)),
    "neither a first EOL nor its tag": ("2-D", lambda bits: bits.removeprefix(EOL + "1")),
    "no EOL at all": ("1-D", lambda bits: bits.replace(EOL, "")),
    "two first EOLs": ("1-D", lambda bits: EOL + bits),
    "two first EOLs with tags": ("2-D", lambda bits: EOL + "1" + bits),
    "long fill": ("2-D", lambda bits: bits.replace(EOL, "0" * 50 + EOL)),
    "RTC": ("1-D", lambda bits: bits + EOL * 6),
    "RTC with tags": ("2-D", lambda bits: bits + (EOL + "1") * 6),
}


@pytest.mark.parametrize("framing", FRAMINGS)
def test_group_3_framings(cpu, framing):
    assert_alike(render(cpu, with_bits_changed(*FRAMINGS[framing])), PAGE * 255)


@pytest.mark.parametrize("noise", ["", "000000001", "1011" * 99], ids=["lost", "invalid", "long"])
def test_noise_spoils_only_its_own_row(cpu, noise):
    spoilt = 20

    def add_noise(bits):
        _, *rows = bits.split(EOL)
        rows[spoilt] = noise
        return "".join(EOL + row for row in rows)

    shown = render(cpu, with_bits_changed("1-D", add_noise))
    assert_alike(np.delete(shown, spoilt, 0), np.delete(PAGE, spoilt, 0) * 255)


@pytest.mark.parametrize("coding", CODINGS)
def test_a_fax_that_is_cut_off(cpu, coding):
    for share in [0.5, 0.99]:
        tags, [strip] = tiffs.take_apart(fax(PAGE, coding))
        file = tiffs.build(tags, [strip[: int(len(strip) * share) - 3]])
        cpu.resize(file).problem(422, "broken_image")


def test_pixels_are_square_whatever_the_resolution(cpu):
    assert_alike(render(cpu, fax(PAGE, "1-D", dpi=(204, 98))), PAGE * 255)
