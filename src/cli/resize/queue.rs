//! Walks the inputs, keeps the engine supplied with jobs, and takes their entries for the manifest in order.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio::task::JoinHandle;

use super::job::Job;
use super::manifest::{Entry, Manifest};
use super::reader::unreadable;
use super::report::Verdict;
use super::setup::Setup;
use super::target::Target;
use super::walk::{Input, Walk};
use crate::config::StartError;

/// How many later jobs may begin before a slow one has ended. Those that are done hold only their entries.
const MOST_AHEAD: usize = 16_384;

pub struct Queue {
    setup: Arc<Setup>,
    /// `--out` itself, which the manifest needs at the end.
    root: Arc<Target>,
    manifest: Option<Manifest>,
    places: Arc<Semaphore>,
    /// The oldest first.
    jobs: VecDeque<JoinHandle<Vec<Entry>>>,
}

impl Queue {
    pub fn new(setup: Arc<Setup>) -> Result<Self, StartError> {
        let out = &setup.out.path;
        let root = Target::open(out, PathBuf::new(), &setup.survey)
            .map_err(|error| StartError(format!("--out {}: {error}", out.display())))?;
        let root = Arc::new(root);
        let mut manifest = None;
        if setup.request.has_widths {
            manifest = Some(Manifest::begin(Arc::clone(&root)).map_err(fatal)?);
        }
        let places = Arc::new(Semaphore::new(setup.jobs_at_once()));
        Ok(Self { setup, root, manifest, places, jobs: VecDeque::new() })
    }

    pub async fn run(&mut self) -> Result<(), StartError> {
        let setup = Arc::clone(&self.setup);
        for listing in Walk::new(&setup.request.inputs, &setup.out) {
            for (path, error) in listing.failures {
                setup.report.expect(1);
                setup.report.fail(&path, &[unreadable(error)]);
            }
            if let Some(target) = self.open_target(listing.relative, listing.files.len()) {
                self.start_folder(&target, listing.files).await?;
            }
            // A signal is noticed even in a tree without files.
            tokio::task::yield_now().await;
        }
        while !self.jobs.is_empty() {
            self.finish_oldest().await?;
        }
        match self.manifest.take() {
            Some(manifest) => manifest.finish().map_err(fatal),
            None => Ok(()),
        }
    }

    /// Ends the jobs that still run, and returns once no temporary file is left.
    pub async fn abandon(self) {
        for job in &self.jobs {
            job.abort();
        }
        for job in self.jobs {
            let _ = job.await;
        }
    }

    fn open_target(&self, relative: PathBuf, files: usize) -> Option<Arc<Target>> {
        if relative.as_os_str().is_empty() {
            return Some(Arc::clone(&self.root));
        }
        let Setup { out, survey, report, .. } = &*self.setup;
        let path = out.path.join(&relative);
        match Target::open(&out.path, relative, survey) {
            Ok(target) => Some(Arc::new(target)),
            Err(_) if files == 0 => None,
            Err(error) => {
                report.say(&format!("{}: It cannot take results: {error}.", path.display()));
                report.count_many(Verdict::Failed, files);
                None
            }
        }
    }

    async fn start_folder(&mut self, target: &Arc<Target>, mut files: Vec<Input>) -> Result<(), StartError> {
        let found = files.len();
        put_in_order(&mut files);
        files.retain(|input| !target.made(input));
        self.setup.report.forget(found - files.len());

        let mut files = files.into_iter().peekable();
        while let Some(first) = files.next() {
            let mut inputs = vec![first];
            while let Some(input) = files.next_if(|input| input.stem() == inputs[0].stem()) {
                inputs.push(input);
            }
            self.start(Job { setup: Arc::clone(&self.setup), target: Arc::clone(target), inputs }).await?;
        }
        Ok(())
    }

    async fn start(&mut self, job: Job) -> Result<(), StartError> {
        while self.jobs.len() >= MOST_AHEAD || self.jobs.front().is_some_and(JoinHandle::is_finished) {
            self.finish_oldest().await?;
        }
        let place = Arc::clone(&self.places).acquire_owned().await.map_err(fatal)?;
        // In a box, the job's state is freed when it ends, and not only when its turn in the manifest comes.
        let work = Box::pin(job.run());
        self.jobs.push_back(tokio::spawn(async move {
            let entries = work.await;
            drop(place);
            entries
        }));
        Ok(())
    }

    /// The job stays in the queue while it is waited for, so that a signal finds it there.
    async fn finish_oldest(&mut self) -> Result<(), StartError> {
        let Some(oldest) = self.jobs.front_mut() else { return Ok(()) };
        let ended = oldest.await;
        self.jobs.pop_front();
        let entries = ended.map_err(fatal)?;
        if let Some(manifest) = &mut self.manifest {
            entries.iter().try_for_each(|entry| manifest.add(entry)).map_err(fatal)?;
        }
        Ok(())
    }
}

/// Files of one stem come together. One that was given twice stays once, and counts as named if it ever was.
fn put_in_order(files: &mut Vec<Input>) {
    files.sort_unstable_by(|a, b| {
        let by_name = a.stem().cmp(b.stem()).then_with(|| a.name.cmp(&b.name));
        by_name.then_with(|| a.folder.real.cmp(&b.folder.real)).then(b.is_named.cmp(&a.is_named))
    });
    files.dedup_by(|a, b| a.name == b.name && a.folder.real == b.folder.real);
}

fn fatal<E: std::fmt::Display>(error: E) -> StartError {
    StartError(error.to_string())
}
