//! What was last seen of a source's file. While that is fresh, its results are served without asking the source.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::model::Format;
use crate::source::About;

/// Microseconds since 1970. Replicas compare each other's, so it goes by the wall clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub(super) u64);

impl Time {
    pub fn now() -> Self {
        Self(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as u64)
    }

    /// A time in the future, from a clock that is wrong, grows old in the same way.
    pub fn is_within(self, span: Duration) -> bool {
        Duration::from_micros(self.0.abs_diff(Self::now().0)) < span
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The SHA-256 of the file.
    #[serde(with = "hex")]
    pub digest: [u8; 32],
    pub bytes: u64,
    /// `None` if it is no picture.
    pub format: Option<Format>,
    #[serde(flatten)]
    pub about: About,
    /// When the source was last asked, and sent this file or confirmed it.
    pub(super) checked: Time,
}
