//! The files of the watermarks that a URL names. A cached result needs only their digests.

use crate::cache::Seen;
use crate::engine::Stay;
use crate::model::{Edit, Error, ErrorKind, MarkFile, Options, Result};
use crate::server::App;
use crate::server::sources::Located;

/// Each with its edit's index.
pub struct Marks(Vec<(usize, Seen)>);

impl Marks {
    /// Writes their digests into `options`.
    pub async fn look(app: &App, files: &[(usize, Located<'_>)], options: &mut Options) -> Result<Self> {
        let mut marks = Vec::new();
        for (index, file) in files {
            let seen = app.cache.look(file.place(), &[], Stay::Brief).await.map_err(blame_the_mark)?;
            set_file(options, *index, MarkFile { digest: seen.record().digest, ..MarkFile::default() });
            marks.push((*index, seen.without_the_file()));
        }
        Ok(Self(marks))
    }

    pub async fn fetched_into(&self, app: &App, mut options: Options) -> Result<Options> {
        for (index, seen) in &self.0 {
            let original = app.cache.original(seen).await.map_err(blame_the_mark)?;
            // It must not hold pinned memory while the picture waits for some.
            let file = app.engine.copy_to_keep(&original.file).ok_or_else(Error::out_of_memory)?;
            set_file(&mut options, *index, MarkFile { bytes: file.bytes().clone(), digest: original.record.digest });
        }
        Ok(options)
    }
}

fn set_file(options: &mut Options, index: usize, file: MarkFile) {
    if let Some(Edit::Mark(mark)) = options.edits.get_mut(index) {
        mark.file = file;
    }
}

/// A watermark that is not there is a mistake in the URL, and must not look like a missing picture.
fn blame_the_mark(error: Error) -> Error {
    if error.kind == ErrorKind::NotFound { error.of_a_mark() } else { error }
}
