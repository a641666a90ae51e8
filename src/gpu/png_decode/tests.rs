//! The host's decoder, which is the png crate's, is the oracle.

use std::io::Write;

use bytes::Bytes;
use fastrand::Rng;
use flate2::Compression;
use flate2::write::ZlibEncoder;
use png::ColorType;

use crate::gpu::Declined;
use crate::gpu::sabotage::Poison;
use crate::gpu::tests::{Bench, left_out_with, on_white};
use crate::model::{Channels, Format, Pixels, Size};
use crate::testing::{self, Tolerance, mutate, noise, options, photo, setting};

const COLOR_TYPES: [ColorType; 5] =
    [ColorType::Grayscale, ColorType::Indexed, ColorType::GrayscaleAlpha, ColorType::Rgb, ColorType::Rgba];

/// Rows with filters by lot. Their differences are small and have repeats, so that every block brings its own codes.
fn random_rows(size: Size, color_type: ColorType, random: &mut Rng) -> Vec<u8> {
    let stride = 1 + size.width as usize * color_type.samples();
    let mut rows: Vec<u8> = Vec::new();
    while rows.len() < stride * size.height as usize {
        if rows.is_empty() || random.u8(..12) > 0 {
            rows.push((random.u32(1..).leading_zeros() * 37) as u8);
            continue;
        }
        let farthest = rows.len().min(1 << random.u32(..16));
        let distance = random.usize(1..=farthest);
        let longest = if random.u8(..40) == 0 { rows.len().min(600) } else { 6 };
        for _ in 0..3 + random.usize(..longest) {
            rows.push(rows[rows.len() - distance]);
        }
    }
    rows.truncate(stride * size.height as usize);
    for row in rows.chunks_mut(stride) {
        row[0] = random.u8(..5);
    }
    rows
}

/// It is flushed between the parts.
fn deflated(parts: &[&[u8]], level: u32) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::new(level));
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            encoder.flush().unwrap();
        }
        encoder.write_all(part).unwrap();
    }
    encoder.finish().unwrap()
}

fn file_of(size: Size, color_type: ColorType, stream: &[u8], chunk_bytes: usize) -> Bytes {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, size.width, size.height);
    encoder.set_color(color_type);
    if color_type == ColorType::Indexed {
        encoder.set_palette(noise(Size::new(200, 1), 1).data);
        encoder.set_trns(noise(Size::new(30, 1), 2).data);
    }
    let mut writer = encoder.write_header().unwrap();
    for content in stream.chunks(chunk_bytes).flat_map(|content| [content, &[]]) {
        writer.write_chunk(png::chunk::IDAT, content).unwrap();
    }
    drop(writer);
    file.into()
}

fn saved(picture: &Pixels, compression: png::DeflateCompression) -> Bytes {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, picture.size.width, picture.size.height);
    encoder.set_color(if picture.has_alpha() { ColorType::Rgba } else { ColorType::Rgb });
    encoder.set_deflate_compression(compression);
    encoder.write_header().unwrap().write_image_data(&picture.data).unwrap();
    file.into()
}

#[track_caller]
fn check(bench: &mut Bench, file: &Bytes, what: &str) {
    let got = bench.decode_as(file, Format::Png).unwrap_or_else(|reason| panic!("{what}: {reason:?}"));
    Tolerance::EXACT.check(&got, &testing::decode_as(file, Format::Png).unwrap(), what);
}

#[test]
fn every_filter_and_color_type_gives_the_hosts_pixels() {
    let mut bench = Bench::new(256);
    let mut random = Rng::with_seed(1);
    bench.poison(Poison::Noise { seed: 1 });
    for (width, height) in [(1, 3000), (3000, 1), (61, 47), (16, 129), (2100, 140), (333, 400)] {
        for (color_type, level) in COLOR_TYPES.into_iter().zip([2, 9, 6, 6, 4]) {
            let size = Size::new(width, height);
            let stream = deflated(&[&random_rows(size, color_type, &mut random)], level);
            let file = file_of(size, color_type, &stream, [101, 8192, 1 << 30][random.usize(..3)]);
            check(&mut bench, &file, &format!("{size} of {color_type:?}"));
        }
    }
}

#[test]
fn one_long_block_and_long_chains_of_copies_settle() {
    let mut bench = Bench::new(1024);
    let grainy = photo(Size::new(900, 700), Channels::Rgba, 1);
    check(&mut bench, &saved(&grainy, png::DeflateCompression::FdeflateUltraFast), "one block");
    check(&mut bench, &saved(&grainy, png::DeflateCompression::Level(6)), "many blocks");
    let page = on_white(Size::new(3000, 2000), Size::new(60, 40));
    check(&mut bench, &saved(&page, png::DeflateCompression::Level(6)), "a white page");
}

/// In the order of the stream: a last block in which literals up to 254 are their own eight bits, with no copies.
fn header_of_plain_literals(distance_lengths: u32) -> Vec<bool> {
    let number = |value: u32, bits: u32| (0..bits).map(move |bit| value >> bit & 1 == 1);
    let mut bits: Vec<bool> = number(1, 1).chain(number(2, 2)).chain(number(0, 5)).collect();
    bits.extend(number(distance_lengths - 1, 5).chain(number(3, 4)));
    // The length 8 gets the code 0, the length 0 gets 10, and the length 9 gets 11.
    bits.extend([0, 0, 0, 2, 1, 0, 2].into_iter().flat_map(|length| number(length, 3)));
    bits.extend([false; 255]);
    bits.extend([true; 4]);
    bits.extend([true, false].repeat(distance_lengths as usize));
    bits
}

#[test]
fn pixels_that_spell_a_header_without_distances_are_not_taken_for_one() {
    const END_OF_BLOCK: [bool; 9] = [true; 9];
    let mut literals = [vec![false; 8], header_of_plain_literals(20)].concat();
    literals.resize(literals.len().next_multiple_of(8) + 8 * 1000, false);
    let as_byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| 2 * byte + u8::from(bit));
    let row: Vec<u8> = literals.chunks(8).map(as_byte).collect();

    let mut block = [header_of_plain_literals(1), literals, END_OF_BLOCK.into()].concat();
    block.resize(block.len().next_multiple_of(8), false);
    let ordinary = deflated(&[&row], 6);
    let mut stream = ordinary[..2].to_vec();
    stream.extend(block.chunks(8).map(|bits| as_byte(bits).reverse_bits()));
    stream.extend(&ordinary[ordinary.len() - 4..]);
    let file = file_of(Size::new(row.len() as u32 - 1, 1), ColorType::Grayscale, &stream, 8192);
    check(&mut Bench::new(256), &file, "a false header");
}

/// Three blocks, with the empty ones of a flush between.
fn small_file(random: &mut Rng) -> (Bytes, Vec<u8>) {
    let size = Size::new(33, 24);
    let rows = random_rows(size, ColorType::Rgb, random);
    let stream = deflated(&rows.chunks(800).collect::<Vec<_>>(), 6);
    (file_of(size, ColorType::Rgb, &stream, 1 << 30), stream)
}

#[test]
fn simulated_pictures_come_out_of_a_batch_as_they_do_alone() {
    let mut bench = Bench::new(16);
    let mut random = Rng::with_seed(1);
    let tall = Size::new(2, 140);
    let stream = deflated(&[&random_rows(tall, ColorType::Rgba, &mut random)], 6);
    let (sound, whole) = small_file(&mut random);
    let cut_short = file_of(Size::new(33, 24), ColorType::Rgb, &whole[..whole.len() - 40], 1 << 30);
    let files = [cut_short, sound, file_of(tall, ColorType::Rgba, &stream, 7)];
    check(&mut bench, &files[1], "three blocks");
    let job = |bench: &Bench, file| bench.job(bench.file_input(file, Format::Png, 1).unwrap(), &options(""));
    let alone: Vec<_> = files.iter().map(|file| bench.bytes(job(&bench, file))).collect();
    assert_eq!(alone.iter().map(Result::is_ok).collect::<Vec<_>>(), [false, true, true]);
    bench.poison(Poison::Noise { seed: 1 });
    assert_eq!(bench.bytes_together(files.iter().map(|file| job(&bench, file)).collect()), alone);
}

/// A changed stream fails zlib's checksum, so whatever is accepted must be the picture itself.
#[test]
fn simulated_damaged_streams_show_nothing_of_poisoned_pools() {
    let mut bench = Bench::new(4);
    let mut random = Rng::with_seed(setting("SEED", 1));
    let (sound, stream) = small_file(&mut Rng::with_seed(1));
    let picture = bench.decode_as(&sound, Format::Png).unwrap();
    let mut declined = 0;
    for round in 0..setting("MUTATIONS", 600) {
        let file = file_of(picture.size, ColorType::Rgb, &mutate(&stream, &mut random), 1 << 30);
        bench.poison([Poison::Byte(0), Poison::Byte(0xFF), Poison::Noise { seed: round }][random.usize(..3)]);
        match bench.decode_as(&file, Format::Png) {
            Ok(got) => assert!(got == picture, "round {round}: {}", hex::encode(&file)),
            Err(_) => declined += 1,
        }
    }
    assert!(declined > 0);
}

#[test]
fn each_broken_rule_is_declined() {
    let mut bench = Bench::new(16);
    let size = Size::new(33, 24);
    let rows = random_rows(size, ColorType::Rgb, &mut Rng::with_seed(1));
    let mut declined =
        |stream: &[u8]| bench.decode_as(&file_of(size, ColorType::Rgb, stream, 1 << 30), Format::Png).err();
    assert_eq!(declined(&deflated(&[&rows], 6)), None);

    let mut wrong_checksum = deflated(&[&rows], 6);
    *wrong_checksum.last_mut().unwrap() ^= 1;
    assert_eq!(declined(&wrong_checksum), Some(Declined::Damaged));
    assert_eq!(declined(&deflated(&[&rows[..rows.len() - 1]], 6)), Some(Declined::Damaged), "too few bytes");
    assert_eq!(declined(&deflated(&[&[&rows[..], &[0]].concat()], 6)), Some(Declined::Damaged), "too many");
    assert_eq!(declined(&deflated(&[&[&[5], &rows[1..]].concat()], 6)), Some(Declined::Damaged), "no such filter");
    let (most, last) = rows.split_at(rows.len() - 3);
    assert_eq!(declined(&deflated(&[most, last], 6)), Some(Declined::Unsettled), "a block with the fixed codes");

    // What follows a flush still copies from what came before it.
    let whole = deflated(&[&rows, &rows], 6);
    let second = whole.windows(4).position(|bytes| bytes == [0, 0, 0xFF, 0xFF]).unwrap() + 4;
    assert!(declined(&[&whole[..2], &whole[second..]].concat()).is_some(), "a copy from before the start");
}

#[test]
fn a_miscompiled_pass_is_left_out_alone() {
    assert_eq!(left_out_with("#define PAETH 4", "#define PAETH 5").unwrap(), ["png_decode"]);
}
