//! Tells running work that nobody waits for it any more.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Error, ErrorKind, Result};

/// A flag that long loops look at between rows, frames and stages.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    raised: Arc<AtomicBool>,
}

impl Cancel {
    pub fn is_cancelled(&self) -> bool {
        self.raised.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new(ErrorKind::Timeout, "The job was abandoned."));
        }
        Ok(())
    }

    /// A guard for the waiting side: dropping it, as a disconnect or a timeout does, raises the flag.
    pub fn on_drop(&self) -> CancelOnDrop {
        CancelOnDrop { raised: Arc::clone(&self.raised) }
    }
}

#[derive(Debug)]
pub struct CancelOnDrop {
    raised: Arc<AtomicBool>,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.raised.store(true, Ordering::Relaxed);
    }
}
