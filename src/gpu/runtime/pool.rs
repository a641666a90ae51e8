//! The images of one queue. Since the queue runs in order, an image that the host has let go of can be handed out
//! again at once.

use super::fault::Result;
use super::objects::{Context, Image, Texel};
use crate::model::Size;

const SMALLEST_SIDE: u32 = 64;
/// A picture may lie in an image of up to this many times its class's bytes, so that few classes are ever made.
const LOOSEST_FIT: u64 = 4;
/// An image may be released once so many batches have not wanted one of its size, even if smaller pictures still lie in
/// it. Batches come in every shape, and would otherwise fill the pool slowly up to its cap.
const LONGEST_UNWANTED: u64 = 64;
/// One part in so many of the cap is kept however long it is unwanted. Light traffic then settles at that size, instead
/// of releasing and remaking the images for its rarer batches.
const ALWAYS_KEPT: u64 = 4;

/// Part of a pooled image, at its left edge. The rest of the image holds other pictures, or whatever was there before.
#[derive(Clone)]
pub struct Picture {
    pub image: Image,
    /// The image's row at which it begins.
    pub top: u32,
    pub size: Size,
}

impl Picture {
    pub(super) fn bytes(&self) -> usize {
        (self.size.area() * self.image.texel.bytes()) as usize
    }
}

/// Whether a picture may be given an image that is larger than its class.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fit {
    Loose,
    Tight,
}

pub struct Pool {
    entries: Vec<Entry>,
    cap: u64,
    longest_side: u32,
    batches: u64,
    /// How many images have ever been made.
    pub allocations: u64,
}

struct Entry {
    image: Image,
    last_batch: u64,
}

/// Sides are rounded up to 2^n or 1.5 * 2^n.
fn class(size: Size) -> Size {
    let round = |side: u32| {
        let power = side.clamp(SMALLEST_SIDE, 1 << 30).next_power_of_two();
        if side > SMALLEST_SIDE && side <= power / 4 * 3 { power / 4 * 3 } else { power }
    };
    Size::new(round(size.width), round(size.height))
}

/// What the pool allocates, at the most, for a picture of this size.
pub fn image_bytes(size: Size, texel: Texel) -> u64 {
    class(size).area().saturating_mul(texel.bytes())
}

fn is_free(image: &Image) -> bool {
    !image.has_clones()
}

impl Pool {
    pub fn new(cap: u64, longest_side: u32) -> Self {
        Self { entries: Vec::new(), cap, longest_side, batches: 0, allocations: 0 }
    }

    fn images(&self) -> impl Iterator<Item = &Image> {
        self.entries.iter().map(|entry| &entry.image)
    }

    pub fn bytes(&self) -> u64 {
        self.images().map(Image::bytes).sum()
    }

    pub fn bytes_in_use(&self) -> u64 {
        self.images().filter(|image| !is_free(image)).map(Image::bytes).sum()
    }

    pub fn begin_batch(&mut self) {
        self.batches += 1;
        while self.bytes() > self.cap / ALWAYS_KEPT
            && let Some(index) = self.longest_unwanted()
        {
            self.entries.swap_remove(index);
        }
    }

    /// The first of the images that may be released.
    fn longest_unwanted(&self) -> Option<usize> {
        let free = self.entries.iter().enumerate().filter(|(_, entry)| is_free(&entry.image));
        let (index, oldest) = free.min_by_key(|(_, entry)| entry.last_batch)?;
        (self.batches - oldest.last_batch > LONGEST_UNWANTED).then_some(index)
    }

    /// A batch that takes `bytes` of images could pass the cap if they were larger than it has counted on.
    pub fn fit_for(&self, bytes: u64) -> Fit {
        if self.bytes() + bytes > self.cap { Fit::Tight } else { Fit::Loose }
    }

    /// Releases free images, largest first, until `bytes` more would stay within the cap.
    fn make_room(&mut self, bytes: u64) {
        while self.bytes() + bytes > self.cap {
            let free = self.images().enumerate().filter(|(_, image)| is_free(image));
            let Some((largest, _)) = free.max_by_key(|(_, image)| image.bytes()) else { return };
            self.entries.swap_remove(largest);
        }
    }

    pub fn take(&mut self, context: &Context, size: Size, texel: Texel, fit: Fit) -> Result<Image> {
        let bytes = image_bytes(size, texel);
        let most = if fit == Fit::Tight { bytes } else { bytes * LOOSEST_FIT };
        let fits = |image: &Image| {
            is_free(image) && image.texel == texel && image.size.contains(size) && image.bytes() <= most
        };
        let fitting = self.entries.iter_mut().filter(|entry| fits(&entry.image));
        if let Some(entry) = fitting.min_by_key(|entry| entry.image.bytes()) {
            if entry.image.bytes() <= bytes {
                entry.last_batch = self.batches;
            }
            return Ok(entry.image.clone());
        }
        self.make_room(bytes);
        let Size { width, height } = class(size);
        let image = Image::new(context, Size::new(width.min(self.longest_side), height.min(self.longest_side)), texel)?;
        self.allocations += 1;
        self.entries.push(Entry { image: image.clone(), last_batch: self.batches });
        Ok(image)
    }

    #[cfg(test)]
    pub(super) fn free_images(&self) -> Vec<Image> {
        self.images().filter(|image| is_free(image)).cloned().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::gpu::tests::device;

    #[test]
    fn an_image_of_a_size_that_is_long_unwanted_is_released_unless_it_is_held() {
        let context = Context::new(&device()).unwrap();
        let mut pool = Pool::new(8 << 20, 4096);
        let mut take = |side: u32| pool.take(&context, Size::new(side, side), Texel::Levels, Fit::Loose).unwrap();
        let held = take(256);
        let rare = take(1024).bytes();
        assert_eq!(take(700).bytes(), rare);
        assert_eq!(pool.bytes(), held.bytes() + rare);

        for _ in 0..=LONGEST_UNWANTED {
            pool.begin_batch();
            pool.take(&context, Size::new(700, 700), Texel::Levels, Fit::Loose).unwrap();
        }
        assert_eq!(pool.bytes(), held.bytes() + image_bytes(Size::new(700, 700), Texel::Levels));
        assert_eq!(pool.allocations, 3);
    }

    #[test]
    fn a_part_of_the_cap_stays_filled_with_the_images_that_were_wanted_last() {
        let context = Context::new(&device()).unwrap();
        let sizes = [Size::new(256, 1024), Size::new(512, 512), Size::new(1024, 256)];
        let each = image_bytes(sizes[0], Texel::Levels);
        let mut pool = Pool::new(2 * each * ALWAYS_KEPT, 4096);
        for size in sizes {
            pool.begin_batch();
            pool.take(&context, size, Texel::Levels, Fit::Loose).unwrap();
        }
        assert_eq!(pool.bytes(), 3 * each);

        for _ in 0..2 * LONGEST_UNWANTED {
            pool.begin_batch();
        }
        assert_eq!(pool.bytes(), 2 * each);
        assert!(pool.images().all(|image| image.size != sizes[0]));
    }
}
