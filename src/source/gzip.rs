//! Unpacks a download as it is read, so that the reader's limits apply to what it unpacks to.

use std::io::{self, Write};

use bytes::{Buf, Bytes};
use flate2::write::MultiGzDecoder;
use futures_util::stream::{self, BoxStream, Fuse, StreamExt};

use super::download::{Download, failed};
use crate::model::{Error, Result, Upstream};

/// gzip begins with this, and no picture format does.
const FIRST_BYTE: u8 = 0x1f;
/// One step takes at most this much, and the decoder gives at most 32 KiB for it.
const STEP_BYTES: usize = 16 << 10;

/// A body that is only labelled as gzip is left as it is.
pub async fn unpack(download: Download) -> Result<Download> {
    let mut rest = download.chunks.fuse();
    let first = rest.next().await.transpose()?.unwrap_or_default();
    if first.first() == Some(&FIRST_BYTE) {
        Ok(Download { length: None, chunks: unpacked(first, rest) })
    } else {
        Ok(Download { length: download.length, chunks: rejoined(first, rest) })
    }
}

type Rest = Fuse<BoxStream<'static, Result<Bytes>>>;

fn rejoined(first: Bytes, rest: Rest) -> BoxStream<'static, Result<Bytes>> {
    stream::iter([Ok(first)]).chain(rest).boxed()
}

fn unpacked(first: Bytes, rest: Rest) -> BoxStream<'static, Result<Bytes>> {
    // The decoder's buffers are only made once the download is read.
    let start = async move {
        let unpacker = Unpacker { packed: first, rest, decoder: MultiGzDecoder::new(Vec::new()) };
        stream::try_unfold(unpacker, Unpacker::advance)
    };
    stream::once(start).flatten().boxed()
}

struct Unpacker {
    /// What has arrived and is not unpacked yet.
    packed: Bytes,
    rest: Rest,
    decoder: MultiGzDecoder<Vec<u8>>,
}

impl Unpacker {
    async fn advance(mut self) -> Result<Option<(Bytes, Self)>> {
        let mut has_ended = false;
        while self.decoder.get_ref().is_empty() && !has_ended {
            // One chunk from the network can unpack to a thousand times its size.
            tokio::task::yield_now().await;
            if !self.packed.is_empty() {
                self.step()?;
            } else if let Some(chunk) = self.rest.next().await {
                self.packed = chunk?;
            } else {
                self.decoder.try_finish().map_err(damaged)?;
                has_ended = true;
            }
        }
        let chunk = Bytes::from(std::mem::take(self.decoder.get_mut()));
        if chunk.is_empty() { Ok(None) } else { Ok(Some((chunk, self))) }
    }

    fn step(&mut self) -> Result<()> {
        let offered = self.packed.len().min(STEP_BYTES);
        let taken = self.decoder.write(&self.packed[..offered]).map_err(damaged)?;
        self.packed.advance(taken);
        Ok(())
    }
}

fn damaged(error: io::Error) -> Error {
    failed("sent gzip that is damaged or cut off", Upstream::Unreachable).because(error)
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::write::GzEncoder;

    use super::*;

    fn pack(content: &[u8]) -> Vec<u8> {
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(content).unwrap();
        encoder.finish().unwrap()
    }

    async fn unpack_in_pieces(packed: &[u8], piece_bytes: usize) -> Result<Vec<Bytes>> {
        let mut pieces = Vec::new();
        for piece in packed.chunks(piece_bytes) {
            pieces.push(Ok(Bytes::copy_from_slice(piece)));
        }
        let mut download = unpack(Download { length: None, chunks: stream::iter(pieces).boxed() }).await?;
        let mut chunks = Vec::new();
        while let Some(chunk) = download.chunks.next().await {
            chunks.push(chunk?);
        }
        Ok(chunks)
    }

    #[tokio::test]
    async fn members_are_unpacked_in_small_chunks_however_they_arrive() {
        let zeros = vec![0; 1 << 20];
        let packed = [pack(b"first"), pack(b""), pack(&zeros)].concat();
        let content = [&b"first"[..], &zeros[..]].concat();
        for piece_bytes in [1, 7, packed.len()] {
            let chunks = unpack_in_pieces(&packed, piece_bytes).await.unwrap();
            assert!(chunks.concat() == content, "in pieces of {piece_bytes}");
            assert!(chunks.iter().all(|chunk| chunk.len() <= 128 << 10));
        }
    }

    #[tokio::test]
    async fn a_stream_that_is_cut_anywhere_is_an_error() {
        let packed = pack(b"a few words, and a few words more");
        for length in 1..packed.len() {
            assert!(unpack_in_pieces(&packed[..length], 5).await.is_err(), "cut at {length}");
        }
    }
}
