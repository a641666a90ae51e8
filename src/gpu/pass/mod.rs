//! What a codec's pass is to the rest of the device. `docs/architecture.md` tells how to add one.
//!
//! A pass implements [`Decode`] or [`Encode`] with types of its own. [`Decoder`] and [`Encoder`] are handles that
//! hide those types, so that routes and batches can name any pass.

mod decoder;
mod encoder;

use std::any::Any;

pub use decoder::{
    Decode, DecodeTask, Decoder, DecoderTable, FirstPass, ToDecode, ToPrepare, add_profile, in_each_image, matrix_only,
};
pub use encoder::{Encode, EncodeTask, Encoded, Encoder, EncoderTable, ToEncode};

use super::declined::Declined;
use super::device::Gpu;
use super::runtime::{Context, Needs, Result};
use crate::codec::Header;
use crate::plan::Plan;

/// Declares the module of each pass, and lists them in `PASSES`. Each module exports its pass as `Kernels`.
macro_rules! list {
    ($($folder:ident: $role:ident,)*) => {
        $(mod $folder;)*
        static PASSES: &[pass::AnyPass] = &[$(pass::AnyPass::$role(pass::$role(&pass::list!(@table $role $folder))),)*];
    };
    (@table Decoder $folder:ident) => { pass::DecoderTable::of::<$folder::Kernels>() };
    (@table Encoder $folder:ident) => { pass::EncoderTable::of::<$folder::Kernels>() };
}
pub(super) use list;

/// A pass's kernels, built for one device.
pub trait Pass: Sized + 'static {
    /// As its folders are named.
    const NAME: &'static str;
    /// One picture's work, which is prepared off the worker's thread.
    type Task: Any + Send + Sync;

    fn build(context: &Context) -> Result<Self>;

    /// Runs every kernel of the pass, and checks what comes out.
    fn self_test(gpu: &mut Gpu) -> Result<()>;

    /// What one picture takes of a batch. It gets exactly this much of `work` and `results`, at its [`Place`].
    fn needs(task: &Self::Task) -> Needs;
}

/// What a pass leaves to the host.
#[derive(Clone, Copy, Default)]
pub struct HostCost {
    pub bytes: u64,
    /// On one core.
    pub nanoseconds: u64,
}

/// The words at which one picture's shares of a batch's buffers begin.
#[derive(Clone, Copy)]
pub struct Place {
    pub work: u32,
    pub results: u32,
}

/// What [`Pass`] says, without its types.
struct PassTable {
    name: &'static str,
    build: fn(&Context) -> Result<Box<dyn Any>>,
    self_test: fn(&mut Gpu) -> Result<()>,
}

impl PassTable {
    const fn of<P: Pass>() -> Self {
        Self { name: P::NAME, build: |context| Ok(Box::new(P::build(context)?)), self_test: P::self_test }
    }
}

/// A handle pairs a pass's functions only with that pass's own kernels and tasks.
fn own<T: Any>(value: &dyn Any) -> &T {
    value.downcast_ref().expect("a pass is given only what it has made")
}

#[derive(Clone, Copy)]
pub enum AnyPass {
    Decoder(Decoder),
    Encoder(Encoder),
}

impl AnyPass {
    fn table(self) -> &'static PassTable {
        match self {
            Self::Decoder(decoder) => &decoder.0.pass,
            Self::Encoder(encoder) => &encoder.0.pass,
        }
    }

    pub fn name(self) -> &'static str {
        self.table().name
    }

    pub fn build(self, context: &Context) -> Result<Box<dyn Any>> {
        (self.table().build)(context)
    }

    pub fn self_test(self, gpu: &mut Gpu) -> Result<()> {
        (self.table().self_test)(gpu)
    }
}

/// The codecs' passes that serve on a device.
#[derive(Clone, Debug, Default)]
pub struct Passes {
    left_out: Vec<&'static str>,
}

impl Passes {
    pub fn all() -> Self {
        Self::default()
    }

    pub(super) fn leave_out(&mut self, name: &'static str) {
        self.left_out.push(name);
    }

    /// Those that serve on both devices.
    pub fn common_with(mut self, other: &Self) -> Self {
        self.left_out.extend(&other.left_out);
        self
    }

    pub fn has(&self, name: &str) -> bool {
        !self.left_out.contains(&name)
    }

    /// Every pass's name, and whether it serves.
    pub fn states(&self) -> impl Iterator<Item = (&'static str, bool)> {
        super::PASSES.iter().map(|pass| (pass.name(), self.has(pass.name())))
    }

    pub(super) fn serving(&self) -> impl Iterator<Item = AnyPass> {
        super::PASSES.iter().copied().filter(|pass| self.has(pass.name()))
    }

    /// `None` if no pass reads the file's format. An error says why the one that does will not read this file.
    pub fn decoder_for(&self, header: &Header) -> Result<Option<Decoder>, Declined> {
        let mut outcome = Ok(None);
        for pass in self.serving() {
            let AnyPass::Decoder(decoder) = pass else { continue };
            match decoder.takes(header) {
                Ok(true) => return Ok(Some(decoder)),
                Ok(false) => {}
                Err(reason) => outcome = Err(reason),
            }
        }
        outcome
    }

    pub fn encoder_for(&self, plan: &Plan) -> Option<Encoder> {
        self.serving().find_map(|pass| match pass {
            AnyPass::Encoder(encoder) if encoder.takes(plan) => Some(encoder),
            _ => None,
        })
    }
}
