//! A first walk, before anything is written, since a link in the last folder may lead to the first result's place.

use std::collections::HashSet;
use std::path::Path;

use super::identity::Identity;
use super::report::Report;
use super::walk::Walk;

/// Where the inputs are. It holds nothing for an ordinary file in a folder.
#[derive(Default)]
pub struct Survey {
    folders: HashSet<Identity>,
    /// Those that are named, or that a link leads to.
    files: HashSet<Identity>,
}

impl Survey {
    /// Tells `report` how many files there are. What cannot be read is named by the second walk.
    pub fn of(walk: Walk<'_>, report: &Report) -> Self {
        let mut survey = Self::default();
        for listing in walk {
            report.expect(listing.files.len());
            survey.folders.extend(listing.folders);
            let from_elsewhere = listing.files.iter().filter(|input| input.is_named || input.is_link);
            survey.files.extend(from_elsewhere.filter_map(|input| Identity::at(&input.path()).ok()));
        }
        survey
    }

    /// Whether this is an input folder, or lies in one.
    pub fn has_folder(&self, path: &Path) -> bool {
        let is_input = |folder: &Path| Identity::at(folder).is_ok_and(|identity| self.folders.contains(&identity));
        path.canonicalize().is_ok_and(|real| real.ancestors().any(is_input))
    }

    /// Whether this is a file that is named, or that a link among the inputs leads to.
    pub fn has_file(&self, path: &Path) -> bool {
        Identity::at(path).is_ok_and(|identity| self.files.contains(&identity))
    }
}
