//! The small parsers: of forms, stored entries, rights, an SVG's styles and an AVIF's boxes.

use crate::codec::metadata::{Blocks, Rights, xmp};
use crate::{cache, codec, server};

const PARSERS: [fn(&[u8]); 5] =
    [server::split_any_form, cache::read_any_entry, rights, codec::rewrite_any_styles, codec::walk_any_boxes];

/// The first byte chooses the parser.
pub fn texts(data: &[u8]) {
    if let Some((&choice, rest)) = data.split_first() {
        PARSERS[usize::from(choice) % PARSERS.len()](rest);
    }
}

/// Whatever is read is written so that it reads the same again, and fits in a JPEG's segment.
fn rights(data: &[u8]) {
    let written = Rights::read(Blocks { xmp: Some(data), photoshop: Some(data), directory: None }).to_xmp();
    let Some(packet) = written.as_deref().map(xmp::packet) else { return };
    assert!(packet.len() < 60_000);
    let again = Rights::read(Blocks { xmp: Some(packet.as_bytes()), ..Blocks::default() }).to_xmp();
    assert_eq!(again.map(|text| text.matches('<').count()), written.map(|text| text.matches('<').count()));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::setting;

    const TRIALS: usize = 20_000;
    /// One for each parser, in their order.
    const SAMPLES: [&[u8]; 5] = [
        b"--b\r\nContent-Disposition: form-data; name=\"w\"\r\n\r\n9\r\n--b\r\nContent-Type: image/png\r\n\r\nPNG\r\n--b--",
        br#"{"size":{"width":1,"height":2},"format":"png","is_partial":false,"checked":7}"#,
        br#"<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:d="http://purl.org/dc/elements/1.1/">
            <r:Description d:creator="A"><d:rights><r:Alt><r:li xml:lang="de">&#169; &lt;B</r:li></r:Alt></d:rights></r:Description></r:RDF>"#,
        br#"<svg xmlns="http://www.w3.org/2000/svg"><style>:root{--a:oklch(0.5 0.1 9)}g{fill:color-mix(in srgb,var(--a,red) 9%,blue)}</style><g/></svg>"#,
        b"\0\0\0\x10ftypavis\0\0\0\0\0\0\0\x28moov\0\0\0\x20trak\0\0\0\x18edts\0\0\0\x10elst\0\0\0\x01\0\0\0\x01",
    ];

    #[test]
    fn mutated_texts_cause_no_panic() {
        let mut random = fastrand::Rng::with_seed(setting("SEED", 1));
        for (choice, sample) in (0..).zip(SAMPLES) {
            for _ in 0..TRIALS {
                let mut data = [&[choice], sample].concat();
                for _ in 0..random.usize(0..4) {
                    let at = random.usize(1..data.len());
                    data[at] = if random.bool() { random.u8(..) } else { sample[random.usize(..sample.len())] };
                }
                texts(&data);
            }
        }
    }
}
