//! A batch's commands, as data. Passes write them down, and a [`Slot`](super::Slot) runs them.

use std::ops::Range;

use bytemuck::Pod;
use bytes::Bytes;

use super::layout::ALIGNMENT;
use super::objects::{Image, LookupTable};
use super::pinned::{HostBuffer, Pinned};
use super::pool::Picture;
use super::program::{Grid, Kernel};

/// What a kernel's parameter gets. The first three are the batch's buffers.
#[derive(Clone)]
pub enum Argument {
    Params,
    Work,
    Results,
    Image(Image),
    Table(LookupTable),
    Word(u32),
}

/// The parts of a batch that are timed, in their order.
#[derive(Clone, Copy)]
pub enum Stage {
    Decode,
    Resize,
    Encode,
}

/// Names what a download has read, once its batch is done.
#[derive(Clone, Copy)]
pub struct Download(pub(super) usize);

pub(super) enum Command {
    BeginStage(Stage),
    BeginPass(&'static str),
    Upload {
        word: u32,
        bytes: Bytes,
    },
    UploadPicture {
        picture: Picture,
        bytes: Bytes,
    },
    ClearResults(Range<u32>),
    Launch {
        kernel: Kernel,
        grid: Grid,
        arguments: Vec<Argument>,
    },
    DownloadResults(Range<u32>),
    DownloadPicture(Picture),
    #[cfg(test)]
    Fail(super::Fault),
    #[cfg(test)]
    WaitFor(opencl3::types::cl_event),
}

/// The parameters are copied to the device first, and the commands then run in order.
pub struct Recording {
    pub(super) params: HostBuffer,
    pub(super) commands: Vec<Command>,
    downloads: usize,
}

impl Recording {
    /// The parameters are written straight into memory that the device can copy from, if they keep to `params_words`.
    pub fn new(pinned: &Pinned, params_words: u64) -> Self {
        Self { params: pinned.with_capacity(4 * params_words as usize), commands: Vec::new(), downloads: 0 }
    }

    /// Puts descriptors or a table into the parameters, and returns the word at which they begin.
    pub fn add_params<T: Pod>(&mut self, values: &[T]) -> u32 {
        const ALIGNED_BYTES: usize = 4 * ALIGNMENT as usize;
        let gap = self.params.len().next_multiple_of(ALIGNED_BYTES) - self.params.len();
        self.params.extend_from_slice(&[0; ALIGNED_BYTES][..gap]);
        let at = self.params_words();
        self.params.extend_from_slice(bytemuck::cast_slice(values));
        at as u32
    }

    pub fn params_words(&self) -> u64 {
        self.params.len() as u64 / 4
    }

    pub fn begin_stage(&mut self, stage: Stage) {
        self.commands.push(Command::BeginStage(stage));
    }

    /// A profile counts the commands that follow under this name.
    pub fn begin_pass(&mut self, name: &'static str) {
        self.commands.push(Command::BeginPass(name));
    }

    /// Copies `bytes` into the work buffer.
    pub fn upload(&mut self, word: u32, bytes: &Bytes) {
        self.commands.push(Command::Upload { word, bytes: bytes.clone() });
    }

    pub fn upload_picture(&mut self, picture: &Picture, bytes: &Bytes) {
        self.commands.push(Command::UploadPicture { picture: picture.clone(), bytes: bytes.clone() });
    }

    pub fn clear_results(&mut self, words: Range<u32>) {
        self.commands.push(Command::ClearResults(words));
    }

    pub fn launch(&mut self, kernel: &Kernel, grid: Grid, arguments: impl Into<Vec<Argument>>) {
        self.commands.push(Command::Launch { kernel: kernel.clone(), grid, arguments: arguments.into() });
    }

    pub fn download_results(&mut self, words: Range<u32>) -> Download {
        self.download(Command::DownloadResults(words))
    }

    pub fn download_picture(&mut self, picture: &Picture) -> Download {
        self.download(Command::DownloadPicture(picture.clone()))
    }

    fn download(&mut self, command: Command) -> Download {
        let download = Download(self.downloads);
        self.downloads += 1;
        self.commands.push(command);
        download
    }

    /// The kernels that it launches, in order.
    #[cfg(test)]
    pub fn launches(&self) -> Vec<&'static str> {
        let name = |command: &Command| match command {
            Command::Launch { kernel, .. } => Some(kernel.name),
            _ => None,
        };
        self.commands.iter().filter_map(name).collect()
    }
}
