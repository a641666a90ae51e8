//! The URLs that name a picture and what to do with it: ours, and those of the servers that we answer for.
//!
//! A [`Dialect`] only reads requests and words refusals. One handler does the rest for all of them. To add one, write
//! its file here and name it in the list in `config/wiring.rs`.

mod fallback;
mod fetch;
mod handler;
mod imaginary;
pub mod imgproxy;
mod marks;
mod native;
mod thumbor;
mod unprocessed;

use axum::http::request::Parts;
use axum::response::Response;

pub use self::fetch::{ExtraHeaders, Fetch, Sent, Skips};
pub use self::handler::{describe, mount};
pub use self::imaginary::Imaginary;
pub use self::imgproxy::Imgproxy;
pub use self::native::{Native, NativeInfo};
pub use self::thumbor::Thumbor;
use super::App;
use super::observe::SourceFile;
use super::sources::Located;
use crate::engine::{Info, Order, Outcome};
use crate::model::{Error, Options, Result};

pub trait Dialect: Send + Sync {
    /// What its paths begin with, such as `/image`. With none, it gets the paths that no other route has.
    fn prefix(&self) -> &str;

    fn reach(&self) -> Reach;

    /// Checks that a request is allowed, and says what it asks for. `path` is what follows the prefix.
    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>>;

    /// The paths of our own routes that it takes over when it has no prefix.
    fn takes_over(&self) -> &'static [&'static str] {
        &[]
    }

    /// The file that `path` names, if that can be told even of a request that `read` refuses. It is for the log.
    fn named_file(&self, _path: &str) -> Option<SourceFile> {
        None
    }

    /// Words an error, whether it came from reading the request or from carrying it out.
    fn refuse(&self, error: Error) -> Response;
}

/// Which requests under its prefix a dialect is given. The router refuses the others.
pub enum Reach {
    /// GET and HEAD of a path that goes on after the prefix and a slash.
    Files,
    /// The same, and DELETE.
    FilesToPurge,
    /// Every method and path, the bare prefix included.
    Everything,
}

/// What a request asks for.
pub enum Task<'a> {
    /// Nothing but this reply.
    Answer(Response),
    /// A result of a source's file.
    Fetch(Box<Fetch<'a>>),
    /// A result of the request's body.
    Upload {
        options: Box<Options>,
        /// Whether the Accept header had a say.
        negotiated: bool,
    },
    /// What the headers of a file say. Without a `file`, it is the request's body.
    Describe {
        file: Option<Located<'a>>,
        busters: Vec<String>,
        order: Order,
        reply: Box<dyn FnOnce(Described) -> Response + Send>,
    },
    /// Forget a source's file and its results.
    Purge(Located<'a>),
}

/// What has come of an order that makes no picture.
pub struct Described {
    pub info: Info,
    pub outcomes: Vec<Outcome>,
}

impl Task<'_> {
    /// The source's file that it is about.
    fn named_file(&self) -> Option<SourceFile> {
        let file = match self {
            Self::Fetch(fetch) => &fetch.file,
            Self::Describe { file, .. } => file.as_ref()?,
            Self::Purge(file) => file,
            Self::Answer(_) | Self::Upload { .. } => return None,
        };
        Some(SourceFile { source: file.source_name.to_owned(), path: file.path.to_string() })
    }
}
