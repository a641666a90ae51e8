//! Finds the conversion to sRGB for what a file says of its colours, and keeps it for the next file that says the same.

use std::sync::{Arc, LazyLock};

use moka::sync::Cache;
use moxcms::{CicpColorPrimaries, CicpProfile, ColorProfile, MatrixCoefficients, TransferCharacteristics};

use super::essentials::essentials;
use super::{Conversion, cms};
use crate::model::Gamut;

/// The largest profiles in use, for printing presses, have about 3.5 MB.
pub const LARGEST_PROFILE: usize = 8 << 20;
const CACHE_BYTES: u64 = 32 << 20;
/// What an entry of the cache takes even if it is empty.
const ENTRY_BYTES: usize = 256;
/// A generous guess at one conversion's tables, at both depths, for the cache's bound.
const TABLE_BYTES: usize = 2 << 20;
/// The code point of ITU-T H.273 that states nothing.
const UNSPECIFIED: u8 = 2;
/// The code points of the video curves, with which browsers show a still picture as sRGB.
const VIDEO_TRANSFERS: [u8; 4] = [1, 6, 14, 15];

static CACHE: LazyLock<Cache<Description, Option<Arc<Conversion>>>> =
    LazyLock::new(|| Cache::builder().max_capacity(CACHE_BYTES).weigher(weigh).build());

#[derive(Clone, PartialEq, Eq, Hash)]
enum Description {
    /// Only its [`essentials`], in which no two tags share their data.
    Icc(Vec<u8>),
    Cicp {
        primaries: u8,
        transfer: u8,
    },
    AdobeRgb,
}

/// `None` for a profile that is sRGB already, and for a broken one.
pub fn from_icc(profile: &[u8]) -> Option<Arc<Conversion>> {
    if profile.len() > LARGEST_PROFILE {
        return None;
    }
    cached(&Description::Icc(essentials(profile)?))
}

/// The code points of ITU-T H.273. `None` for sRGB, and for unknown ones.
pub fn from_cicp(primaries: u8, transfer: u8) -> Option<Arc<Conversion>> {
    cached(&Description::Cicp { primaries, transfer })
}

pub fn adobe_rgb() -> Option<Arc<Conversion>> {
    cached(&Description::AdobeRgb)
}

fn cached(description: &Description) -> Option<Arc<Conversion>> {
    let entry = CACHE.entry_by_ref(description).or_insert_with(|| build(description));
    if entry.is_fresh() {
        // Left to itself, the cache takes dozens of entries before it evicts any, whatever they weigh.
        CACHE.run_pending_tasks();
    }
    entry.into_value()
}

fn weigh(description: &Description, conversion: &Option<Arc<Conversion>>) -> u32 {
    let profile_bytes = match description {
        Description::Icc(bytes) => bytes.len(),
        Description::Cicp { .. } | Description::AdobeRgb => 0,
    };
    let conversion_bytes = if conversion.is_some() { 2 * profile_bytes + TABLE_BYTES } else { 0 };
    (ENTRY_BYTES + profile_bytes + conversion_bytes) as u32
}

fn build(description: &Description) -> Option<Arc<Conversion>> {
    let profile = match description {
        Description::Icc(bytes) => cms::parse_icc(bytes)?,
        Description::Cicp { primaries, transfer } => cms::profile_from_cicp(code_points(*primaries, *transfer)?)?,
        Description::AdobeRgb => ColorProfile::new_adobe_rgb(),
    };
    Conversion::new(Arc::new(profile), Gamut::Srgb).map(Arc::new)
}

fn code_points(primaries: u8, transfer: u8) -> Option<CicpProfile> {
    let transfer_characteristics = if transfer == UNSPECIFIED || VIDEO_TRANSFERS.contains(&transfer) {
        TransferCharacteristics::Srgb
    } else {
        transfer.try_into().ok()?
    };
    let color_primaries =
        if primaries == UNSPECIFIED { CicpColorPrimaries::Bt709 } else { primaries.try_into().ok()? };
    Some(CicpProfile {
        color_primaries,
        transfer_characteristics,
        matrix_coefficients: MatrixCoefficients::Identity,
        full_range: true,
    })
}
