//! Pictures that stay on the device from one batch to the next.

use std::sync::{Arc, Weak};

use crate::gpu::job::{Kept, Shape};
use crate::gpu::runtime::Picture;
use crate::model::Pixels;

/// Decoded sources, each for as long as its [`Kept`] lives. Any slot may read them, since their batches are done.
#[derive(Default)]
pub struct KeptPictures(Vec<(Weak<Shape>, Picture)>);

impl KeptPictures {
    pub fn find(&self, handle: &Kept) -> Option<&Picture> {
        self.0.iter().find(|(known, _)| known.as_ptr() == Arc::as_ptr(&handle.0)).map(|(_, picture)| picture)
    }

    pub fn insert(&mut self, handle: &Kept, picture: Picture) {
        self.0.push((Arc::downgrade(&handle.0), picture));
    }

    pub fn release_unwanted(&mut self) {
        self.0.retain(|(handle, _)| handle.strong_count() > 0);
    }
}

/// One slot's watermarks, the least recently used first. Another slot's queue could read one before it has arrived.
pub struct Watermarks {
    marks: Vec<(Weak<Pixels>, Picture)>,
    most_bytes: u64,
    /// How many have ever been copied to the device.
    pub uploads: u64,
}

impl Watermarks {
    /// They get a share of the slot's images.
    pub fn new(pool_bytes: u64) -> Self {
        const SHARE: u64 = 8;
        Self { marks: Vec::new(), most_bytes: pool_bytes / SHARE, uploads: 0 }
    }

    pub(super) fn find(&mut self, mark: &Arc<Pixels>) -> Option<Picture> {
        let index = self.marks.iter().position(|(known, _)| known.as_ptr() == Arc::as_ptr(mark))?;
        self.marks[index..].rotate_left(1);
        self.marks.last().map(|(_, picture)| picture.clone())
    }

    pub(super) fn insert(&mut self, mark: &Arc<Pixels>, picture: Picture) {
        self.uploads += 1;
        self.marks.retain(|(known, _)| known.strong_count() > 0);
        self.marks.push((Arc::downgrade(mark), picture));
        while self.marks.iter().map(|(_, picture)| picture.image.bytes()).sum::<u64>() > self.most_bytes {
            self.marks.remove(0);
        }
    }

    pub fn release_all(&mut self) {
        self.marks.clear();
    }
}
