//! Every picture that a job makes on the device, and what each is made of. Its needs and its launches both follow
//! from this.

use std::sync::Arc;

use bytemuck::Zeroable;

use super::layout::{Finish, NO_PROFILE, Operation};
use super::node::{Housing, Launch, Node, NodeId, Origin, Routine};
use super::trim::CONTENT_WORDS;
use crate::codec::color::Conversion;
use crate::gpu::job::{Input, Shape};
use crate::gpu::runtime::{Needs, Texel};
use crate::model::{Filter, Orientation, Size};
use crate::plan::{Rendition, Sampling, Start, Taps, Weights};

/// Getting a pixel of the input onto the device takes about as long as reading this many.
const READS_A_SOURCE_PIXEL: u64 = 8;

pub struct Graph {
    /// Each comes after those that it is made of.
    pub(super) nodes: Vec<Node>,
    input_size: Size,
}

/// What a filter does beside filtering.
#[derive(Clone)]
struct Treatment {
    linear: bool,
    conversion: Option<Arc<Conversion>>,
    turn: Orientation,
}

const PLAIN: Treatment = Treatment { linear: false, conversion: None, turn: Orientation::NORMAL };

impl Treatment {
    fn of(rendition: &Rendition, input: &Shape) -> Self {
        let is_from_input = matches!(rendition.start, Start::Source { .. });
        Self {
            linear: rendition.plan.resample.linear,
            conversion: input.conversion.clone().filter(|_| is_from_input),
            turn: rendition.plan.orientation,
        }
    }
}

impl Graph {
    /// The node that the job's input becomes.
    pub const INPUT: NodeId = NodeId(0);

    /// Also returns the node of each rendition.
    pub fn new(input: &Input, renditions: &[&Rendition], trims: bool, keeps: bool) -> (Self, Vec<NodeId>) {
        let shape = input.shape();
        let mut graph = Self { nodes: Vec::new(), input_size: shape.size };
        let decoder_filters = matches!(input, Input::File(task) if task.filters);
        if let [only] = renditions
            && decoder_filters
            && !trims
            && !keeps
            && starts_with_a_plain_filter(only)
        {
            let result = graph.render_filtered_input(only, &shape);
            return (graph, vec![result]);
        }
        let housing = match input {
            Input::Kept(_) => Housing::Kept,
            _ if keeps => Housing::Lasting,
            _ => Housing::Shared,
        };
        graph.add_source(Origin::Input, shape.size, Texel::Levels, shape.has_alpha, housing);
        let results = graph.render_all(renditions, &shape);
        (graph, results)
    }

    /// The input, which was to outlast the batch, ends with it.
    pub fn let_input_pass(&mut self) {
        self.nodes[Self::INPUT.0].housing = Housing::Alone;
    }

    pub fn needs(&self) -> Needs {
        let own =
            Needs { results: CONTENT_WORDS, reads: READS_A_SOURCE_PIXEL * self.input_size.area(), ..Needs::default() };
        self.nodes.iter().map(Node::needs).fold(own, |sum, needs| sum + needs)
    }

    pub(super) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.0]
    }

    fn add(&mut self, node: Node) -> NodeId {
        self.nodes.push(node);
        NodeId(self.nodes.len() - 1)
    }

    pub(super) fn add_source(
        &mut self,
        origin: Origin,
        size: Size,
        texel: Texel,
        has_alpha: bool,
        housing: Housing,
    ) -> NodeId {
        self.add(Node { origin, size, texel, has_alpha, depth: 0, housing })
    }

    /// A picture that has alpha if the launch's source has.
    pub(super) fn add_launch(&mut self, launch: Launch, size: Size, texel: Texel) -> NodeId {
        let source = self.node(launch.source);
        let deepest = launch.second.map_or(source.depth, |second| source.depth.max(self.node(second).depth));
        let has_alpha = source.has_alpha;
        let origin = Origin::Launch(Box::new(launch));
        self.add(Node { origin, size, texel, has_alpha, depth: deepest + 1, housing: Housing::Shared })
    }

    fn render_all(&mut self, renditions: &[&Rendition], input: &Shape) -> Vec<NodeId> {
        let mut halvings = vec![Self::INPUT];
        let mut results = Vec::new();
        for rendition in renditions {
            let source = match rendition.start {
                Start::Result(earlier) => results[earlier],
                Start::Source { halvings: wanted } => {
                    while halvings.len() <= wanted as usize {
                        halvings.push(self.halve(halvings[halvings.len() - 1]));
                    }
                    halvings[wanted as usize]
                }
            };
            let sampling = rendition.plan.resample.on(rendition.view);
            let treatment = Treatment::of(rendition, input);
            let scaled = if sampling.filter == Filter::Sampled {
                self.sample(source, &sampling, &treatment)
            } else {
                self.convolve(source, &Taps::scaling(&sampling), &treatment)
            };
            results.push(self.apply_steps(scaled, rendition));
        }
        results
    }

    fn render_filtered_input(&mut self, rendition: &Rendition, input: &Shape) -> NodeId {
        let taps = Taps::scaling(&rendition.plan.resample.on(rendition.view));
        let origin = Origin::FilteredInput { weights: Arc::clone(&taps.y), left: taps.x.first };
        let between = self.add_source(origin, between_passes(&taps), Texel::Half, false, Housing::Shared);
        let scaled = self.convolve_across(between, &taps, &Treatment::of(rendition, input));
        self.apply_steps(scaled, rendition)
    }

    fn halve(&mut self, source: NodeId) -> NodeId {
        let size = self.node(source).size;
        self.add_launch(launch(Routine::Halve, source, size), size.in_cells(2), Texel::Levels)
    }

    /// The source as filters want it. An opaque one that is filtered as it is coded needs nothing.
    fn prepare(&mut self, source: NodeId, treatment: &Treatment) -> NodeId {
        let Node { size, has_alpha, .. } = *self.node(source);
        if !has_alpha && !treatment.linear {
            return source;
        }
        let launch = self.treating(launch(Routine::Prepare, source, size), treatment);
        self.add_launch(launch, size, Texel::Half)
    }

    /// A separable filter, and nothing else.
    pub(super) fn filter(&mut self, source: NodeId, taps: &Taps) -> NodeId {
        self.convolve(source, taps, &PLAIN)
    }

    /// A filter's last pass can turn its result, so this is one that only copies.
    pub(super) fn turn(&mut self, source: NodeId, turn: Orientation) -> NodeId {
        let size = self.node(source).size;
        let copying = Taps { x: Weights::repeats(size.width, 1), y: Weights::repeats(size.height, 1) };
        self.convolve(source, &copying, &Treatment { turn, ..PLAIN })
    }

    fn convolve(&mut self, source: NodeId, taps: &Taps, treatment: &Treatment) -> NodeId {
        let prepared = self.prepare(source, treatment);
        let size = between_passes(taps);
        let mut down = launch(Routine::ConvolveDown, prepared, size);
        down.weights = Some(Arc::clone(&taps.y));
        down.operation.left = taps.x.first;
        let between = self.add_launch(down, size, Texel::Half);
        self.convolve_across(between, taps, treatment)
    }

    fn convolve_across(&mut self, between: NodeId, taps: &Taps, treatment: &Treatment) -> NodeId {
        let mut across = self.treating(launch(Routine::ConvolveAcross, between, taps.size()), treatment);
        across.weights = Some(Arc::clone(&taps.x));
        self.add_launch(across, treatment.turn.size(taps.size()), Texel::Levels)
    }

    fn sample(&mut self, source: NodeId, sampling: &Sampling, treatment: &Treatment) -> NodeId {
        let prepared = self.prepare(source, treatment);
        let housing = &mut self.nodes[prepared.0].housing;
        if *housing == Housing::Shared {
            *housing = Housing::Alone;
        }
        let Sampling { x, y, .. } = *sampling;
        let mut launch = self.treating(launch(Routine::SampleLinear, prepared, sampling.size()), treatment);
        launch.operation.window = [x.start, y.start, x.step(), y.step()].map(|value| value as f32);
        launch.operation.centres = [x.first, y.first, x.end - 1, y.end - 1].map(|pixel| pixel as f32 + 0.5);
        self.add_launch(launch, treatment.turn.size(sampling.size()), Texel::Levels)
    }

    fn treating(&self, mut launch: Launch, treatment: &Treatment) -> Launch {
        launch.conversion = treatment.conversion.clone();
        launch.operation.finish = Finish {
            alpha: self.node(launch.source).has_alpha.into(),
            linear: treatment.linear.into(),
            profile: NO_PROFILE,
            transpose: treatment.turn.transpose.into(),
            mirror_x: treatment.turn.mirror_x.into(),
            mirror_y: treatment.turn.mirror_y.into(),
        };
        launch
    }
}

/// Whether its first launch would be a separable filter, on the input's samples as they are coded.
fn starts_with_a_plain_filter(rendition: &Rendition) -> bool {
    let resample = &rendition.plan.resample;
    rendition.start == (Start::Source { halvings: 0 }) && !resample.linear && resample.filter != Filter::Sampled
}

/// What the first pass makes: the result's rows, of the source's columns that the second pass reads.
fn between_passes(taps: &Taps) -> Size {
    Size::new(taps.x.end - taps.x.first, taps.y.samples())
}

pub(super) fn launch(routine: Routine, source: NodeId, size: Size) -> Launch {
    let operation = Operation { width: size.width, height: size.height, ..Operation::zeroed() };
    Launch { routine, source, second: None, operation, weights: None, conversion: None }
}
