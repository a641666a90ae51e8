//! Tells a wrong CRC from damaged pixels.
//!
//! The library cannot be left to do it: it stops at the last row, often short of zlib's checksum.

use flate2::{Decompress, FlushDecompress, Status};

use super::chunks::Chunk;
use crate::model::{Cancel, Error, Result};

/// Bytes read or made between looks at `Cancel`.
const STEP_BYTES: usize = 32 << 10;

/// One picture's pixels are sound if their chunks' CRCs hold, or else if zlib's own checksum does.
///
/// A stream that inflates to more than `most_bytes` is not followed to its end, and counts as damaged.
pub fn check_pixels<'a>(
    chunks: impl Iterator<Item = Chunk<'a>> + Clone,
    most_bytes: u64,
    cancel: &Cancel,
) -> Result<()> {
    let is_in_doubt = chunks.clone().any(|chunk| chunk.has_wrong_crc());
    if is_in_doubt && !zlib_checksum_holds(chunks, most_bytes, cancel)? {
        return Err(Error::broken("its pixels match neither their CRC nor their zlib checksum"));
    }
    Ok(())
}

fn zlib_checksum_holds<'a>(chunks: impl Iterator<Item = Chunk<'a>>, most_bytes: u64, cancel: &Cancel) -> Result<bool> {
    let mut inflater = Decompress::new(true);
    let mut discarded = vec![0; STEP_BYTES];
    for mut input in chunks.flat_map(|chunk| chunk.compressed_pixels().chunks(STEP_BYTES)) {
        loop {
            cancel.check()?;
            let read_before = inflater.total_in();
            let made_before = inflater.total_out();
            let Ok(status) = inflater.decompress(input, &mut discarded, FlushDecompress::None) else {
                return Ok(false);
            };
            if inflater.total_out() > most_bytes {
                return Ok(false);
            }
            if status == Status::StreamEnd {
                return Ok(true);
            }
            let read = (inflater.total_in() - read_before) as usize;
            if read == 0 && inflater.total_out() == made_before {
                break;
            }
            input = &input[read..];
        }
    }
    Ok(false)
}
