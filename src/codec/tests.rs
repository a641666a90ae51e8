//! Whose fault a panic is: no reader hides one of ours, and no damaged file causes one.

use std::io::Cursor;
use std::ops::ControlFlow;

use image::ExtendedColorType;
use image::codecs::bmp::BmpEncoder;
use tiff::encoder::{TiffEncoder, colortype};
use tiff::tags::Tag;

use super::guarded::catch_panic;
use super::metadata::{Tags, exif};
use super::{Animation, Decoding, FrameSink, UNBOOKED, Wishes, decode_bytes, decode_frames, encode, probe, sniff};
use crate::model::{Cancel, Channels, Encoding, ErrorKind, Frame, Limits, Pixels, Result, Size, Subsampling, View};
use crate::testing::{mutate, photo, setting};

const SIZE: Size = Size::new(16, 12);
/// The engine's budget would refuse a header that asks for much more.
const MOST_DECODE_BYTES: u64 = 64 << 20;
/// One entry: orientation 6.
const EXIF: &[u8] = b"II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06\0\0\0\0\0\0\0";
/// Four flat patches in 8x6 pixels, lossless with alpha and lossy. No dependency writes JPEG XL, so libjxl wrote these.
const MODULAR_JXL: &str = "ff0a2830b01208101000a8004b188b15c209b2cde9e1d50584007090ee71b936bd9a5b19f2c33afe69c75cf0\
                           13010a005e890a850200";
const VARDCT_JXL: &str = "ff0a28b00100158806002801e9531800800a9551c60d5ecef57cf9a1c362dac67586b6dab6b084b1d95e1824\
                          a4d0316c5c468c6f4ea71b4670a924714ed8edb62f15e8ff6376a3ca6a112003f4dd230b8580000ab40d";
const BASELINE: Encoding = Encoding::Jpeg { quality: 80, subsampling: Subsampling::Half, progressive: false };
const PROGRESSIVE: Encoding = Encoding::Jpeg { quality: 80, subsampling: Subsampling::None, progressive: true };

fn picture(channels: Channels) -> Pixels {
    photo(SIZE, channels, 1)
}

fn still_file(encoding: Encoding, channels: Channels) -> Vec<u8> {
    encode(&picture(channels), encoding, &tags(), &Cancel::default()).unwrap()
}

fn animated_file(encoding: Encoding) -> Vec<u8> {
    let mut animation = Animation::new(encoding, SIZE, 0).unwrap();
    for seed in 1..=2 {
        let frame = Frame { pixels: photo(SIZE, Channels::Rgba, seed), delay_ms: 50 };
        animation.push(frame, &Cancel::default()).unwrap();
    }
    animation.finish(&Tags::default()).unwrap()
}

fn apng_file() -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, SIZE.width, SIZE.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_animated(2, 0).unwrap();
    let mut writer = encoder.write_header().unwrap();
    for seed in 1..=2 {
        writer.write_image_data(&photo(SIZE, Channels::Rgba, seed).data).unwrap();
    }
    writer.finish().unwrap();
    file
}

fn bmp_file() -> Vec<u8> {
    let mut file = Vec::new();
    let pixels = picture(Channels::Rgb);
    BmpEncoder::new(&mut file).encode(&pixels.data, SIZE.width, SIZE.height, ExtendedColorType::Rgb8).unwrap();
    file
}

fn icon_of(data: &[u8]) -> Vec<u8> {
    let mut file = vec![0, 0, 1, 0, 1, 0, SIZE.width as u8, SIZE.height as u8, 0, 0, 1, 0, 24, 0];
    file.extend((data.len() as u32).to_le_bytes());
    file.extend(22u32.to_le_bytes());
    file.extend_from_slice(data);
    file
}

/// A bitmap as an icon holds it: without the file's header, with a mask, and with the mask's rows in its height.
fn icon_bitmap() -> Vec<u8> {
    let mut bitmap = bmp_file().split_off(14);
    bitmap[8..12].copy_from_slice(&(2 * SIZE.height).to_le_bytes());
    bitmap.resize(bitmap.len() + 4 * SIZE.height as usize, 0);
    bitmap
}

fn deep_tiff_file() -> Vec<u8> {
    let samples: Vec<u16> = picture(Channels::Rgb).data.iter().map(|&sample| u16::from(sample) * 257).collect();
    let mut file = Cursor::new(Vec::new());
    TiffEncoder::new(&mut file).unwrap().write_image::<colortype::RGB16>(SIZE.width, SIZE.height, &samples).unwrap();
    file.into_inner()
}

/// A TIFF of one strip, with these tags beside its size and the strip's place.
fn tiff_file(strip: &[u8], tags: &[(Tag, &[u16])]) -> Vec<u8> {
    let mut file = Cursor::new(Vec::new());
    {
        let mut encoder = TiffEncoder::new(&mut file).unwrap();
        let mut directory = encoder.image_directory().unwrap();
        let strip_at = directory.write_data(strip).unwrap();
        directory.write_tag(Tag::ImageWidth, SIZE.width).unwrap();
        directory.write_tag(Tag::ImageLength, SIZE.height).unwrap();
        directory.write_tag(Tag::RowsPerStrip, SIZE.height).unwrap();
        directory.write_tag(Tag::StripOffsets, strip_at as u32).unwrap();
        directory.write_tag(Tag::StripByteCounts, strip.len() as u32).unwrap();
        for &(tag, values) in tags {
            directory.write_tag(tag, values).unwrap();
        }
        directory.finish().unwrap();
    }
    file.into_inner()
}

fn palette_tiff_file() -> Vec<u8> {
    let colors: Vec<u16> = (0..48).map(|index| index * 1300).collect();
    let indices = &picture(Channels::Rgb).data[..SIZE.area() as usize / 2];
    tiff_file(indices, &[(Tag::PhotometricInterpretation, &[3]), (Tag::BitsPerSample, &[4]), (Tag::ColorMap, &colors)])
}

fn jpeg_tiff_file() -> Vec<u8> {
    let tags: [(Tag, &[u16]); 4] = [
        (Tag::PhotometricInterpretation, &[6]),
        (Tag::BitsPerSample, &[8, 8, 8]),
        (Tag::SamplesPerPixel, &[3]),
        (Tag::Compression, &[7]),
    ];
    tiff_file(&still_file(BASELINE, Channels::Rgb), &tags)
}

/// Small files of each format that is read in this process.
fn files() -> Vec<(&'static str, Vec<u8>)> {
    vec![
        ("baseline JPEG", still_file(BASELINE, Channels::Rgb)),
        ("progressive JPEG", still_file(PROGRESSIVE, Channels::Rgb)),
        ("PNG", still_file(Encoding::Png { palette: crate::model::Palette::Never }, Channels::Rgba)),
        ("APNG", apng_file()),
        ("lossy WebP", still_file(Encoding::Webp { quality: 80 }, Channels::Rgba)),
        ("lossless WebP", still_file(Encoding::LosslessWebp, Channels::Rgb)),
        ("animated WebP", animated_file(Encoding::LosslessWebp)),
        ("GIF", still_file(Encoding::Gif, Channels::Rgb)),
        ("animated GIF", animated_file(Encoding::Gif)),
        ("16-bit TIFF", deep_tiff_file()),
        ("TIFF with a palette", palette_tiff_file()),
        ("JPEG in TIFF", jpeg_tiff_file()),
        ("BMP", bmp_file()),
        ("bitmap icon", icon_of(&icon_bitmap())),
        ("PNG icon", icon_of(&still_file(Encoding::Png { palette: crate::model::Palette::Never }, Channels::Rgba))),
        ("modular JPEG XL", hex::decode(MODULAR_JXL).unwrap()),
        ("VarDCT JPEG XL", hex::decode(VARDCT_JXL).unwrap()),
    ]
}

/// Larger pictures would only slow the tests, and a damaged signature must not start a helper. JPEG XL needs none.
fn limits() -> Limits {
    let mut limits = Limits { source_megapixels: 0.1, ..Limits::default() };
    limits.input_formats.retain(|&format| format == crate::model::Format::Jxl || !super::probes_in_helper(format));
    limits
}

/// Takes a file through the codec as the engine does.
fn read(bytes: &[u8], limits: &Limits, sink: FrameSink<'_>) -> Result<()> {
    let header = probe(
        bytes,
        sniff(bytes)?,
        limits,
        Wishes { wide_color: true, rights: true, ..Wishes::default() },
        &Cancel::default(),
    )?;
    if let Some(block) = &header.exif {
        let _ = exif::for_result(block, &header.rights);
    }
    let view = View::whole(header.size);
    if decode_bytes(&header, view) > MOST_DECODE_BYTES {
        return Ok(());
    }
    let cancel = Cancel::default();
    decode_frames(
        Decoding {
            bytes,
            header: &header,
            view,
            limits,
            cancel: &cancel,
            overdraft: UNBOOKED,
            salvage: &super::Salvage::default(),
        },
        sink,
    )
}

#[test]
fn a_panic_in_the_sink_is_not_blamed_on_the_picture() {
    let limits = limits();
    for (name, file) in files() {
        match catch_panic(|| read(&file, &limits, &mut |_| panic!("a slip in the sink"))) {
            Err(message) => assert_eq!(message, "a slip in the sink", "{name}"),
            Ok(outcome) => panic!("{name}: the sink's panic became {outcome:?}"),
        }
    }
}

#[test]
fn damaged_files_cause_no_panic_of_ours() {
    let limits = limits();
    let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
    for (name, file) in files() {
        let mut refused = 0;
        for _ in 0..setting("MUTATIONS", 400) {
            let damaged = mutate(&file, &mut random);
            match catch_panic(|| read(&damaged, &limits, &mut |_| Ok(ControlFlow::Continue(())))) {
                Ok(Ok(())) => {}
                Ok(Err(error)) => {
                    assert_ne!(error.kind, ErrorKind::Internal, "{name}: {error:?} on {}", hex::encode(&damaged));
                    refused += 1;
                }
                Err(message) => panic!("{name}: {message} on {}", hex::encode(&damaged)),
            }
        }
        assert!(refused > 0, "{name}: no damage was noticed");
    }
}

fn tags() -> Tags {
    let creator = r#"<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:creator>A &amp; B</dc:creator></rdf:Description>"#;
    Tags {
        exif: Some(EXIF.to_vec()),
        xmp: Some(super::metadata::xmp::packet(creator)),
        gamut: crate::model::Gamut::DisplayP3,
    }
}
