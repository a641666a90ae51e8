//! What the device is asked to do with one source, and what comes back. Jobs are prepared off the worker's thread.

use std::sync::Arc;

use bytes::Bytes;

use super::declined::Declined;
use super::pass::{DecodeTask, EncodeTask, Encoded, Encoder};
use super::render::{self, Graph, NodeId};
use super::runtime::layout::{ALIGNMENT, STREAMS_HEAD};
use super::runtime::{Capacity, Needs, Pinned, StageTimes};
use crate::codec::color::Conversion;
use crate::model::{Border, Channels, Pixels, Rect, Size};
use crate::plan::Rendition;

#[derive(Clone)]
pub enum Input {
    File(DecodeTask),
    Pixels(Upload),
    Kept(Kept),
}

/// Host pixels in sRGB, in the layout of the device's images.
#[derive(Clone)]
pub struct Upload {
    pub(super) rgba: Bytes,
    size: Size,
    has_alpha: bool,
}

impl Upload {
    pub fn new(pixels: &Pixels, pinned: &Pinned) -> Self {
        let mut rgba = pinned.for_overwriting(4 * pixels.size.area() as usize);
        match pixels.channels {
            Channels::Rgba => rgba.copy_from_slice(&pixels.data),
            Channels::Rgb => {
                for (to, &[r, g, b]) in rgba.as_chunks_mut::<4>().0.iter_mut().zip(pixels.data.as_chunks::<3>().0) {
                    *to = [r, g, b, u8::MAX];
                }
            }
        }
        Self { rgba: Bytes::from_owner(rgba), size: pixels.size, has_alpha: pixels.has_alpha() }
    }
}

/// A decoded picture that stays on its device, for a later job, until the last clone of this is dropped.
#[derive(Clone)]
pub struct Kept(pub(super) Arc<Shape>);

/// What is known of a decoded picture without looking at it.
#[derive(Clone)]
pub struct Shape {
    pub size: Size,
    pub has_alpha: bool,
    /// What its colours still need, which is done once it has been scaled. Only a matrix profile will do.
    pub conversion: Option<Arc<Conversion>>,
}

impl Input {
    pub(super) fn shape(&self) -> Shape {
        match self {
            Self::File(task) => task.shape.clone(),
            Self::Pixels(upload) => Shape { size: upload.size, has_alpha: upload.has_alpha, conversion: None },
            Self::Kept(kept) => Shape::clone(&kept.0),
        }
    }
}

/// One result to make of the input.
pub struct Target {
    /// Its output comes back under this.
    pub key: usize,
    pub rendition: Rendition,
    /// `None` returns pixels.
    pub encoder: Option<Encoder>,
}

/// Jobs share a batch only with others of their class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Quick,
    /// With the name of the pass that takes long over it.
    Slow(&'static str),
}

pub struct Job {
    pub(super) input: Input,
    pub(super) graph: Graph,
    pub(super) exits: Vec<Exit>,
    pub(super) trim: Option<Border>,
    /// Set if the input is to stay on the device.
    pub(super) keep: Option<Kept>,
    pub(super) needs: Needs,
}

/// How a picture of a job's graph leaves the device.
pub(super) struct Exit {
    pub key: usize,
    pub node: NodeId,
    pub encoding: Option<EncodeTask>,
}

impl Job {
    /// `targets` are as [`renditions`](crate::plan::renditions) lists them. With `trim`, the job also finds the
    /// content inside a border. With `keep`, it leaves its input on the device.
    pub fn new(input: Input, targets: &[Target], trim: Option<Border>, keep: bool) -> Self {
        let renditions: Vec<&Rendition> = targets.iter().map(|target| &target.rendition).collect();
        let (graph, nodes) = Graph::new(&input, &renditions, trim.is_some(), keep);
        let exit = |(target, node): (&Target, NodeId)| Exit {
            key: target.key,
            node,
            encoding: target.encoder.map(|encoder| encoder.prepare(&target.rendition.plan)),
        };
        let exits: Vec<Exit> = targets.iter().zip(nodes).map(exit).collect();

        let mut needs = graph.needs();
        if let Input::File(task) = &input {
            needs += with_padding(task.needs);
        }
        for task in exits.iter().filter_map(|exit| exit.encoding.as_ref()) {
            needs += with_padding(task.needs);
        }
        let keep = keep.then(|| Kept(Arc::new(input.shape())));
        Self { input, graph, exits, trim, keep, needs }
    }

    pub fn keeps(&self) -> bool {
        self.keep.is_some()
    }

    /// It then makes the same pixels, and leaves nothing on the device.
    pub fn keep_nothing(&mut self) {
        if self.keep.take().is_some() {
            self.graph.let_input_pass();
        }
    }

    /// Whether it fits in a batch of its own.
    pub fn fits(&self, capacity: &Capacity) -> bool {
        capacity.holds(&self.needs)
    }

    /// A job that takes as long as a whole batch should is slow too, whatever its passes.
    pub fn class(&self, capacity: &Capacity) -> Class {
        let own = if self.needs.reads > capacity.batch_reads { Class::Slow(render::NAME) } else { Class::Quick };
        let decoder = if let Input::File(task) = &self.input { Some(task.decoder.class()) } else { None };
        self.encoders().map(Encoder::class).chain(decoder).find(|class| *class != Class::Quick).unwrap_or(own)
    }

    /// The first result's task, for a test to change.
    #[cfg(test)]
    pub(super) fn encode_task<T: std::any::Any>(&mut self) -> &mut T {
        self.exits[0].encoding.as_mut().unwrap().own()
    }

    pub(super) fn encoders(&self) -> impl Iterator<Item = Encoder> {
        self.exits.iter().filter_map(|exit| Some(exit.encoding.as_ref()?.encoder))
    }
}

/// A pass's needs, with what the batch adds: the gaps that align its tables and places, and the head of its streams.
fn with_padding(needs: Needs) -> Needs {
    const MOST_TABLES: u64 = 4;
    Needs {
        params: needs.params + MOST_TABLES * ALIGNMENT,
        work: needs.work + ALIGNMENT,
        results: needs.results + 2 * ALIGNMENT + u64::from(STREAMS_HEAD),
        ..needs
    }
}

pub struct Done {
    /// Each target's key and output. An encoder may decline one and not the others.
    pub outputs: Vec<(usize, Result<Output, Declined>)>,
    /// What `trim` found, unless all is border.
    pub content: Option<Rect>,
    pub kept: Option<Kept>,
    pub times: StageTimes,
    /// The decoder's share of the results.
    #[cfg(test)]
    pub report: Bytes,
    /// Of the whole batch's streams.
    #[cfg(test)]
    pub bytes_read: usize,
}

pub enum Output {
    Encoded(Box<dyn Encoded>),
    /// Four samples a pixel, at the plan's size.
    Rgba(Bytes),
}
