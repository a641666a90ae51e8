//! The work on the inputs of one stem, such as `a.jpg` and `a.heic`. There is usually one.
//!
//! A result's extension and width may depend on what its source holds. So no result of a stem gets its name before all
//! of them are known.

use std::sync::Arc;

use super::manifest::Entry;
use super::reader::unreadable;
use super::record::Record;
use super::render::{Made, Render};
use super::report::Verdict;
use super::setup::Setup;
use super::target::Target;
use super::walk::Input;
use crate::model::{Error, ErrorKind, Result};

pub struct Job {
    pub setup: Arc<Setup>,
    pub target: Arc<Target>,
    pub inputs: Vec<Input>,
}

enum Results {
    UpToDate(Record),
    New(Made),
}

impl Results {
    fn record(&self) -> &Record {
        match self {
            Self::UpToDate(record) => record,
            Self::New(made) => &made.draft.record,
        }
    }
}

impl Job {
    /// Returns what the manifest is to say, if there is one.
    pub async fn run(self) -> Vec<Entry> {
        let report = &self.setup.report;
        let mut pictures = Vec::new();
        for input in &self.inputs {
            match self.results_of(input).await {
                Ok(Some(results)) => pictures.push((input, results)),
                Ok(None) => report.count(Verdict::PassedOver),
                Err(error) if is_no_picture(&error) && !input.must_be_a_picture() => report.count(Verdict::PassedOver),
                Err(error) => report.fail(&input.path(), &[error]),
            }
        }

        let clashes: Vec<Option<Error>> = (0..pictures.len()).map(|index| self.clash(index, &pictures)).collect();
        let mut entries = Vec::new();
        for ((input, results), clash) in pictures.into_iter().zip(clashes) {
            let finished = match clash {
                Some(error) => Err(error),
                None => self.finish(input, results),
            };
            match finished {
                Ok(record) => entries.extend(Entry::new(&self.target, input, record, &self.setup.request.url_prefix)),
                Err(error) => report.fail(&input.path(), &[error]),
            }
        }
        entries
    }

    async fn results_of(&self, input: &Input) -> Result<Option<Results>> {
        let metadata = input.path().metadata().map_err(unreadable)?;
        // Opening a pipe would wait for its other end.
        if !metadata.is_file() {
            return Err(Error::unsupported("It is not an ordinary file."));
        }
        if metadata.len() == 0 {
            return Err(Error::unsupported("The file is empty."));
        }
        let key = self.setup.request.key(input, &metadata);
        if !self.setup.request.force
            && let Some(record) = self.target.find(key)
        {
            return Ok(Some(Results::UpToDate(record)));
        }
        let render = Render { setup: &self.setup, target: &self.target, input, length: metadata.len(), key };
        Ok(render.run().await?.map(Results::New))
    }

    /// Says so if a result of the picture at `index` has the name of another's.
    fn clash(&self, index: usize, pictures: &[(&Input, Results)]) -> Option<Error> {
        let own_files = &pictures[index].1.record().files;
        for (other, results) in pictures[..index].iter().chain(&pictures[index + 1..]) {
            let other_files = &results.record().files;
            if let Some(shared) = own_files.iter().find(|own| other_files.iter().any(|file| file.name == own.name)) {
                let path = self.target.path.join(shared.file_name());
                let detail =
                    format!("It and {} would both become {}. Rename one.", other.path().display(), path.display());
                return Some(Error::invalid(detail));
            }
        }
        None
    }

    fn finish(&self, input: &Input, results: Results) -> Result<Record> {
        let report = &self.setup.report;
        let Made { draft, refusals, is_partial } = match results {
            Results::New(made) => made,
            Results::UpToDate(record) => {
                report.count(Verdict::UpToDate);
                return Ok(record);
            }
        };
        let record = self.target.publish(draft)?;
        if is_partial {
            report.say(&format!("{}: It is cut off, so part of its result is made up.", input.path().display()));
        }
        if refusals.is_empty() {
            report.count(Verdict::Resized);
        } else {
            report.fail(&input.path(), &refusals);
        }
        Ok(record)
    }
}

fn is_no_picture(error: &Error) -> bool {
    matches!(error.kind, ErrorKind::UnsupportedFormat | ErrorKind::SourceFailed)
}
