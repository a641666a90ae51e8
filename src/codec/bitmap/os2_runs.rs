//! The two codings that only OS/2 has. Both begin with the bottom row.

use std::convert::Infallible;

use fax::maps::{black, white};
use fax::{BitReader, ByteReader};

use super::os2::Bitmap;
use crate::model::{Cancel, Channels, Error, Pixels, Result};

/// Runs of one colour, as in RLE8 but with three bytes a pixel. Pixels that are skipped are black.
pub fn decode_rle_24(bitmap: &Bitmap<'_>, cancel: &Cancel) -> Result<Pixels> {
    const ESCAPE: u8 = 0;
    const END_OF_ROW: u8 = 0;
    const END_OF_BITMAP: u8 = 1;
    const SKIP: u8 = 2;
    let mut pixels = Pixels::zeroed(bitmap.size(), Channels::Rgb);
    let width = pixels.size.width as usize;
    let height = pixels.size.height as usize;
    let mut rest = bitmap.data;
    let mut x = 0_usize;
    let mut y = 0_usize;
    // Whatever follows the last pixel does not matter.
    while y + usize::from(x >= width) < height {
        cancel.check()?;
        let ahead = row_from_bottom(&mut pixels, y).get_mut(x..).unwrap_or_default();
        match *rest {
            [ESCAPE, END_OF_ROW, ..] => {
                x = 0;
                y += 1;
                rest = &rest[2..];
            }
            [ESCAPE, END_OF_BITMAP, ..] => break,
            [ESCAPE, SKIP, across, up, ..] => {
                x += usize::from(across);
                y += usize::from(up);
                rest = &rest[4..];
            }
            [ESCAPE, count, ..] => {
                let count = usize::from(count);
                let end = 2 + (3 * count).next_multiple_of(2);
                let colors = rest.get(2..end).ok_or_else(cut_off)?.as_chunks::<3>().0;
                for (pixel, &[blue, green, red]) in ahead.iter_mut().zip(colors) {
                    *pixel = [red, green, blue];
                }
                x += count;
                rest = &rest[end..];
            }
            [count, blue, green, red, ..] => {
                for pixel in ahead.iter_mut().take(count.into()) {
                    *pixel = [red, green, blue];
                }
                x += usize::from(count);
                rest = &rest[4..];
            }
            _ => return Err(cut_off()),
        }
    }
    Ok(pixels)
}

/// The one-dimensional coding of ITU-T T.4. Its white is the palette's first colour, and its black the second.
pub fn decode_huffman(bitmap: &Bitmap<'_>, cancel: &Cancel) -> Result<Pixels> {
    /// A code is looked up by more bits than it may have.
    const PADDING: [u8; 2] = [0; 2];
    /// A longer run makes up part of a length, and another code of its colour follows.
    const LONGEST_FINAL_RUN: u16 = 63;
    let mut pixels = Pixels::zeroed(bitmap.size(), Channels::Rgb);
    let Ok(mut bits) = ByteReader::new(bitmap.data.iter().copied().chain(PADDING).map(Ok::<u8, Infallible>));
    for y in 0..pixels.size.height as usize {
        skip_end_of_line(&mut bits);
        let mut ahead = row_from_bottom(&mut pixels, y);
        let mut is_black = false;
        loop {
            cancel.check()?;
            let length = if is_black { black::decode(&mut bits) } else { white::decode(&mut bits) };
            let length = length.ok_or_else(|| Error::broken("its Huffman codes are wrong or end too early"))?;
            let parts = ahead.split_at_mut_checked(length.into());
            let (run, after) = parts.ok_or_else(|| Error::broken("a run is longer than its row"))?;
            run.fill(bitmap.palette[usize::from(is_black)]);
            ahead = after;
            if length > LONGEST_FINAL_RUN {
                continue;
            }
            if ahead.is_empty() {
                break;
            }
            is_black = !is_black;
        }
    }
    Ok(pixels)
}

/// Eleven or more zeros and a one, if they come next. No code of a run begins so.
fn skip_end_of_line(bits: &mut impl BitReader<Error = Infallible>) {
    const LEAST_ZEROS: u8 = 11;
    if bits.peek(LEAST_ZEROS) != Some(0) {
        return;
    }
    for step in [8, 1] {
        while bits.peek(step) == Some(0) {
            let Ok(()) = bits.consume(step);
        }
    }
    let Ok(()) = bits.consume(1);
}

fn row_from_bottom(pixels: &mut Pixels, y: usize) -> &mut [[u8; 3]] {
    let width = pixels.size.width as usize;
    let from_top = pixels.size.height as usize - 1 - y;
    &mut pixels.data.as_chunks_mut::<3>().0[from_top * width..][..width]
}

fn cut_off() -> Error {
    Error::broken("its runs end too early")
}
