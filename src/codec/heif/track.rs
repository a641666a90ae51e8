//! What an AVIF sequence's boxes say and libavif does not act on: turns, crops and repeats.

use super::boxes::{Brands, Name, find};

/// A rotation, a mirroring and a crop.
const TRANSFORMS: [&Name; 3] = [b"irot", b"imir", b"clap"];
const FOR_EVER: u32 = 0;

/// Whether the file is a sequence that is neither turned nor cut.
pub fn is_plain_sequence(file: &[u8]) -> bool {
    Brands::of(file).has_any(&[b"avis"]) && !TRANSFORMS.into_iter().any(|name| has_property(file, name))
}

/// On any item, or on any track's samples.
fn has_property(file: &[u8], name: &Name) -> bool {
    find(file, &[b"meta", b"iprp", b"ipco", name]).is_some()
        || find(file, &[b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"av01", name]).is_some()
}

/// How often the sequence plays, 0 being for ever: the track's duration over its edit's, if the edit repeats.
pub fn plays(file: &[u8]) -> u32 {
    const REPEATS: u8 = 1;
    /// After the edit list's count of entries.
    const EDIT_DURATION_AT: usize = 4;
    let Some(edits) = FullBox::find(file, &[b"moov", b"trak", b"edts", b"elst"]) else { return FOR_EVER };
    if edits.low_flags & REPEATS == 0 {
        return 1;
    }
    match (edits.duration(EDIT_DURATION_AT), track_duration(file)) {
        (Some(edit @ 1..), Some(track)) => track.div_ceil(edit).try_into().unwrap_or(FOR_EVER),
        _ => FOR_EVER,
    }
}

fn track_duration(file: &[u8]) -> Option<u64> {
    const ID_AND_RESERVED_BYTES: usize = 8;
    let header = FullBox::find(file, &[b"moov", b"trak", b"tkhd"])?;
    // The times of its creation and modification come first.
    header.duration(2 * header.time_bytes + ID_AND_RESERVED_BYTES)
}

/// A box that begins with a version and flags.
struct FullBox<'a> {
    /// In a box of version 1, times have 64 bits and not 32.
    time_bytes: usize,
    low_flags: u8,
    fields: &'a [u8],
}

impl<'a> FullBox<'a> {
    fn find(file: &'a [u8], path: &[&Name]) -> Option<Self> {
        let (&[version, _, _, low_flags], fields) = find(file, path)?.split_first_chunk::<4>()?;
        Some(Self { time_bytes: if version == 1 { 8 } else { 4 }, low_flags, fields })
    }

    /// `None` also for a duration that is not known, which has every bit set.
    fn duration(&self, at: usize) -> Option<u64> {
        let field = self.fields.get(at..)?.get(..self.time_bytes)?;
        if field.iter().all(|&byte| byte == u8::MAX) {
            return None;
        }
        Some(field.iter().fold(0, |value: u64, &byte| value << 8 | u64::from(byte)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::heif::boxes::boxed;

    /// `content` inside boxes of these names, the outermost first.
    fn nested(path: &[&Name], content: &[u8]) -> Vec<u8> {
        path.iter().rev().fold(content.to_vec(), |inner, name| boxed(name, &inner))
    }

    fn movie(version: u8, repeats: bool, edit: u64, track: u64) -> Vec<u8> {
        let time = |value: u64| value.to_be_bytes()[if version == 1 { 0 } else { 4 }..].to_vec();
        let header = [vec![version, 0, 0, 1], time(11), time(22), vec![0, 0, 0, 1, 0, 0, 0, 0], time(track)].concat();
        let edits = [vec![version, 0, 0, u8::from(repeats)], vec![0, 0, 0, 1], time(edit)].concat();
        nested(&[b"moov", b"trak"], &[boxed(b"tkhd", &header), nested(&[b"edts", b"elst"], &edits)].concat())
    }

    #[test]
    fn an_edit_repeats_until_the_track_ends() {
        for version in [0, 1] {
            assert_eq!(plays(&movie(version, true, 10, 30)), 3);
            assert_eq!(plays(&movie(version, false, 10, 30)), 1);
            assert_eq!(plays(&movie(version, true, 10, u64::MAX)), FOR_EVER);
            assert_eq!(plays(&movie(version, true, 0, 30)), FOR_EVER);
        }
    }

    #[test]
    fn the_movie_may_follow_its_data() {
        let file = [boxed(b"mdat", b"elst\0\0\0\0\0\0\0\0\0\0\0\0"), movie(0, true, 10, 20)].concat();
        assert_eq!(plays(&file), 2);
    }

    #[test]
    fn only_a_real_transform_makes_a_sequence_not_plain() {
        let is_plain_with = |rest: Vec<u8>| is_plain_sequence(&[boxed(b"ftyp", b"avis\0\0\0\0"), rest].concat());
        assert!(is_plain_with(boxed(b"free", b"a clap of thunder")));

        let items = [vec![0; 4], nested(&[b"iprp", b"ipco", b"irot"], &[1])].concat();
        assert!(!is_plain_with(boxed(b"meta", &items)));

        let sample_entry = [vec![0; 78], boxed(b"imir", &[1])].concat();
        let descriptions = [vec![0; 8], boxed(b"av01", &sample_entry)].concat();
        assert!(!is_plain_with(nested(&[b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd"], &descriptions)));
    }

    #[test]
    fn a_still_picture_is_no_sequence() {
        assert!(!is_plain_sequence(&[boxed(b"ftyp", b"avif\0\0\0\0"), boxed(b"free", b"avis")].concat()));
    }
}
