//! The nodes that each of a plan's steps adds to a graph.

use std::sync::Arc;

use super::graph::{Graph, launch};
use super::layout::Operation;
use super::node::{Housing, NodeId, Origin, Routine};
use crate::gpu::runtime::Texel;
use crate::model::{Adjustment, Color, Point, Recoloring, Size, Tone};
use crate::plan::{Backdrop, Corners, Overlay, Rendition, Step, Taps};

impl Graph {
    pub(super) fn apply_steps(&mut self, mut picture: NodeId, rendition: &Rendition) -> NodeId {
        for step in &rendition.plan.steps {
            picture = match step {
                Step::Recolor(recoloring) => self.recolor(picture, recoloring),
                Step::Convolve(taps) => self.filter(picture, taps),
                Step::Sharpen { blur, amount } => self.sharpen(picture, blur, *amount),
                Step::Scale(sampling) => self.filter(picture, &Taps::scaling(sampling)),
                Step::Turn(turn) => self.turn(picture, *turn),
                Step::Tone(tone) => self.tone(picture, tone),
                Step::Adjust(adjustment) => self.adjust(picture, *adjustment),
                Step::Grayscale => self.change(Routine::Grayscale, picture, None, |_| {}),
                Step::Round(radius) => self.round_corners(picture, *radius),
                Step::Backdrop(backdrop) => self.lay_on_backdrop(picture, backdrop),
                Step::Extend { canvas, at, background } => self.extend(picture, *canvas, *at, *background, false),
                Step::Surround { canvas, at, background } => self.extend(picture, *canvas, *at, *background, true),
                Step::Corners(corners) => self.lay_on_corners(picture, corners),
                Step::Overlay(mark) => self.lay_on_mark(picture, mark),
                Step::Write { caption, recoloring } => self.lay_on_mark(picture, &caption.overlay(*recoloring)),
            };
        }
        picture
    }

    /// A picture of the size of `source`. `fill` sets the fields that the routine reads.
    fn change(
        &mut self,
        routine: Routine,
        source: NodeId,
        second: Option<NodeId>,
        fill: impl FnOnce(&mut Operation),
    ) -> NodeId {
        let size = self.node(source).size;
        let mut launch = launch(routine, source, size);
        launch.second = second;
        fill(&mut launch.operation);
        self.add_launch(launch, size, Texel::Levels)
    }

    fn recolor(&mut self, source: NodeId, Recoloring(rows): &Recoloring) -> NodeId {
        self.change(Routine::Recolor, source, None, |operation| {
            operation.recoloring.copy_from_slice(rows.as_flattened());
        })
    }

    fn tone(&mut self, source: NodeId, tone: &Tone) -> NodeId {
        self.change(Routine::Tone, source, None, |operation| {
            operation.recoloring.copy_from_slice(tone.rows.as_flattened());
            operation.amount = tone.intensity;
        })
    }

    fn sharpen(&mut self, source: NodeId, taps: &Taps, amount: f32) -> NodeId {
        let blurred = self.filter(source, taps);
        self.change(Routine::Sharpen, source, Some(blurred), |operation| operation.amount = amount)
    }

    fn adjust(&mut self, source: NodeId, adjustment: Adjustment) -> NodeId {
        self.change(Routine::Adjust, source, None, |operation| {
            operation.brightness = adjustment.brightness;
            operation.contrast = adjustment.contrast;
            operation.saturation = adjustment.saturation;
        })
    }

    fn round_corners(&mut self, source: NodeId, radius: f32) -> NodeId {
        let rounded = self.change(Routine::RoundCorners, source, None, |operation| operation.amount = radius);
        self.nodes[rounded.0].has_alpha = true;
        rounded
    }

    fn lay_on_backdrop(&mut self, mut picture: NodeId, backdrop: &Backdrop) -> NodeId {
        let small = self.filter(picture, &Taps::scaling(&backdrop.shrink));
        let blurred = self.filter(small, &backdrop.blur);
        let canvas = self.filter(blurred, &Taps::scaling(&backdrop.enlarge));
        if backdrop.radius > 0.0 {
            picture = self.round_corners(picture, backdrop.radius);
        }
        self.overlay(canvas, picture, backdrop.at, |_| {})
    }

    fn extend(&mut self, source: NodeId, canvas: Size, at: Point, background: Color, hides: bool) -> NodeId {
        let shown = if background.alpha() == 0 { Color::TRANSPARENT } else { background };
        let mut launch = launch(Routine::Extend, source, canvas);
        launch.operation.place = place(at, self.node(source).size);
        launch.operation.background = shown.0.map(|level| f32::from(level) / 255.0);
        launch.operation.hides_background = hides.into();
        let extended = self.add_launch(launch, canvas, Texel::Levels);
        self.nodes[extended.0].has_alpha = hides || !background.is_opaque();
        extended
    }

    fn lay_on_corners(&mut self, mut picture: NodeId, corners: &Corners) -> NodeId {
        for corner in corners.overlays() {
            picture = self.lay_on_mark(picture, corner);
        }
        picture
    }

    fn lay_on_mark(&mut self, source: NodeId, mark: &Overlay) -> NodeId {
        let picture = &mark.picture;
        let origin = Origin::Watermark(Arc::clone(picture));
        let whole = self.add_source(origin, picture.size, Texel::Levels, picture.has_alpha(), Housing::Lasting);
        let mut scaled = self.filter(whole, &Taps::scaling(&mark.sampling));
        if let Some(recoloring) = &mark.recoloring {
            scaled = self.recolor(scaled, recoloring);
        }
        let marked = self.overlay(source, scaled, mark.at, |operation| {
            if let Some(period) = mark.period {
                operation.period = [period.width, period.height];
            }
            if let Some(end) = mark.end {
                operation.end = [end.x, end.y];
            }
            operation.amount = mark.opacity;
            operation.erases = mark.erases.into();
        });
        self.nodes[marked.0].has_alpha |= mark.erases;
        marked
    }

    /// One opaque copy of `top`, unless `fill` changes that.
    fn overlay(&mut self, source: NodeId, top: NodeId, at: Point, fill: impl FnOnce(&mut Operation)) -> NodeId {
        let top_size = self.node(top).size;
        let Size { width, height } = self.node(source).size;
        self.change(Routine::Overlay, source, Some(top), |operation| {
            operation.place = place(at, top_size);
            // A second copy at this distance lies off the picture.
            operation.period = [width, height];
            operation.end = [width, height];
            operation.amount = 1.0;
            fill(operation);
        })
    }
}

fn place(at: Point, size: Size) -> [u32; 4] {
    [at.x, at.y, size.width, size.height]
}
