//! Decides which of a batch's pictures share an image, one below the other.
//!
//! A kernel cannot choose among images, so only pictures in the same ones can be served by one launch.

use crate::gpu::runtime::{Texel, image_bytes};
use crate::model::Size;

/// Pictures that fill this keep a GPU busy for far longer than a launch takes, so a larger image would gain nothing.
const MOST_PIXELS: u64 = 32 << 20;
/// A launch covers the largest picture once for each. Sharing may cost this many times the work-items or the memory.
const MOST_WASTE: u64 = 2;

/// The pictures of one image, each known by a `T`.
pub struct Stack<T> {
    pub size: Size,
    pub texel: Texel,
    /// Each with its top row.
    pub members: Vec<(T, u32)>,
    tallest: u32,
    /// What its members would take in images of their own.
    bytes_apart: u64,
}

impl<T> Stack<T> {
    pub fn of_one(member: T, size: Size, texel: Texel) -> Self {
        Self { size, texel, members: vec![(member, 0)], tallest: size.height, bytes_apart: image_bytes(size, texel) }
    }

    pub fn bytes(&self) -> u64 {
        image_bytes(self.size, self.texel)
    }

    fn size_with(&self, size: Size) -> Size {
        Size::new(self.size.width.max(size.width), self.size.height + size.height)
    }

    fn has_room_for(&self, size: Size, longest_side: u32) -> bool {
        let grown = self.size_with(size);
        let covered = Size::new(grown.width, self.tallest.max(size.height)).area() * (self.members.len() as u64 + 1);
        let allowed_bytes = MOST_WASTE * (self.bytes_apart + image_bytes(size, self.texel));
        grown.height <= longest_side
            && grown.area() <= MOST_PIXELS
            && image_bytes(grown, self.texel).max(covered * self.texel.bytes()) <= allowed_bytes
    }

    fn push(&mut self, member: T, size: Size) {
        self.members.push((member, self.size.height));
        self.size = self.size_with(size);
        self.tallest = self.tallest.max(size.height);
        self.bytes_apart += image_bytes(size, self.texel);
    }
}

/// Stacks pictures of like size together.
pub fn stack<T>(mut pictures: Vec<(T, Size)>, texel: Texel, longest_side: u32) -> Vec<Stack<T>> {
    pictures.sort_by_key(|(_, size)| std::cmp::Reverse(size.area()));
    let mut stacks: Vec<Stack<T>> = Vec::new();
    for (member, size) in pictures {
        match stacks.iter_mut().find(|stack| stack.has_room_for(size, longest_side)) {
            Some(stack) => stack.push(member, size),
            None => stacks.push(Stack::of_one(member, size, texel)),
        }
    }
    stacks
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing;

    #[test]
    fn thumbnails_share_an_image_and_keep_away_from_a_large_picture() {
        let sizes = [Size::new(4000, 3000)].into_iter().chain([Size::new(400, 225); 31]);
        let stacks = stack(sizes.map(|size| ((), size)).collect(), Texel::Levels, 16_384);
        let counts: Vec<usize> = stacks.iter().map(|stack| stack.members.len()).collect();
        assert!(counts.len() == 2 && counts[0] <= 2, "{counts:?}");
    }

    proptest! {
        #![proptest_config(testing::seeded())]

        #[test]
        fn each_picture_has_rows_of_its_own(sides in prop::collection::vec((1..3000u32, 1..3000u32), 1..40)) {
            let sizes: Vec<Size> = sides.iter().map(|&(width, height)| Size::new(width, height)).collect();
            let mut placed = Vec::new();
            for stack in stack(sizes.iter().copied().enumerate().collect(), Texel::Half, 8192) {
                let mut free_from = 0;
                for (index, top) in stack.members {
                    prop_assert!(top >= free_from && sizes[index].width <= stack.size.width);
                    free_from = top + sizes[index].height;
                    placed.push(index);
                }
                prop_assert!(free_from <= stack.size.height && stack.size.height <= 8192);
            }
            placed.sort_unstable();
            prop_assert_eq!(placed, Vec::from_iter(0..sizes.len()));
        }
    }
}
