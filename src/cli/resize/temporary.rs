//! Files that are being written. Each gets its real name by a rename, and is removed if it is dropped before that.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::{Builder, NamedTempFile};

use super::names::{self, OWN_PREFIX};

const EXTENSION: &str = "tmp";
/// As for any new file. The umask takes away from it.
const MODE: u32 = 0o666;

/// Makes the folder too, if it is missing.
pub fn create(folder: &Path) -> io::Result<NamedTempFile> {
    let suffix = format!(".{EXTENSION}");
    let mut builder = Builder::new();
    builder.prefix(OWN_PREFIX).suffix(&suffix).permissions(Permissions::from_mode(MODE));
    match builder.tempfile_in(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            fs::create_dir_all(folder)?;
            builder.tempfile_in(folder)
        }
        created => created,
    }
}

/// Removes those that a killed run has left. One that stays does no harm.
pub fn remove_stale(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        let name = entry.file_name();
        if names::is_own(&name) && Path::new(&name).extension().is_some_and(|extension| extension == EXTENSION) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
