//! The stored format, version 1: what entries are called, and what they hold. `docs/cache.md` describes it.
//!
//! An entry is its body, a label in JSON, the label's length, a checksum, and a signature. The body comes first so that
//! it can be sent from the buffer that it was read into.

use flate2::Crc;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::cache::names::{Key, Lineage};

/// Everything lies under this name. Another version would take another.
pub const ROOT: &str = "pantograph-v1";
const SIGNATURE: &[u8; 8] = b"PNTGRPH1";

/// The hex digits of a name's three parts.
pub const FILE_DIGITS: usize = 32;
const QUERY_DIGITS: usize = 8;
const KEY_DIGITS: usize = 32;

#[derive(Clone, Copy)]
pub struct Name {
    pub lineage: Lineage,
    key: Key,
}

impl Name {
    pub fn new(lineage: Lineage, key: Key) -> Self {
        Self { lineage, key }
    }

    /// One that no entry has.
    pub fn unused() -> Self {
        Self::new(Lineage { name: [0; 16], query: Some([0; 4]) }, Key([0; 32]))
    }

    /// What follows the part that all of a file's entries share.
    pub fn own_part(&self) -> String {
        format!("{}{}", query_part(self.lineage), hex::encode(&self.key.0[..KEY_DIGITS / 2]))
    }

    /// What follows `body` in its entry.
    pub fn trailer(&self, label: &impl Serialize, body: &[u8]) -> Vec<u8> {
        let mut trailer = serde_json::to_vec(label).unwrap_or_default();
        trailer.extend((trailer.len() as u32).to_le_bytes());
        trailer.extend(self.checksum(body, &trailer).to_le_bytes());
        trailer.extend(SIGNATURE);
        trailer
    }

    /// An entry's label and the length of its body. `None` if it is damaged, or was written under another name.
    pub fn read<T: DeserializeOwned>(&self, entry: &[u8]) -> Option<(T, usize)> {
        let (checked, checksum) = entry.strip_suffix(SIGNATURE)?.split_last_chunk::<4>()?;
        if self.checksum(checked, &[]) != u32::from_le_bytes(*checksum) {
            return None;
        }
        let (content, label_bytes) = checked.split_last_chunk::<4>()?;
        let body_bytes = content.len().checked_sub(u32::from_le_bytes(*label_bytes) as usize)?;
        Some((serde_json::from_slice(&content[body_bytes..]).ok()?, body_bytes))
    }

    fn checksum(&self, first: &[u8], second: &[u8]) -> u32 {
        let mut crc = Crc::new();
        for part in [file_part(self.lineage).as_bytes(), self.own_part().as_bytes(), first, second] {
            crc.update(part);
        }
        crc.sum()
    }
}

/// What the names of all of a file's entries begin with.
pub fn file_part(lineage: Lineage) -> String {
    hex::encode(lineage.name)
}

/// What the own parts of a lineage's entries begin with.
pub fn query_part(lineage: Lineage) -> String {
    lineage.query.map(|query| format!("{}-", hex::encode(query))).unwrap_or_default()
}

/// Only what has such a name is ever deleted.
pub fn is_own_part(text: &str) -> bool {
    text.split_once('-').is_some_and(|(query, key)| is_hex(query, QUERY_DIGITS) && is_hex(key, KEY_DIGITS))
}

pub fn is_hex(text: &str, digits: usize) -> bool {
    text.len() == digits && text.bytes().all(|letter| matches!(letter, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_change_to_an_entry_or_its_name_is_noticed() {
        let name = Name::new(Lineage { name: [1; 16], query: Some([2; 4]) }, Key([3; 32]));
        let entry = [b"body".to_vec(), name.trailer(&[7, 8], b"body")].concat();
        assert_eq!(name.read(&entry), Some(([7u8, 8], 4)));
        assert!(is_own_part(&name.own_part()));
        assert_eq!(Name::unused().read::<[u8; 2]>(&entry), None);
        for at in 0..entry.len() {
            let mut damaged = entry.clone();
            damaged[at] ^= 1;
            assert_eq!(name.read::<[u8; 2]>(&damaged), None, "byte {at}");
            assert_eq!(name.read::<[u8; 2]>(&entry[..at]), None, "cut at {at}");
        }
    }
}
