//! Tells a sound file that the system's libheif is too old for from a damaged one, since libheif calls both invalid.
//!
//! Since iOS 18, an iPhone's gain map, depth map and metadata belong to two items, one of them a tone map (`tmap`).

use super::boxes::{self, Brands};
use super::library::Heif;
use crate::model::Error;

/// The major and minor version from which libheif reads such files.
const FIRST_GOOD_VERSION: [i32; 2] = [1, 18];
/// What older ones say of an item that belongs to several.
const OF_SHARED_ITEMS: [&str; 3] = [
    "Too many auxiliary image references",
    "Too many thumbnail references",
    "Metadata not correctly assigned to image",
];
/// What they say of one that belongs to a tone map, which they do not take for a picture.
const OF_TONE_MAPS: [&str; 5] = [
    "Non-existing aux image referenced",
    "Non-existing depth image referenced",
    "Non-existing alpha image referenced",
    "Thumbnail references a non-existing image",
    "Metadata assigned to non-existing image",
];

/// The answer for a file whose boxes libheif has refused.
pub fn explain(refusal: Error, file: &[u8], heif: &Heif) -> Error {
    let version = heif.version();
    if version >= FIRST_GOOD_VERSION || !is_for_new_layout(&refusal, file) || boxes::is_cut_off(file) {
        return refusal;
    }
    let [major, minor] = version;
    let [good_major, good_minor] = FIRST_GOOD_VERSION;
    let detail = format!(
        "The file is laid out as photos are since iOS 18, which needs libheif {good_major}.{good_minor} or later. \
         The server has libheif {major}.{minor}."
    );
    Error::unsupported(detail).because(refusal)
}

fn is_for_new_layout(refusal: &Error, file: &[u8]) -> bool {
    let says_any = |complaints: &[&str]| complaints.iter().any(|&complaint| refusal.detail.contains(complaint));
    says_any(&OF_SHARED_ITEMS) || (says_any(&OF_TONE_MAPS) && Brands::of(file).has_any(&[b"tmap"]))
}
