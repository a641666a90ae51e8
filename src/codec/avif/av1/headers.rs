//! Makes the OBUs of a still picture: a sequence header (section 5.5) and a frame (sections 5.9 and 5.10).

use super::frame::{DELTA_SHIFT, FULL_CHROMA, Frame, HALF_CHROMA, tile_log2};
use super::tables::quantiser::MATRIX_LEVELS;
use super::tile;
use super::unit::Unit;
use crate::model::{Cancel, Gamut, Result};

const OBU_SEQUENCE_HEADER: u8 = 1;
const OBU_FRAME: u8 = 6;
/// It sets no limits, and is what the container states.
const LEVEL: u32 = 31;
const MOST_TILES_A_SIDE: u32 = 64;
const CDEF_DAMPING: u32 = 4;

/// The primaries, the transfer function of sRGB and the matrix of BT.601, as ITU-T H.273 numbers them.
pub fn code_points(gamut: Gamut) -> [u16; 3] {
    let primaries = match gamut {
        Gamut::Srgb => 1,
        Gamut::DisplayP3 => 12,
    };
    [primaries, 13, 6]
}

/// What a container repeats of the sequence header (AV1 in ISOBMFF, section 2.3.3).
pub fn configuration(frame: &Frame) -> Vec<u8> {
    let is_full = frame.chroma == FULL_CHROMA;
    let mut fields = Fields::default();
    fields.flag("marker", true);
    fields.number("version", 1, 7);
    fields.number("seq_profile", is_full.into(), 3);
    fields.number("seq_level_idx_0", LEVEL, 5);
    fields.number("seq_tier_0, high_bitdepth, twelve_bit", 0, 3);
    fields.flag("monochrome", !frame.is_color());
    fields.flag("chroma_subsampling_x", !is_full);
    fields.flag("chroma_subsampling_y", !is_full);
    fields.number("chroma_sample_position", 0, 2);
    fields.number("reserved, initial_presentation_delay_present", 0, 8);
    fields.bytes
}

pub fn write(frame: &Frame, units: &[Unit<'_>], gamut: Gamut, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut tiles = Vec::new();
    for top in (0..frame.height).step_by(frame.tile_height as usize) {
        for left in (0..frame.width).step_by(frame.tile_width as usize) {
            tiles.push(tile::write(frame, units, left, top, cancel)?);
        }
    }
    let mut body = frame_header(frame);
    if tiles.len() > 1 {
        // The group has all the tiles.
        body.push(0);
    }
    let last = tiles.len() - 1;
    for (index, tile) in tiles.into_iter().enumerate() {
        if index < last {
            body.extend((tile.len() as u32 - 1).to_le_bytes());
        }
        body.extend(tile);
    }
    let mut obus = Vec::new();
    add_obu(&mut obus, OBU_SEQUENCE_HEADER, &sequence_header(frame, gamut));
    add_obu(&mut obus, OBU_FRAME, &body);
    Ok(obus)
}

fn add_obu(obus: &mut Vec<u8>, kind: u8, body: &[u8]) {
    const HAS_SIZE: u8 = 2;
    obus.push(kind << 3 | HAS_SIZE);
    let mut size = body.len();
    while size >= 0x80 {
        obus.push(size as u8 | 0x80);
        size >>= 7;
    }
    obus.push(size as u8);
    obus.extend_from_slice(body);
}

/// Written from each byte's highest bit. Each field is given with the specification's name for it.
#[derive(Default)]
struct Fields {
    bytes: Vec<u8>,
    bits: u32,
}

impl Fields {
    fn number(&mut self, _name: &str, value: u32, bits: u32) {
        for bit in (0..bits).rev() {
            if self.bits.is_multiple_of(8) {
                self.bytes.push(0);
            }
            self.bytes[self.bits as usize / 8] |= ((value >> bit & 1) as u8) << (7 - self.bits % 8);
            self.bits += 1;
        }
    }

    fn flag(&mut self, name: &str, value: bool) {
        self.number(name, value.into(), 1);
    }

    fn delta(&mut self, name: &str, value: i32) {
        self.flag("delta_coded", value != 0);
        if value != 0 {
            self.number(name, value as u32, 7);
        }
    }
}

fn uses_cdef(frame: &Frame) -> bool {
    frame.cdef_strengths != [0; 2]
}

fn sequence_header(frame: &Frame, gamut: Gamut) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.number("seq_profile", (frame.chroma == FULL_CHROMA).into(), 3);
    fields.flag("still_picture", true);
    fields.flag("reduced_still_picture_header", true);
    fields.number("seq_level_idx", LEVEL, 5);
    fields.number("frame_width_bits_minus_1", 15, 4);
    fields.number("frame_height_bits_minus_1", 15, 4);
    fields.number("max_frame_width_minus_1", frame.width - 1, 16);
    fields.number("max_frame_height_minus_1", frame.height - 1, 16);
    fields.flag("use_128x128_superblock", false);
    fields.flag("enable_filter_intra", false);
    fields.flag("enable_intra_edge_filter", false);
    fields.flag("enable_superres", false);
    fields.flag("enable_cdef", uses_cdef(frame));
    fields.flag("enable_restoration", false);
    fields.flag("high_bitdepth", false);
    if frame.chroma != FULL_CHROMA {
        fields.flag("mono_chrome", !frame.is_color());
    }
    fields.flag("color_description_present_flag", frame.is_color());
    if frame.is_color() {
        for code in code_points(gamut) {
            fields.number("color_primaries, transfer_characteristics, matrix_coefficients", code.into(), 8);
        }
    }
    fields.flag("color_range", true);
    if frame.chroma == HALF_CHROMA {
        fields.number("chroma_sample_position", 0, 2);
    }
    if frame.is_color() {
        fields.flag("separate_uv_delta_q", false);
    }
    fields.flag("film_grain_params_present", false);
    fields.flag("trailing_one_bit", true);
    fields.bytes
}

fn frame_header(frame: &Frame) -> Vec<u8> {
    let mut fields = Fields::default();
    fields.flag("disable_cdf_update", false);
    fields.flag("allow_screen_content_tools", false);
    fields.flag("render_and_frame_size_different", false);
    tile_info(&mut fields, frame);
    quantisers(&mut fields, frame);
    filters(&mut fields, frame);
    fields.flag("tx_mode_select", false);
    fields.flag("reduced_tx_set", true);
    fields.bytes
}

fn tile_info(fields: &mut Fields, frame: &Frame) {
    let superblocks = frame.superblocks();
    let [across, down] = frame.tile_shifts;
    fields.flag("uniform_tile_spacing_flag", true);
    for (least, shift, count) in [
        (frame.least_column_shift(), across, superblocks.width),
        (frame.least_row_shift(across), down, superblocks.height),
    ] {
        for reached in least..tile_log2(1, count.min(MOST_TILES_A_SIDE)).min(shift + 1) {
            fields.flag("increment_tile_cols_log2, increment_tile_rows_log2", reached < shift);
        }
    }
    if across + down > 0 {
        fields.number("context_update_tile_id", 0, across + down);
        fields.number("tile_size_bytes_minus_1", 3, 2);
    }
}

fn quantisers(fields: &mut Fields, frame: &Frame) {
    fields.number("base_q_idx", frame.base_index as u32, 8);
    fields.delta("DeltaQYDc", 0);
    if frame.is_color() {
        fields.delta("DeltaQUDc", frame.chroma_deltas[0]);
        fields.delta("DeltaQUAc", frame.chroma_deltas[1]);
    }
    fields.flag("using_qmatrix", frame.is_color());
    if frame.is_color() {
        fields.number("qm_y", MATRIX_LEVELS[0], 4);
        fields.number("qm_u", MATRIX_LEVELS[1], 4);
    }
    fields.flag("segmentation_enabled", false);
    fields.flag("delta_q_present", frame.is_color());
    if frame.is_color() {
        fields.number("delta_q_res", DELTA_SHIFT as u32, 2);
        fields.flag("delta_lf_present", false);
    }
}

fn filters(fields: &mut Fields, frame: &Frame) {
    let [luma, chroma] = frame.filter_levels;
    let levels: &[u32] = if frame.is_color() && luma > 0 { &[luma, luma, chroma, chroma] } else { &[luma, luma] };
    for &level in levels {
        fields.number("loop_filter_level", level, 6);
    }
    fields.number("loop_filter_sharpness", 0, 3);
    fields.flag("loop_filter_delta_enabled", false);
    if uses_cdef(frame) {
        fields.number("cdef_damping_minus_3", CDEF_DAMPING - 3, 2);
        fields.number("cdef_bits", 0, 2);
        for strength in frame.cdef_strengths {
            fields.number("cdef_y_pri_strength, cdef_uv_pri_strength", strength, 4);
            fields.number("cdef_y_sec_strength, cdef_uv_sec_strength", strength.min(1), 2);
        }
    }
}
