//! What a scan's header states (T.81 B.2.3).

use super::markers::malformed;
use crate::model::Result;

#[derive(Clone, Debug)]
pub struct ScanHeader {
    pub parts: Vec<ScanPart>,
    /// It means something only in a progressive file.
    pub band: Band,
}

/// A component's part in a scan.
#[derive(Clone, Copy, Debug)]
pub struct ScanPart {
    pub id: u8,
    pub dc_table: usize,
    pub ac_table: usize,
}

/// The coefficients that a scan sends, by zigzag position, and which of their bits.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    pub first: u32,
    pub last: u32,
    /// The lowest bit of the scan before; 0 in the first.
    pub high_bit: u32,
    pub low_bit: u32,
}

impl ScanHeader {
    pub fn read(content: &[u8]) -> Result<Self> {
        let [count, ref parts @ .., first, last, bits] = *content else { return Err(malformed("scan header")) };
        if parts.len() != 2 * usize::from(count) || count == 0 {
            return Err(malformed("scan header"));
        }
        let parts = parts.as_chunks::<2>().0.iter().copied().map(ScanPart::read).collect();
        let band =
            Band { first: first.into(), last: last.into(), high_bit: (bits >> 4).into(), low_bit: (bits & 15).into() };
        Ok(Self { parts, band })
    }
}

impl ScanPart {
    fn read([id, tables]: [u8; 2]) -> Self {
        Self { id, dc_table: (tables >> 4).into(), ac_table: (tables & 15).into() }
    }
}

impl Band {
    pub const WHOLE: Self = Self { first: 0, last: 63, high_bit: 0, low_bit: 0 };

    /// A bit for each of its coefficients.
    #[inline]
    pub fn mask(self) -> u64 {
        let from_first = u64::MAX.unbounded_shl(self.first);
        let up_to_last = u64::MAX >> (63 - self.last.min(63));
        from_first & up_to_last
    }
}
