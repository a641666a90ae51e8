//! The images of one queue. Since the queue runs in order, an image that the host has let go of can be handed out
//! again at once.

use super::fault::Result;
use super::objects::{Context, Image, Texel};
use crate::model::Size;

const SMALLEST_SIDE: u32 = 64;
/// A picture may lie in an image of up to this many times its class's bytes, so that few classes are ever made.
const LOOSEST_FIT: u64 = 4;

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
    images: Vec<Image>,
    cap: u64,
    longest_side: u32,
    /// How many images have ever been made.
    pub allocations: u64,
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
        Self { images: Vec::new(), cap, longest_side, allocations: 0 }
    }

    pub fn bytes(&self) -> u64 {
        self.images.iter().map(Image::bytes).sum()
    }

    pub fn bytes_in_use(&self) -> u64 {
        self.images.iter().filter(|image| !is_free(image)).map(Image::bytes).sum()
    }

    /// A batch that takes `bytes` of images could pass the cap if they were larger than it has counted on.
    pub fn fit_for(&self, bytes: u64) -> Fit {
        if self.bytes() + bytes > self.cap { Fit::Tight } else { Fit::Loose }
    }

    /// Releases free images, largest first, until `bytes` more would stay within the cap.
    fn make_room(&mut self, bytes: u64) {
        while self.bytes() + bytes > self.cap {
            let free = self.images.iter().enumerate().filter(|(_, image)| is_free(image));
            let Some((largest, _)) = free.max_by_key(|(_, image)| image.bytes()) else { return };
            self.images.swap_remove(largest);
        }
    }

    pub fn take(&mut self, context: &Context, size: Size, texel: Texel, fit: Fit) -> Result<Image> {
        let bytes = image_bytes(size, texel);
        let most = if fit == Fit::Tight { bytes } else { bytes * LOOSEST_FIT };
        let fits = |image: &&Image| {
            is_free(image) && image.texel == texel && image.size.contains(size) && image.bytes() <= most
        };
        if let Some(image) = self.images.iter().filter(fits).min_by_key(|image| image.bytes()) {
            return Ok(image.clone());
        }
        // Batches come in every size, and would each leave an image that the next larger one can stand in for.
        let is_superseded = |image: &Image| {
            image.texel == texel && class(size).contains(image.size) && bytes <= image.bytes() * LOOSEST_FIT
        };
        self.images.retain(|image| !(is_free(image) && is_superseded(image)));
        self.make_room(bytes);
        let Size { width, height } = class(size);
        let image = Image::new(context, Size::new(width.min(self.longest_side), height.min(self.longest_side)), texel)?;
        self.allocations += 1;
        self.images.push(image.clone());
        Ok(image)
    }

    #[cfg(test)]
    pub(super) fn free_images(&self) -> Vec<Image> {
        self.images.iter().filter(|image| is_free(image)).cloned().collect()
    }
}
