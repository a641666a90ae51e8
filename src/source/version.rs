//! What tells one state of a file from the next, without reading it.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::model::{KeyPart, KeyWriter};

pub struct Version {
    /// With every link followed.
    pub(super) file: PathBuf,
    pub(super) length: u64,
    pub(super) modified: Option<SystemTime>,
}

impl KeyPart for Version {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { file, length, modified } = self;
        key.write_bytes(file.as_os_str().as_encoded_bytes());
        key.write(length);
        key.write(modified);
    }
}

/// Whether it lies before 1970, then the seconds and nanoseconds between the two.
impl KeyPart for SystemTime {
    fn write_to(&self, key: &mut KeyWriter) {
        let distance = self.duration_since(UNIX_EPOCH).unwrap_or_else(|before| before.duration());
        key.write(&(*self < UNIX_EPOCH));
        key.write(&distance.as_secs());
        key.write(&distance.subsec_nanos());
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;
    use std::time::Duration;

    use super::*;

    #[test]
    fn each_field_changes_the_key() {
        let changes: &[fn(&mut Version)] = &[
            |_| {},
            |it| it.file = "/photos/b.jpg".into(),
            |it| it.length = 2,
            |it| it.modified = None,
            |it| it.modified = Some(UNIX_EPOCH + Duration::from_micros(1)),
            |it| it.modified = Some(UNIX_EPOCH + Duration::from_secs(1)),
            |it| it.modified = Some(UNIX_EPOCH - Duration::from_secs(1)),
        ];
        let mut seen = HashSet::new();
        for (index, change) in changes.iter().enumerate() {
            let mut version = Version { file: "/photos/a.jpg".into(), length: 1, modified: Some(UNIX_EPOCH) };
            change(&mut version);
            let mut key = KeyWriter::default();
            key.write(&version);
            assert!(seen.insert(key.bytes().to_vec()), "change {index} gives the key of another");
        }
    }
}
