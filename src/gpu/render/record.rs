//! Gives every picture of a batch its place in an image, and writes down the launches that make them.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use super::graph::Graph;
use super::kernels::Kernels;
use super::layout::{Filter, Operation};
use super::node::{Housing, Launch, Node, NodeId, Origin, Routine};
use super::resident::{KeptPictures, Watermarks};
use super::stacks::{Stack, stack};
use crate::codec::color::MatrixProfile;
use crate::gpu::job::{Input, Job, Upload};
use crate::gpu::pass::FirstPass;
use crate::gpu::runtime::{
    Argument, Capacity, Context, Fault, Fit, Grid, Picture, Pinned, Pool, Recording, Result, Texel,
};
use crate::model::{Pixels, Size};
use crate::plan::Weights;

/// Where a batch gets its images from.
pub struct Memory<'a> {
    pub context: &'a Context,
    pub capacity: &'a Capacity,
    pub pinned: &'a Pinned,
    pub pool: &'a mut Pool,
    pub watermarks: &'a mut Watermarks,
    pub kept: &'a mut KeptPictures,
}

/// A node of one of the batch's jobs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    job: usize,
    node: usize,
}

/// Pictures that are made at the same point in a batch, by the same means. Only these may share an image, since no
/// launch can read the image that it writes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Wave {
    depth: u32,
    routine: Option<Routine>,
    texel: Texel,
}

impl Wave {
    fn of(node: &Node) -> Self {
        let routine = match &node.origin {
            Origin::Launch(launch) => Some(launch.routine),
            _ => None,
        };
        Self { depth: node.depth, routine, texel: node.texel }
    }
}

/// All of a batch's pictures, each in its image.
pub struct Pictures<'a> {
    jobs: &'a [&'a Job],
    placed: BTreeMap<Key, Picture>,
    /// Where each table lies in the parameters, by its address. Jobs that are alike share theirs.
    filters: HashMap<*const Weights, Filter>,
    profiles: HashMap<*const MatrixProfile, u32>,
}

impl<'a> Pictures<'a> {
    /// Takes the images, and writes down the copies that fill them from the host.
    pub fn new(jobs: &'a [&'a Job], memory: &mut Memory<'_>, recording: &mut Recording) -> Result<Self> {
        let mut pictures = Self { jobs, placed: BTreeMap::new(), filters: HashMap::new(), profiles: HashMap::new() };
        pictures.place_lasting(memory, recording)?;
        pictures.place_passing(memory)?;
        for (index, job) in jobs.iter().enumerate() {
            if let Input::Pixels(upload) = &job.input {
                recording.upload_picture(pictures.picture(index, Graph::INPUT), &upload.rgba);
            }
        }
        Ok(pictures)
    }

    pub fn picture(&self, job: usize, node: NodeId) -> &Picture {
        &self.placed[&Key { job, node: node.0 }]
    }

    fn nodes(&self) -> impl Iterator<Item = (Key, &'a Node)> + use<'a> {
        self.jobs.iter().enumerate().flat_map(|(job, of_job)| {
            of_job.graph.nodes.iter().enumerate().map(move |(index, node)| (Key { job, node: index }, node))
        })
    }

    fn place_lasting(&mut self, memory: &mut Memory<'_>, recording: &mut Recording) -> Result<()> {
        for (key, node) in self.nodes() {
            let job = self.jobs[key.job];
            let picture = match (&node.origin, &job.input, &job.keep) {
                (Origin::Watermark(mark), _, _) => memory.watermark(mark, recording)?,
                (Origin::Input, Input::Kept(handle), _) => {
                    memory.kept.find(handle).cloned().ok_or_else(|| Fault::new("a kept picture is gone"))?
                }
                (Origin::Input, _, Some(handle)) => {
                    let picture = memory.take_alone(node.size)?;
                    memory.kept.insert(handle, picture.clone());
                    picture
                }
                _ => continue,
            };
            self.placed.insert(key, picture);
        }
        Ok(())
    }

    /// Shared images take more memory than the jobs have counted on, so they are only used while the pool has it.
    fn place_passing(&mut self, memory: &mut Memory<'_>) -> Result<()> {
        let bytes_of = |stacks: &[Stack<Key>]| stacks.iter().map(Stack::bytes).sum::<u64>();
        let mut stacks = self.stacks(Some(memory.capacity.longest_side));
        if memory.pool.bytes_in_use() + bytes_of(&stacks) > memory.capacity.image_bytes {
            stacks = self.stacks(None);
        }
        let fit = memory.pool.fit_for(bytes_of(&stacks));
        for stack in stacks {
            let image = memory.pool.take(memory.context, stack.size, stack.texel, fit)?;
            for (key, top) in stack.members {
                let size = self.jobs[key.job].graph.nodes[key.node].size;
                self.placed.insert(key, Picture { image: image.clone(), top, size });
            }
        }
        Ok(())
    }

    /// With no `height` to stack pictures up to, each gets an image of its own.
    fn stacks(&self, height: Option<u32>) -> Vec<Stack<Key>> {
        let mut stacks = Vec::new();
        let mut waves: BTreeMap<Wave, Vec<(Key, Size)>> = BTreeMap::new();
        for (key, node) in self.nodes() {
            match node.housing {
                Housing::Shared if height.is_some() => waves.entry(Wave::of(node)).or_default().push((key, node.size)),
                Housing::Shared | Housing::Alone => stacks.push(Stack::of_one(key, node.size, node.texel)),
                Housing::Lasting | Housing::Kept => {}
            }
        }
        for (wave, pictures) in waves {
            stacks.extend(stack(pictures, wave.texel, height.unwrap_or(0)));
        }
        stacks
    }

    /// The filter that a job's decoder is to apply, if any.
    pub fn first_pass(&mut self, job: usize, recording: &mut Recording) -> Option<FirstPass> {
        let Origin::FilteredInput { weights, left } = &self.jobs[job].graph.node(Graph::INPUT).origin else {
            return None;
        };
        Some(FirstPass { filter: self.filter(weights, recording), left: *left })
    }

    /// One launch for the pictures of each wave that lie in the same images.
    pub fn record(&mut self, kernels: &Kernels, recording: &mut Recording) {
        let mut launches: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (key, node) in self.nodes() {
            if let Origin::Launch(launch) = &node.origin {
                let images: Vec<usize> = self.pictures_of(key, launch).map(|picture| picture.image.id()).collect();
                launches.entry((Wave::of(node), images)).or_default().push((key, &**launch));
            }
        }
        for members in launches.values() {
            self.record_launch(members, kernels, recording);
        }
    }

    /// The target, the source and perhaps a second one, in the order in which kernels take them.
    fn pictures_of(&self, key: Key, launch: &Launch) -> impl Iterator<Item = &Picture> + use<'_, 'a> {
        let nodes = [Some(NodeId(key.node)), Some(launch.source), launch.second];
        nodes.into_iter().flatten().map(move |node| self.picture(key.job, node))
    }

    fn record_launch(&mut self, members: &[(Key, &Launch)], kernels: &Kernels, recording: &mut Recording) {
        let mut operations = Vec::with_capacity(members.len());
        for &(key, launch) in members {
            operations.push(self.operation(key, launch, recording));
        }
        let (key, launch) = members[0];
        let mut arguments = vec![Argument::Params, Argument::Word(recording.add_params(&operations))];
        arguments.extend(self.pictures_of(key, launch).map(|picture| Argument::Image(picture.image.clone())));
        if matches!(launch.routine, Routine::Prepare | Routine::Recolor) {
            arguments.push(Argument::Table(kernels.to_linear.clone()));
        }
        let grid = Grid::tiles(members.iter().map(|(_, launch)| launch.items()));
        recording.launch(kernels.of(launch.routine), grid, arguments);
    }

    fn operation(&mut self, key: Key, launch: &Launch, recording: &mut Recording) -> Operation {
        let mut operation = launch.operation;
        operation.target_top = self.placed[&key].top;
        operation.source_top = self.picture(key.job, launch.source).top;
        if let Some(second) = launch.second {
            operation.second_top = self.picture(key.job, second).top;
        }
        if let Some(weights) = &launch.weights {
            operation.filter = self.filter(weights, recording);
        }
        if let Some(profile) = launch.conversion.as_ref().and_then(|conversion| conversion.matrix()) {
            operation.finish.profile = self.profile(profile, recording);
        }
        operation
    }

    fn filter(&mut self, weights: &Arc<Weights>, recording: &mut Recording) -> Filter {
        if let Some(filter) = self.filters.get(&Arc::as_ptr(weights)) {
            return *filter;
        }
        let bundles = weights.bundles();
        let filter = Filter {
            first: weights.first,
            end: weights.end,
            reach: bundles.reach,
            stride: bundles.stride,
            starts: recording.add_params(&bundles.starts),
            values: recording.add_params(&bundles.values),
        };
        self.filters.insert(Arc::as_ptr(weights), filter);
        filter
    }

    fn profile(&mut self, profile: &MatrixProfile, recording: &mut Recording) -> u32 {
        if let Some(at) = self.profiles.get(&std::ptr::from_ref(profile)) {
            return *at;
        }
        let at = recording.add_params(std::slice::from_ref(profile));
        self.profiles.insert(profile, at);
        at
    }
}

impl Memory<'_> {
    fn take_alone(&mut self, size: Size) -> Result<Picture> {
        Ok(Picture { image: self.pool.take(self.context, size, Texel::Levels, Fit::Tight)?, top: 0, size })
    }

    fn watermark(&mut self, mark: &Arc<Pixels>, recording: &mut Recording) -> Result<Picture> {
        if let Some(picture) = self.watermarks.find(mark) {
            return Ok(picture);
        }
        let picture = self.take_alone(mark.size)?;
        recording.upload_picture(&picture, &Upload::new(mark, self.pinned).rgba);
        self.watermarks.insert(mark, picture.clone());
        Ok(picture)
    }
}
