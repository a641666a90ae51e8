//! Host memory that the device copies from and to at full speed, without the driver's help.
//!
//! Uploads are read from the socket straight into it, so a JPEG is copied once on its way to the device.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut, Range};
use std::sync::Arc;
use std::{ptr, slice};

use opencl3::command_queue::CommandQueue;
use opencl3::memory::{self, Buffer, ClMem};
use opencl3::types::CL_BLOCKING;
use parking_lot::Mutex;
use range_alloc::RangeAllocator;
use tokio::sync::Notify;

use super::fault::{Checked, Owned, Result};
use super::objects::Context;

const GRAIN: usize = 4096;
/// Less than this would hold no upload that is worth pinning.
const LEAST_BYTES: usize = 1 << 20;
/// One lease takes at most this share of the whole, so that a few huge pictures cannot slow all the rest.
const LARGEST_SHARE: usize = 8;
/// Uploads leave this share of the whole free, for the copies that the device and its jobs make.
pub const KEPT_FROM_UPLOADS: usize = 4;

/// A handle on one mapped buffer, which no kernel ever sees. The default has none and hands out ordinary memory.
#[derive(Clone, Default)]
pub struct Pinned(Option<Arc<Arena>>);

#[derive(Clone, Copy)]
enum Part {
    Open,
    KeptFromUploads,
}

struct Arena {
    base: *mut u8,
    length: usize,
    /// By [`Part`].
    free: [Mutex<RangeAllocator<usize>>; 2],
    /// Tells an upload that waits that the open part has more room.
    freed: Notify,
    buffer: Owned<Buffer<u8>>,
    queue: Owned<CommandQueue>,
}

// SAFETY: `base` is only used for runs that `free` has handed to a single owner.
unsafe impl Send for Arena {}
// SAFETY: as above.
unsafe impl Sync for Arena {}

impl Pinned {
    /// Takes as much of `bytes` as the driver grants. With less, or none, copies are only slower.
    pub fn new(context: &Context, mut bytes: usize) -> Self {
        loop {
            match Self::exactly(context, bytes) {
                Ok(pinned) => return pinned,
                Err(fault) => tracing::warn!(bytes, %fault, "the driver refuses this much pinned memory; trying less"),
            }
            bytes = if bytes >= 2 * LEAST_BYTES { bytes / 2 } else { 0 };
        }
    }

    fn exactly(context: &Context, bytes: usize) -> Result<Self> {
        const WHAT: &str = "pinning memory";
        #[cfg(test)]
        context.sabotage.grant(bytes as u64)?;
        let kept = bytes / KEPT_FROM_UPLOADS / GRAIN * GRAIN;
        let length = kept * KEPT_FROM_UPLOADS;
        if length == 0 {
            return Ok(Self(None));
        }
        #[allow(deprecated)] // The newer call is missing from OpenCL 1.2 drivers.
        let queue: Owned<_> = CommandQueue::create_default(&context.inner, 0).during("creating a queue")?.into();
        let flags = memory::CL_MEM_READ_WRITE | memory::CL_MEM_ALLOC_HOST_PTR;
        // SAFETY: no host pointer is given.
        let buffer: Owned<Buffer<u8>> =
            unsafe { Buffer::create(&context.inner, flags, length, ptr::null_mut()) }.during(WHAT)?.into();
        let access = memory::CL_MAP_READ | memory::CL_MAP_WRITE;
        let mut base = ptr::null_mut();
        // SAFETY: the blocking map covers exactly the buffer.
        let mapped = unsafe { queue.enqueue_map_buffer(&buffer, CL_BLOCKING, access, 0, length, &mut base, &[]) };
        drop(Owned::from(mapped.during(WHAT)?));
        let free = [0..length - kept, length - kept..length].map(|part| Mutex::new(RangeAllocator::new(part)));
        Ok(Self(Some(Arc::new(Arena { base: base.cast(), length, free, freed: Notify::new(), buffer, queue }))))
    }

    /// Whether a buffer of this size can be pinned at all, once there is room.
    pub fn could_hold(&self, capacity: usize) -> bool {
        self.0.as_ref().is_some_and(|arena| (1..=arena.length / LARGEST_SHARE).contains(&capacity))
    }

    /// An empty buffer with room for `capacity` bytes: pinned if there is room, and ordinary memory if not.
    pub fn with_capacity(&self, capacity: usize) -> HostBuffer {
        self.lease(capacity, &[Part::KeptFromUploads, Part::Open])
    }

    /// The same for an upload, which may be held for long.
    pub fn for_upload(&self, capacity: usize) -> HostBuffer {
        self.lease(capacity, &[Part::Open])
    }

    /// Returns once some memory that uploads may use has been freed.
    pub async fn freed(&self) {
        if let Some(arena) = &self.0 {
            arena.freed.notified().await;
        }
    }

    fn lease(&self, capacity: usize, parts: &[Part]) -> HostBuffer {
        if let Some(arena) = &self.0
            && self.could_hold(capacity)
        {
            for &part in parts {
                if let Ok(run) = arena.free[part as usize].lock().allocate_range(capacity.next_multiple_of(GRAIN)) {
                    return HostBuffer(Storage::Pinned(Lease { arena: Arc::clone(arena), part, run, length: 0 }));
                }
            }
        }
        HostBuffer(Storage::Heap(Vec::with_capacity(capacity)))
    }

    /// A buffer of `length` bytes for the caller to overwrite in full: it may hold another request's data.
    pub(in crate::gpu) fn for_overwriting(&self, length: usize) -> HostBuffer {
        let mut buffer = self.with_capacity(length);
        match &mut buffer.0 {
            Storage::Pinned(lease) => lease.length = length,
            Storage::Heap(bytes) => *bytes = vec![0; length],
        }
        buffer
    }
}

impl Drop for Arena {
    fn drop(&mut self) {
        // SAFETY: no lease is left, and this is the pointer that the map returned.
        let unmapped = unsafe { self.queue.enqueue_unmap_mem_object(self.buffer.get(), self.base.cast(), &[]) };
        drop(unmapped.map(Owned::from));
    }
}

struct Lease {
    arena: Arc<Arena>,
    part: Part,
    run: Range<usize>,
    /// How much of the run is filled.
    length: usize,
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.arena.free[self.part as usize].lock().free_range(self.run.clone());
        if matches!(self.part, Part::Open) {
            self.arena.freed.notify_one();
        }
    }
}

/// Bytes that keep their address when the buffer is moved.
pub struct HostBuffer(Storage);

enum Storage {
    Pinned(Lease),
    Heap(Vec<u8>),
}

impl HostBuffer {
    pub fn is_pinned(&self) -> bool {
        matches!(self.0, Storage::Pinned(_))
    }

    pub fn extend_from_slice(&mut self, bytes: &[u8]) {
        let filled = self.len();
        match &mut self.0 {
            Storage::Pinned(lease) if filled + bytes.len() <= lease.run.len() => {
                lease.length += bytes.len();
                copy_past_the_cache(bytes, &mut self[filled..]);
            }
            Storage::Pinned(_) => self.0 = Storage::Heap([self, bytes].concat()),
            Storage::Heap(own) => own.extend_from_slice(bytes),
        }
    }
}

/// Only the device will read these bytes. An ordinary store would first fetch the memory that it overwrites.
#[cfg(target_arch = "x86_64")]
fn copy_past_the_cache(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};
    const LINE: usize = 64;
    let (head, to) = to.split_at_mut(to.as_ptr().align_offset(LINE).min(to.len()));
    head.copy_from_slice(&from[..head.len()]);
    let (lines, tail) = to.as_chunks_mut::<LINE>();
    let (from_lines, from_tail) = from[head.len()..].as_chunks::<LINE>();
    // SAFETY: every x86-64 processor has these instructions, each target line is aligned, and the fence comes before
    // anything else can touch the lines.
    unsafe {
        for (line, from) in lines.iter_mut().zip(from_lines) {
            let to = line.as_mut_ptr().cast::<__m128i>();
            let from = from.as_ptr().cast::<__m128i>();
            for part in 0..LINE / size_of::<__m128i>() {
                _mm_stream_si128(to.add(part), _mm_loadu_si128(from.add(part)));
            }
        }
        _mm_sfence();
    }
    tail.copy_from_slice(from_tail);
}

#[cfg(not(target_arch = "x86_64"))]
fn copy_past_the_cache(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}

impl Deref for HostBuffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            // SAFETY: the run is mapped while the arena lives, and belongs to this lease alone.
            Storage::Pinned(lease) => unsafe {
                slice::from_raw_parts(lease.arena.base.add(lease.run.start), lease.length)
            },
            Storage::Heap(bytes) => bytes,
        }
    }
}

impl DerefMut for HostBuffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.0 {
            // SAFETY: as for `deref`.
            Storage::Pinned(lease) => unsafe {
                slice::from_raw_parts_mut(lease.arena.base.add(lease.run.start), lease.length)
            },
            Storage::Heap(bytes) => bytes,
        }
    }
}

impl AsRef<[u8]> for HostBuffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
