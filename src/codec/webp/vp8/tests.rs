//! Holds our reconstruction equal to that of two decoders: libwebp and image-webp.
#![allow(unsafe_code)]

use std::array::from_fn;

use bytemuck::Zeroable;
use fastrand::Rng;

use super::frame::{Frame, PLANES, SEGMENTS};
use super::macroblock::{
    BLOCKS, CHROMA, FIRST_CHROMA, Levels, Listed, MOST_LEVEL, Macroblock, SUBBLOCK_MODES, WHOLE_MODES, WITH_DC, Y2,
};
use super::reconstruct::Reconstruction;
use super::{Tokens, replay, search, write};
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::Source;
use crate::codec::webp::lossy::{assemble, macroblocks};
use crate::model::{Cancel, Channels, Pixels, Size};
use crate::testing::{harsh_noise, photo, setting};

/// Y, U and V, without padding.
type Planes = [Vec<u8>; 3];

fn sizes(size: Size) -> [Size; 3] {
    [size, size.in_cells(2), size.in_cells(2)]
}

fn cropped(planes: [&[u8]; 3], size: Size) -> Planes {
    let strides = sizes(PLANES.padded(size)).map(|padded| padded.width as usize);
    from_fn(|index| {
        let Size { width, height } = sizes(size)[index];
        let rows = planes[index].chunks(strides[index]).take(height as usize);
        rows.flat_map(|row| &row[..width as usize]).copied().collect()
    })
}

fn by_libwebp(vp8: &[u8], size: Size) -> Planes {
    let file = assemble(size, vp8, None, &Default::default(), &Cancel::default()).unwrap();
    let [mut y, mut u, mut v] = sizes(size).map(|plane| vec![0; plane.area() as usize]);
    let [y_stride, u_stride, v_stride] = sizes(size).map(|plane| plane.width as i32);
    // SAFETY: each buffer is given with its length, which libwebp checks.
    let decoded = unsafe {
        libwebp_sys::WebPDecodeYUVInto(
            file.as_ptr(),
            file.len(),
            y.as_mut_ptr(),
            y.len(),
            y_stride,
            u.as_mut_ptr(),
            u.len(),
            u_stride,
            v.as_mut_ptr(),
            v.len(),
            v_stride,
        )
    };
    assert!(!decoded.is_null(), "libwebp refuses a frame of {size}");
    [y, u, v]
}

fn by_image_webp(vp8: &[u8], size: Size) -> Planes {
    let frame = image_webp::vp8::Vp8Decoder::decode_frame(vp8).unwrap();
    cropped([&frame.ybuf, &frame.ubuf, &frame.vbuf], size)
}

fn key_frame(frame: &Frame, listed: &[Listed<'_>]) -> Vec<u8> {
    let cancel = Cancel::default();
    write(frame, listed, &Tokens::of(frame, listed, &cancel).unwrap(), &cancel).unwrap().unwrap()
}

#[track_caller]
fn check_decoders(frame: &Frame, listed: &[Listed<'_>], Reconstruction { luma, chroma }: &Reconstruction, what: &str) {
    let size = frame.size();
    let ours = cropped([&luma.samples, &chroma[0].samples, &chroma[1].samples], size);
    let vp8 = key_frame(&Frame { filter_levels: [0; SEGMENTS], ..*frame }, listed);
    assert!(by_libwebp(&vp8, size) == ours, "libwebp differs: {what}");
    assert!(by_image_webp(&vp8, size) == ours, "image-webp differs: {what}");
}

/// Their magnitudes share what a block of pixels can have, since decoders differ on what overflows 16 bits.
fn random_levels(random: &mut Rng, first: usize, steps: [i32; 2], mut budget: i32) -> Levels {
    let mut levels = [0; 16];
    for _ in 0..[0, 0, 1, 3, 30][random.usize(..5)] {
        let place = random.usize(first..16);
        let step = steps[place.min(1)];
        let most = (budget / step).min(MOST_LEVEL) >> random.u32(..9);
        let level = random.i32(-most..=most);
        budget -= level.abs() * step;
        levels[place] = level as i16;
    }
    levels
}

fn add_random_macroblock(random: &mut Rng, frame: &Frame, stream: &mut Vec<u32>) {
    let mut record = Macroblock::zeroed();
    record.segment = random.u8(..SEGMENTS as u8);
    record.has_y2 = random.u8(..2);
    record.chroma_mode = random.u8(..WHOLE_MODES as u8);
    record.luma_modes = match record.has_y2 {
        1 => [random.u8(..WHOLE_MODES as u8); 16],
        _ => from_fn(|_| random.u8(..SUBBLOCK_MODES as u8)),
    };
    let steps = &frame.steps[usize::from(record.segment)];
    let is_skipped = random.u8(..6) == 0;
    let levels: [Levels; BLOCKS] = from_fn(|block| match block {
        _ if is_skipped => [0; 16],
        0 if record.has_y2 == 1 => random_levels(random, 0, steps[Y2], 20_000),
        0 => [0; 16],
        FIRST_CHROMA.. => random_levels(random, 0, steps[CHROMA], 4000),
        _ => random_levels(random, record.has_y2.into(), steps[WITH_DC], 4000),
    });
    record.ends = levels.map(|block| block.iter().rposition(|&level| level != 0).map_or(0, |last| last as u8 + 1));
    record.append_to(stream, &levels);
}

#[test]
fn random_modes_segments_and_steps_decode_to_our_reconstruction() {
    let mut random = Rng::with_seed(setting("SEED", 1));
    for case in 0..300 {
        let size = Size::new(random.u32(1..90), random.u32(1..90));
        let frame = Frame::with_indices(size, from_fn(|_| random.i32(0..128)), from_fn(|_| random.i32(-15..=15)));
        let mut stream = Vec::new();
        for _ in 0..frame.macroblocks() {
            add_random_macroblock(&mut random, &frame, &mut stream);
        }
        let listed = macroblocks(&frame, &mut &stream[..]).unwrap();
        check_decoders(&frame, &listed, &replay(&frame, &listed).0, &format!("case {case}"));
    }
}

fn searched(frame: &Frame, picture: &Pixels) -> Vec<u32> {
    let source = Source::new(picture, PLANES, &Cancel::default()).unwrap();
    search(frame, &source, &Activity::of(&source, picture.size), &Cancel::default()).unwrap()
}

#[test]
fn a_search_predicts_from_the_pixels_that_decoders_have() {
    for size in [Size::new(1, 1), Size::new(17, 33), Size::new(130, 75)] {
        for picture in [photo(size, Channels::Rgb, 1), photo(size, Channels::Rgba, 2), harsh_noise(size, 3)] {
            for quality in [1, 40, 80, 100] {
                let what = format!("{size} at quality {quality}");
                let frame = Frame::new(size, quality);
                let stream = searched(&frame, &picture);
                let listed = macroblocks(&frame, &mut &stream[..]).unwrap();
                let (planes, agrees) = replay(&frame, &listed);
                assert!(agrees, "{what}");
                check_decoders(&frame, &listed, &planes, &what);
                let filtered = key_frame(&frame, &listed);
                assert!(by_libwebp(&filtered, size) == by_image_webp(&filtered, size), "with the filter: {what}");
            }
        }
    }
}

#[test]
fn dearer_modes_end_in_a_first_partition_of_under_a_byte_a_macroblock() {
    let picture = photo(Size::new(640, 480), Channels::Rgb, 1);
    let first_partition = |frame: &Frame| {
        let stream = searched(frame, &picture);
        let vp8 = key_frame(frame, &macroblocks(frame, &mut &stream[..]).unwrap());
        u32::from_le_bytes([vp8[0], vp8[1], vp8[2], 0]) >> 5
    };
    let frames = std::iter::successors(Some(Frame::new(picture.size, 90)), |frame| frame.with_dearer_modes());
    let bytes: Vec<u32> = frames.map(|frame| first_partition(&frame)).collect();
    assert!(bytes[1] < bytes[0] / 2 && bytes[bytes.len() - 1] < 40 * 30, "{bytes:?}");
}
