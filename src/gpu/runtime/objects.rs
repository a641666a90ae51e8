//! A device's context, buffers and images.
#![allow(unsafe_code)]

use std::rc::Rc;
use std::sync::Arc;
use std::{mem, ptr};

use opencl3::memory::{self, ClMem};
use opencl3::types::{cl_image_desc, cl_image_format, cl_mem};

use super::discover::DeviceInfo;
use super::fault::{Checked, Fault, Owned, Result};
use crate::model::Size;

pub struct Context {
    pub(super) inner: Arc<Owned<opencl3::context::Context>>,
    #[cfg(test)]
    pub(super) sabotage: Arc<super::sabotage::Sabotage>,
}

impl Context {
    pub fn new(device: &DeviceInfo) -> Result<Self> {
        if let Some(reason) = &device.unusable {
            return Err(Fault::new(reason.clone()));
        }
        let create = || {
            let context = opencl3::context::Context::from_device(&device.device).during("creating a context")?;
            Ok(Arc::new(context.into()))
        };
        #[cfg(test)]
        let create = || super::reuse::context(&device.device, create);
        let context = Self {
            inner: create()?,
            #[cfg(test)]
            sabotage: Default::default(),
        };
        context.check_listed(Texel::Levels)?;
        context.check_listed(Texel::Half)?;
        Ok(context)
    }

    #[cfg(test)]
    pub fn sabotaged(self, sabotage: &Arc<super::sabotage::Sabotage>) -> Self {
        Self { sabotage: sabotage.clone(), ..self }
    }

    fn check_listed(&self, texel: Texel) -> Result<()> {
        let listed = self.inner.get_supported_image_formats(memory::CL_MEM_READ_WRITE, memory::CL_MEM_OBJECT_IMAGE2D);
        let listed = listed.during("listing image formats")?;
        let key = |format: &cl_image_format| (format.image_channel_order, format.image_channel_data_type);
        if !listed.iter().any(|format| key(format) == key(&texel.format())) {
            return Err(Fault::new(format!("the device has no RGBA images of type {texel:?}")));
        }
        Ok(())
    }
}

/// 32-bit words on the device.
pub struct Buffer(Owned<memory::Buffer<u32>>);

impl Buffer {
    pub fn new(context: &Context, words: usize) -> Result<Self> {
        #[cfg(test)]
        context.sabotage.grant(4 * words as u64)?;
        // SAFETY: no host pointer is given.
        let buffer =
            unsafe { memory::Buffer::create(&context.inner, memory::CL_MEM_READ_WRITE, words, ptr::null_mut()) };
        Ok(Self(buffer.while_allocating("a buffer")?.into()))
    }

    pub fn handle(&self) -> cl_mem {
        self.0.get()
    }
}

/// Always RGBA, the one channel order that every device has and that puts each channel where kernels look.
/// All three are read and written as floats, so no kernel can mismatch a type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Texel {
    Levels,
    Half,
    Float,
}

impl Texel {
    pub fn bytes(self) -> u64 {
        match self {
            Self::Levels => 4,
            Self::Half => 8,
            Self::Float => 16,
        }
    }

    fn format(self) -> cl_image_format {
        let image_channel_data_type = match self {
            Self::Levels => memory::CL_UNORM_INT8,
            Self::Half => memory::CL_HALF_FLOAT,
            Self::Float => memory::CL_FLOAT,
        };
        cl_image_format { image_channel_order: memory::CL_RGBA, image_channel_data_type }
    }
}

/// Zeroes are what OpenCL demands of unused fields, pitches included, when there is no host pointer.
fn blank_description() -> cl_image_desc {
    // SAFETY: its fields are numbers and a pointer, for all of which zero is a value.
    unsafe { mem::zeroed() }
}

fn create_image(context: &Context, texel: Texel, description: &cl_image_desc) -> Result<Rc<Owned<memory::Image>>> {
    let flags = memory::CL_MEM_READ_WRITE;
    // SAFETY: no host pointer is given.
    let image = unsafe { memory::Image::create(&context.inner, flags, &texel.format(), description, ptr::null_mut()) };
    Ok(Rc::new(image.while_allocating("an image")?.into()))
}

/// A clone is the same image.
#[derive(Clone)]
pub struct Image {
    image: Rc<Owned<memory::Image>>,
    pub size: Size,
    pub texel: Texel,
}

impl Image {
    pub(super) fn new(context: &Context, size: Size, texel: Texel) -> Result<Self> {
        #[cfg(test)]
        context.sabotage.grant(size.area() * texel.bytes())?;
        let description = cl_image_desc {
            image_type: memory::CL_MEM_OBJECT_IMAGE2D,
            image_width: size.width as usize,
            image_height: size.height as usize,
            ..blank_description()
        };
        Ok(Self { image: create_image(context, texel, &description)?, size, texel })
    }

    /// Tells images apart, and orders them.
    pub fn id(&self) -> usize {
        Rc::as_ptr(&self.image).addr()
    }

    pub fn bytes(&self) -> u64 {
        self.size.area() * self.texel.bytes()
    }

    pub(super) fn has_clones(&self) -> bool {
        Rc::strong_count(&self.image) > 1
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.image.get()
    }
}

/// An image over a buffer. It owns the buffer, since some drivers cannot say which one an image has.
#[derive(Clone)]
pub struct LookupTable {
    image: Rc<Owned<memory::Image>>,
    _buffer: Rc<Owned<memory::Buffer<[f32; 4]>>>,
}

impl LookupTable {
    pub fn new(context: &Context, mut entries: Vec<[f32; 4]>) -> Result<Self> {
        let flags = memory::CL_MEM_READ_WRITE | memory::CL_MEM_COPY_HOST_PTR;
        // SAFETY: the entries are copied before the call returns.
        let buffer =
            unsafe { memory::Buffer::create(&context.inner, flags, entries.len(), entries.as_mut_ptr().cast()) };
        let buffer: Owned<memory::Buffer<_>> = buffer.while_allocating("a lookup table")?.into();
        let description = cl_image_desc {
            image_type: memory::CL_MEM_OBJECT_IMAGE1D_BUFFER,
            image_width: entries.len(),
            buffer: buffer.get(),
            ..blank_description()
        };
        Ok(Self { image: create_image(context, Texel::Float, &description)?, _buffer: Rc::new(buffer) })
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.image.get()
    }
}
