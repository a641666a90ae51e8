//! What the engine is asked for, and what it answers.

use std::sync::Arc;
use std::time::{Duration, Instant};

use bytes::Bytes;
use tokio::sync::mpsc::UnboundedReceiver;

use super::route::Route;
use crate::codec::metadata::exif;
use crate::codec::placeholder::Placeholder;
use crate::codec::{Header, Wishes};
use crate::model::{
    CancelOnDrop, ColorSpace, Encoding, Error, ErrorKind, FaceFinder, Format, FormatChoice, Metadata, Options,
    Orientation, OutputFormat, Rect, Result, Size,
};
use crate::plan::Plan;

/// Results to make of one decode.
#[derive(Debug, Default)]
pub struct Order {
    pub results: Vec<Options>,
    /// Also make a placeholder, of what the first result shows.
    pub placeholder: bool,
    /// Also list the faces that this finds.
    pub faces: Option<Arc<dyn FaceFinder>>,
    /// The page that is meant, if there is no result to say so.
    pub page: Option<u32>,
    /// Given an earlier result and a later one, says that the later is not wanted after all.
    pub is_repeat: Option<fn(&Outline, &Outline) -> bool>,
}

impl Order {
    pub fn single(options: Options) -> Self {
        Self { results: vec![options], ..Self::default() }
    }

    /// What the one decode must yield, to serve all the results.
    pub(super) fn wishes(&self) -> Result<Wishes> {
        let page = self.results.first().map(|first| first.page).or(self.page).unwrap_or(1);
        if self.results.iter().any(|options| options.page != page) {
            return Err(Error::invalid("page must be the same for all the results of one file."));
        }
        let may_be_wide = |options: &Options| {
            options.colorspace != ColorSpace::Srgb && options.format != FormatChoice::Exactly(OutputFormat::Gif)
        };
        let wide_color = self.results.iter().any(may_be_wide);
        let rights = self.results.iter().any(|options| options.metadata != Metadata::Strip);
        Ok(Wishes { page, wide_color, rights })
    }

    /// The results share a decode, so all must allow it.
    pub(super) fn allows_partial(&self) -> bool {
        !self.results.is_empty() && self.results.iter().all(|options| options.partial)
    }
}

/// What a result will be.
pub struct Outline {
    pub size: Size,
    pub encoding: Encoding,
}

impl Outline {
    pub(super) fn of(plan: &Plan) -> Self {
        Self { size: plan.size, encoding: plan.encoding }
    }
}

/// What a file's headers say.
#[derive(Clone, Debug)]
pub struct Info {
    pub format: Format,
    /// As displayed.
    pub width: u32,
    pub height: u32,
    pub frames: u32,
    pub pages: u32,
    pub has_alpha: bool,
    /// As in EXIF, 1 to 8.
    pub orientation: u8,
    pub bytes: usize,
    pub stored: Stored,
}

/// How a file holds its picture.
#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub size: Size,
    /// Channels, without alpha.
    pub colors: usize,
    pub has_profile: bool,
    pub states_orientation: bool,
}

impl Info {
    pub(super) fn new(header: &Header, bytes: usize) -> Self {
        let Header { format, frames, pages, has_alpha, orientation, size, .. } = *header;
        let states_orientation =
            orientation != Orientation::NORMAL || header.exif.as_deref().and_then(exif::orientation).is_some();
        let stored =
            Stored { size, colors: header.model.channels(), has_profile: header.has_profile, states_orientation };
        let size = orientation.size(size);
        Self {
            format,
            width: size.width,
            height: size.height,
            frames,
            pages,
            has_alpha,
            orientation: orientation.to_exif(),
            bytes,
            stored,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queue: Duration,
    pub decode: Duration,
    pub resize: Duration,
    pub encode: Duration,
}

impl Times {
    pub fn stages(&self) -> [(&'static str, Duration); 4] {
        [("queue", self.queue), ("decode", self.decode), ("resize", self.resize), ("encode", self.encode)]
    }
}

#[derive(Clone, Debug)]
pub struct Rendered {
    pub bytes: Bytes,
    pub size: Size,
    pub format: OutputFormat,
    pub route: Route,
    /// Whether the source was cut off, and part of it made up.
    pub is_partial: bool,
    pub times: Times,
}

/// `index` is a result's place in its order.
#[derive(Debug)]
pub enum Outcome {
    Rendered {
        index: usize,
        rendered: Rendered,
    },
    /// One result could not be encoded as asked. The others go on.
    Refused {
        index: usize,
        size: Size,
        format: OutputFormat,
        error: Error,
    },
    Placeholder(Placeholder),
    /// In the pixels of the picture as it is displayed.
    Faces(Vec<Rect>),
}

/// A queued job. Dropping this abandons it.
pub struct Progress {
    pub info: Info,
    outcomes: UnboundedReceiver<Result<Outcome>>,
    deadline: Instant,
    _guard: CancelOnDrop,
}

impl Progress {
    pub(super) fn new(
        info: Info,
        outcomes: UnboundedReceiver<Result<Outcome>>,
        deadline: Instant,
        guard: CancelOnDrop,
    ) -> Self {
        Self { info, outcomes, deadline, _guard: guard }
    }

    /// The next outcome, as soon as it is ready, or `None` after the last.
    pub async fn next(&mut self) -> Result<Option<Outcome>> {
        let next = tokio::time::timeout_at(self.deadline.into(), self.outcomes.recv()).await;
        next.map_err(|_| overran())?.transpose()
    }

    /// The result of an order for one.
    pub async fn single(mut self) -> Result<Rendered> {
        match self.next().await? {
            Some(Outcome::Rendered { rendered, .. }) => Ok(rendered),
            Some(Outcome::Refused { error, .. }) => Err(error),
            Some(Outcome::Placeholder(_) | Outcome::Faces(_)) | None => {
                Err(Error::internal("the job ended without a result"))
            }
        }
    }
}

pub(super) fn overran() -> Error {
    Error::new(ErrorKind::Timeout, "Processing took longer than limits.processing_timeout allows. Ask for less.")
}
