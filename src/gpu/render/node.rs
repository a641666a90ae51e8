//! One picture that the device makes for a job.

use std::sync::Arc;

use super::layout::{BUNDLE, Filter, Operation};
use crate::codec::color::{Conversion, MatrixProfile};
use crate::gpu::runtime::layout::{ALIGNMENT, TILE_WIDTH, words_of};
use crate::gpu::runtime::{Needs, Texel, image_bytes};
use crate::model::{Pixels, Size};
use crate::plan::Weights;

/// A node's place in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NodeId(pub(super) usize);

/// The kernels that make one picture of others. Each has its variant's name, and takes an [`Operation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Routine {
    Halve,
    Prepare,
    ConvolveDown,
    ConvolveAcross,
    SampleLinear,
    Sharpen,
    Recolor,
    Tone,
    Adjust,
    Grayscale,
    RoundCorners,
    Extend,
    Overlay,
}

pub struct Node {
    pub origin: Origin,
    pub size: Size,
    pub texel: Texel,
    /// Without it, every alpha sample is 1.
    pub has_alpha: bool,
    /// How many launches must come before the one that makes it.
    pub depth: u32,
    pub housing: Housing,
}

pub enum Origin {
    /// The job's input, however that gets to the device.
    Input,
    /// The same, filtered downwards by its decoder, from this column on.
    FilteredInput {
        weights: Arc<Weights>,
        left: u32,
    },
    Watermark(Arc<Pixels>),
    Launch(Box<Launch>),
}

pub struct Launch {
    pub routine: Routine,
    pub source: NodeId,
    pub second: Option<NodeId>,
    /// It lacks only what depends on the batch: rows, and places in the parameters.
    pub operation: Operation,
    pub weights: Option<Arc<Weights>>,
    pub conversion: Option<Arc<Conversion>>,
}

/// Which image a picture may lie in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Housing {
    /// One that it shares with others of its batch.
    Shared,
    Alone,
    /// One of its own, which outlasts the batch.
    Lasting,
    /// The one that an earlier batch left it in.
    Kept,
}

impl Launch {
    /// The work-items that it takes.
    pub fn items(&self) -> Size {
        let Operation { width, height, .. } = self.operation;
        match self.routine {
            Routine::Halve => Size::new(width, height).in_cells(2),
            Routine::ConvolveDown => Size::new(width, height.div_ceil(BUNDLE)),
            Routine::ConvolveAcross => Size::new(height, width.div_ceil(BUNDLE)),
            _ => Size::new(width, height),
        }
    }
}

impl Node {
    pub fn weights(&self) -> Option<&Arc<Weights>> {
        match &self.origin {
            Origin::FilteredInput { weights, .. } => Some(weights),
            Origin::Launch(launch) => launch.weights.as_ref(),
            Origin::Input | Origin::Watermark(_) => None,
        }
    }

    pub fn needs(&self) -> Needs {
        let mut needs = Needs {
            image_bytes: if self.housing == Housing::Kept { 0 } else { image_bytes(self.size, self.texel) },
            longest_side: self.size.longest_side(),
            ..Needs::default()
        };
        if let Some(weights) = self.weights() {
            let bundles = weights.bundles();
            needs.params += bundles.words() + words_of::<Filter>() + 2 * ALIGNMENT;
            // A narrow picture takes as long as a whole tile of it would.
            let covered = Size::new(self.size.width.max(TILE_WIDTH), self.size.height.max(TILE_WIDTH));
            needs.reads += covered.area() * u64::from(bundles.reach) / u64::from(BUNDLE);
        }
        if let Origin::Launch(launch) = &self.origin {
            needs.params += words_of::<Operation>() + ALIGNMENT;
            if launch.conversion.is_some() {
                needs.params += words_of::<MatrixProfile>() + ALIGNMENT;
            }
        }
        needs
    }
}
