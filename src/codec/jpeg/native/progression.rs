//! Holds a file's scans to sending each bit of each coefficient once, from the highest down (T.81 G.1.1.1).

use crate::codec::jpeg::{Band, ScanHeader, Structure};

/// The lowest bit that has been sent of each coefficient of each component.
pub struct Progression(Vec<[Option<u32>; 64]>);

impl Progression {
    pub fn new(jpeg: &Structure) -> Self {
        Self(vec![[None; 64]; jpeg.components.len()])
    }

    /// `None` if this scan may not come next.
    pub fn add(&mut self, jpeg: &Structure, scan: &ScanHeader) -> Option<()> {
        const HIGHEST_LOW_BIT: u32 = 13;
        let Band { first, last, high_bit, low_bit } = if jpeg.progressive { scan.band } else { Band::WHOLE };
        // A progressive scan has DC coefficients alone, or AC coefficients of one component.
        let is_one_kind = if first == 0 { last == 0 } else { scan.parts.len() == 1 };
        if jpeg.progressive && !is_one_kind {
            return None;
        }
        let is_refinement = high_bit > 0;
        if first > last || low_bit > HIGHEST_LOW_BIT || (is_refinement && high_bit != low_bit + 1) {
            return None;
        }
        let expected = is_refinement.then_some(high_bit);
        for part in &scan.parts {
            let coefficients = &mut self.0[jpeg.component(part.id)?];
            for sent in coefficients.get_mut(first as usize..=last as usize)? {
                if *sent != expected {
                    return None;
                }
                *sent = Some(low_bit);
            }
        }
        Some(())
    }

    pub fn is_complete(&self) -> bool {
        self.0.as_flattened().iter().all(|&sent| sent == Some(0))
    }
}
