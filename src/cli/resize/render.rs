//! Takes one source through the engine, and writes its results under temporary names.

use futures_util::stream;

use super::gate::Company;
use super::reader::Reader;
use super::record::{Key, Picture, Source};
use super::setup::Setup;
use super::target::{Draft, Target};
use super::walk::Input;
use crate::codec;
use crate::engine::{Outcome, Progress};
use crate::model::{Error, ErrorKind, Result};

pub struct Render<'a> {
    pub setup: &'a Setup,
    pub target: &'a Target,
    pub input: &'a Input,
    pub length: u64,
    pub key: Key,
}

pub struct Made {
    pub draft: Draft,
    /// For the results that could not be encoded as asked.
    pub refusals: Vec<Error>,
    pub is_partial: bool,
}

impl Render<'_> {
    /// Jobs that each hold part of the memory can wait for one another in vain. Those try again in less company, and
    /// only a job that finds no room alone has failed. `None` is for a format that the settings leave out.
    pub async fn run(&self) -> Result<Option<Made>> {
        for company in [Company::Any, Company::Few] {
            match self.attempt(company).await {
                Err(error) if error.kind == ErrorKind::Overloaded => {}
                outcome => return outcome,
            }
        }
        self.attempt(Company::Alone).await
    }

    async fn attempt(&self, company: Company) -> Result<Option<Made>> {
        let Setup { engine, gate, request, input_formats, .. } = self.setup;
        let reader = Reader::open(&self.input.path(), self.length)?;
        let format = codec::sniff(reader.head())?;
        if !input_formats.contains(&format) && !self.input.is_named {
            return Ok(None);
        }
        let _room = gate.enter(self.length, company).await?;
        let intake = engine.intake(Some(self.length), 0).await?.staying(request.stay());
        let file = intake.read(stream::iter(reader)).await?;
        let progress = engine.submit(file, request.order()).await?;
        self.collect(progress).await.map(Some)
    }

    async fn collect(&self, mut progress: Progress) -> Result<Made> {
        let mut made = Made { draft: Draft::new(self.key), refusals: Vec::new(), is_partial: false };
        while let Some(outcome) = progress.next().await? {
            match outcome {
                Outcome::Rendered { rendered, .. } => {
                    let size = rendered.size;
                    let name = self.setup.request.result_name(self.input, size.width, rendered.format);
                    let format = rendered.format.to_string();
                    let picture = Picture { format, width: size.width, height: size.height };
                    self.target.write(&mut made.draft, &name, &rendered.bytes, picture)?;
                    made.is_partial |= rendered.is_partial;
                }
                Outcome::Refused { size, format, error, .. } => {
                    let name = self.setup.request.result_name(self.input, size.width, format);
                    made.refusals.push(Error::new(error.kind, format!("{} is not made. {error}", name.display())));
                    made.draft.record.mark_incomplete();
                }
                Outcome::Faces(_) => {}
                Outcome::Placeholder(placeholder) => {
                    let info = &progress.info;
                    let picture = Picture { format: info.format.to_string(), width: info.width, height: info.height };
                    let source = Source { picture, thumbhash: placeholder.thumbhash, color: placeholder.color };
                    made.draft.record.source = Some(source);
                }
            }
        }
        if made.draft.record.files.is_empty() && made.refusals.is_empty() {
            return Err(Error::internal("the job ended without a result"));
        }
        Ok(made)
    }
}
