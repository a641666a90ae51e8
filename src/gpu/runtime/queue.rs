//! An in-order queue. Its copies do not wait, so only [`Slot`](super::Slot), which keeps their memory, may use it.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;
use std::time::Duration;

use cl3::OpenClRuntime;
use opencl3::command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue};
use opencl3::error_codes::{ClError, DLOPEN_FUNCTION_NOT_AVAILABLE};
use opencl3::event::{CL_COMPLETE, Event};
use opencl3::types::{CL_NON_BLOCKING, cl_command_queue, cl_event, cl_int};

use super::fault::{Checked, Fault, Owned, Result};
use super::objects::{Buffer, Context};
use super::pool::Picture;
use super::program::{Grid, Kernel};

/// A command that has an event.
pub struct Watched {
    pub pass: &'static str,
    pub name: &'static str,
    event: Owned<Event>,
}

impl Watched {
    fn is_complete(&self) -> Result<bool> {
        match self.event.command_execution_status().during(self.name)?.0 {
            failure @ ..0 => Err(ClError(failure)).during(self.name),
            status => Ok(status == CL_COMPLETE),
        }
    }

    /// On the device's clock, once it is complete.
    pub fn started(&self) -> Option<Duration> {
        self.event.profiling_command_start().ok().filter(|&nanoseconds| nanoseconds > 0).map(Duration::from_nanos)
    }

    pub fn ended(&self) -> Duration {
        Duration::from_nanos(self.event.profiling_command_end().unwrap_or_default())
    }
}

pub struct Queue {
    queue: Owned<CommandQueue>,
    /// Making an event takes about as long as its command, but OpenCL promises no other word of a failure.
    watches_all: bool,
    watches_next: bool,
    /// Whether a command without an event has followed the last one that has one.
    has_unwatched_tail: bool,
    /// The pass that commands are counted under.
    pub pass: &'static str,
    pub watched: Vec<Watched>,
}

impl Queue {
    pub fn new(context: &Context, watches_all: bool) -> Result<Self> {
        #[allow(deprecated)] // The newer call is missing from OpenCL 1.2 drivers.
        let queue =
            CommandQueue::create_default(&context.inner, CL_QUEUE_PROFILING_ENABLE).during("creating a queue")?;
        Ok(Self {
            queue: queue.into(),
            watches_all,
            watches_next: false,
            has_unwatched_tail: false,
            pass: "",
            watched: Vec::new(),
        })
    }

    /// Gives the next command an event, and returns its place in `watched`.
    pub fn watch_next(&mut self) -> usize {
        self.watches_next = true;
        self.watched.len()
    }

    /// `command` is a call of the driver, given where to put its event. opencl3's own calls always ask for one.
    pub fn enqueue(
        &mut self,
        name: &'static str,
        command: impl FnOnce(&OpenClRuntime, cl_command_queue, *mut cl_event) -> Option<cl_int>,
    ) -> Result<()> {
        let driver = cl3::load_library().as_ref().map_err(|error| Fault::new(format!("loading OpenCL: {error:?}")))?;
        let watches = self.watches_all || self.watches_next;
        let mut event: cl_event = ptr::null_mut();
        let event_target = if watches { &raw mut event } else { ptr::null_mut() };
        let status = command(driver, self.queue.get(), event_target).unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE);
        if status != 0 {
            return Err(ClError(status)).during(name);
        }
        self.watches_next = false;
        self.has_unwatched_tail = !watches;
        if watches {
            self.watched.push(Watched { pass: self.pass, name, event: Event::new(event).into() });
        }
        Ok(())
    }

    /// # Safety
    /// `bytes` stays alive and unchanged until the queue is done.
    pub unsafe fn write(&mut self, buffer: &Buffer, word: u32, bytes: &[u8]) -> Result<()> {
        let offset = 4 * word as usize;
        let from = bytes.as_ptr().cast();
        self.enqueue("upload", |driver, queue, event| {
            let buffer = buffer.handle();
            driver.clEnqueueWriteBuffer(
                queue,
                buffer,
                CL_NON_BLOCKING,
                offset,
                bytes.len(),
                from,
                0,
                ptr::null(),
                event,
            )
        })
    }

    /// # Safety
    /// `bytes` stays alive and untouched until the queue is done.
    pub unsafe fn read(&mut self, buffer: &Buffer, word: u32, bytes: &mut [u8]) -> Result<()> {
        let offset = 4 * word as usize;
        let to = bytes.as_mut_ptr().cast();
        self.enqueue("download", |driver, queue, event| {
            let buffer = buffer.handle();
            driver.clEnqueueReadBuffer(queue, buffer, CL_NON_BLOCKING, offset, bytes.len(), to, 0, ptr::null(), event)
        })
    }

    /// # Safety
    /// As for [`Queue::write`].
    pub unsafe fn write_picture(&mut self, picture: &Picture, bytes: &[u8]) -> Result<()> {
        let Region { origin, extent } = Region::of(picture, bytes.len());
        self.enqueue("upload", |driver, queue, event| {
            driver.clEnqueueWriteImage(
                queue,
                picture.image.handle(),
                CL_NON_BLOCKING,
                origin.as_ptr(),
                extent.as_ptr(),
                0,
                0,
                bytes.as_ptr().cast(),
                0,
                ptr::null(),
                event,
            )
        })
    }

    /// # Safety
    /// As for [`Queue::read`].
    pub unsafe fn read_picture(&mut self, picture: &Picture, bytes: &mut [u8]) -> Result<()> {
        let Region { origin, extent } = Region::of(picture, bytes.len());
        self.enqueue("download", |driver, queue, event| {
            driver.clEnqueueReadImage(
                queue,
                picture.image.handle(),
                CL_NON_BLOCKING,
                origin.as_ptr(),
                extent.as_ptr(),
                0,
                0,
                bytes.as_mut_ptr().cast(),
                0,
                ptr::null(),
                event,
            )
        })
    }

    /// The pattern is copied before the call returns, and the driver checks the range.
    pub fn fill(&mut self, buffer: &Buffer, words: Range<u32>, word: u32) -> Result<()> {
        let offset = 4 * words.start as usize;
        let bytes = 4 * words.len();
        self.enqueue("clear", |driver, queue, event| {
            let pattern = (&raw const word).cast();
            driver.clEnqueueFillBuffer(queue, buffer.handle(), pattern, 4, offset, bytes, 0, ptr::null(), event)
        })
    }

    /// # Safety
    /// Every argument of the kernel is set, to an object that is alive.
    pub unsafe fn launch(&mut self, kernel: &Kernel, grid: Grid) -> Result<()> {
        let local = grid.shape.map(|side| side as usize);
        let global = [0, 1, 2].map(|axis| grid.groups[axis] as usize * local[axis]);
        self.enqueue(kernel.name, |driver, queue, event| {
            driver.clEnqueueNDRangeKernel(
                queue,
                kernel.kernel.get(),
                3,
                ptr::null(),
                global.as_ptr(),
                local.as_ptr(),
                0,
                ptr::null(),
                event,
            )
        })
    }

    /// Starts what has been enqueued, and sees to it that an event tells of its end.
    pub fn flush(&mut self) -> Result<()> {
        if self.has_unwatched_tail {
            self.watch_next();
            self.enqueue("marker", |driver, queue, event| {
                driver.clEnqueueMarkerWithWaitList(queue, 0, ptr::null(), event)
            })?;
        }
        self.queue.flush().during("flushing the queue")
    }

    /// Whether all commands are done. It does not wait, because drivers spin a core while they do.
    pub fn is_done(&self) -> Result<bool> {
        if self.has_unwatched_tail {
            return Ok(false);
        }
        let Some(last) = self.watched.last() else { return Ok(true) };
        if !last.is_complete()? {
            return Ok(false);
        }
        // Only a wait, however short, makes the results visible to the host.
        last.event.wait().during(last.name)?;
        for command in &self.watched {
            command.is_complete()?;
        }
        Ok(true)
    }

    /// Whether the last command is known to have completed or failed.
    pub fn has_ended(&self) -> bool {
        let has_ended = |last: &Watched| last.event.command_execution_status().is_ok_and(|it| it.0 <= CL_COMPLETE);
        !self.has_unwatched_tail && self.watched.last().is_none_or(has_ended)
    }
}

/// A picture's place in its image, as the driver wants it.
struct Region {
    origin: [usize; 3],
    extent: [usize; 3],
}

impl Region {
    /// The driver checks that it lies in the image, but not that the host's `bytes` cover it.
    fn of(picture: &Picture, bytes: usize) -> Self {
        assert_eq!(picture.bytes(), bytes, "a transfer of {}", picture.size);
        Self {
            origin: [0, picture.top as usize, 0],
            extent: [picture.size.width as usize, picture.size.height as usize, 1],
        }
    }
}
