//! What the host and the kernels that scale share.

use crate::model::kernel_text::shared_with_kernels;
use crate::plan::Bundles;

shared_with_kernels! {
    const BUNDLE: u32 = Bundles::RESULTS;
    const NO_PROFILE: u32 = i32::MAX as u32;
    ---

    /// One axis's `Bundles`, with `starts` and `values` as offsets into the parameters.
    struct Filter {
        first: u32,
        end: u32,
        reach: u32,
        stride: u32,
        starts: u32,
        values: u32,
    }

    /// How a filter's last pass writes its pixels.
    struct Finish {
        alpha: u32,
        linear: u32,
        /// Where the source's matrix profile lies in the parameters.
        profile: u32,
        transpose: u32,
        mirror_x: u32,
        mirror_y: u32,
    }

    /// One picture's part in a launch. Each kernel reads the fields that it has a use for.
    struct Operation {
        /// The rows at which its pictures begin, in the launch's images.
        source_top: u32,
        second_top: u32,
        target_top: u32,
        /// Of the target before it is turned; for `halve`, of the source.
        width: u32,
        height: u32,
        filter: Filter,
        /// The source's column that is the target's first.
        left: u32,
        finish: Finish,
        /// For `sample_linear`: a start and a step in the source, and its outermost pixel centres.
        window: [f32; 4],
        centres: [f32; 4],
        /// The corner and size of the picture that is laid on top.
        place: [u32; 4],
        /// The distances at which it is repeated.
        period: [u32; 2],
        /// The column and the row before which its copies end.
        end: [u32; 2],
        /// For `overlay`: what it covers becomes transparent.
        erases: u32,
        /// For `extend`: the background does not show through it.
        hides_background: u32,
        background: [f32; 4],
        /// Of sharpening; or a mark's opacity, the radius of the corners, or a `Tone`'s intensity.
        amount: f32,
        brightness: f32,
        contrast: f32,
        saturation: f32,
        /// A `Recoloring` or a `Tone`, by rows.
        recoloring: [f32; 12],
    }
}
