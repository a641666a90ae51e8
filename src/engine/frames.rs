//! Shows a renderer each frame of an animation in turn.

use std::ops::ControlFlow;
use std::time::Instant;

use super::renderer::Renderer;
use super::route::Planned;
use crate::codec::{self, Decoding};
use crate::model::Result;

/// `visit` also gets each frame's delay in milliseconds. What `planned` will cost is booked before the first frame.
pub fn each_frame(
    renderer: &mut Renderer<'_>,
    decoding: Decoding<'_>,
    planned: &[Planned],
    mut visit: impl FnMut(&mut Renderer<'_>, u32) -> Result<()>,
) -> Result<()> {
    renderer.cover(planned)?;
    let mut since = Instant::now();
    codec::decode_frames(decoding, &mut |frame| {
        renderer.account.times.decode += since.elapsed();
        renderer.show(Some(frame.pixels));
        visit(renderer, frame.delay_ms)?;
        since = Instant::now();
        Ok(ControlFlow::Continue(()))
    })
}
