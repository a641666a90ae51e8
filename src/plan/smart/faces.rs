//! Chooses the window by the faces that a detector found.

use super::axis::{Axis, Span, Stop};
use crate::model::Window;

/// In a crowd, only this many of the largest faces count.
const MOST_FACES: usize = 64;
/// A face's box ends at the forehead and the cheeks. This is the room for the rest of the head, as shares of the box.
const ROOM_ABOVE: f64 = 0.5;
const ROOM_BELOW: f64 = 0.2;
const ROOM_BESIDE: f64 = 0.3;
/// Above 2, a window that slices a face loses to one that has a whole face fewer and slices none.
const SLICE_PENALTY: f64 = 2.5;

/// Compared field by field: each only settles the ties of those above it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Merit {
    faces: f64,
    headroom: f64,
    interest: f64,
}

/// What one stop shows of one face, along one axis.
struct Sight {
    is_seen: bool,
    is_whole: bool,
    share_of_head: f64,
}

/// How far right and down the window best lies in its area. `faces` are in the area's pixels.
pub fn best_offsets(across: &Axis, down: &Axis, mut faces: Vec<Window>) -> (f64, f64) {
    faces.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    faces.truncate(MOST_FACES);
    let weights: Vec<f64> = faces.iter().map(weight).collect();
    let columns = sights(across, &faces, ROOM_BESIDE, ROOM_BESIDE);
    let rows = sights(down, &faces, ROOM_ABOVE, ROOM_BELOW);

    let mut best = Merit::default();
    let mut offsets = (0.0, 0.0);
    for (row, row_sights) in down.stops.iter().zip(&rows) {
        for (column, column_sights) in across.stops.iter().zip(&columns) {
            let merit = judge(&weights, column_sights, row_sights, column.interest + row.interest);
            if merit > best {
                best = merit;
                offsets = (column.shown.start, row.shown.start);
            }
        }
    }
    offsets
}

/// By its side and not its area, so that two faces outweigh one that is a little larger.
fn weight(face: &Window) -> f64 {
    (face.width * face.height).sqrt()
}

fn judge(weights: &[f64], across: &[Sight], down: &[Sight], interest: f64) -> Merit {
    let mut whole = 0.0;
    let mut sliced = 0.0;
    let mut headroom = 0.0;
    for ((&weight, across), down) in weights.iter().zip(across).zip(down) {
        if across.is_whole && down.is_whole {
            whole += weight;
            headroom += weight * across.share_of_head * down.share_of_head;
        } else if across.is_seen && down.is_seen {
            sliced += weight;
        }
    }
    // A ratio, so that however many faces are sliced, one whole face is better than none.
    let faces = if whole > 0.0 { whole * whole / (whole + SLICE_PENALTY * sliced) } else { 0.0 };
    Merit { faces, headroom, interest }
}

/// For each stop, its sight of each face.
fn sights(axis: &Axis, faces: &[Window], room_before: f64, room_after: f64) -> Vec<Vec<Sight>> {
    let sight = |stop: &Stop, window: Window| {
        let face = axis.reachable(axis.span(window));
        let core = middle(face, axis.sure_length);
        let head = axis.reachable(face.grown(room_before, room_after));
        Sight {
            is_seen: face.share_in(stop.shown) > 0.0,
            is_whole: core.share_in(stop.shown) >= 1.0,
            share_of_head: squeezed(head, core, axis.sure_length).share_in(stop.shown),
        }
    };
    axis.stops.iter().map(|stop| faces.iter().map(|&face| sight(stop, face)).collect()).collect()
}

/// All of a face that fits in `length`, and the middle of one that does not.
fn middle(face: Span, length: f64) -> Span {
    let excess = (face.length() - length).max(0.0);
    Span { start: face.start + excess / 2.0, end: face.end - excess / 2.0 }
}

/// Takes the same share from the room at both ends of `core`, until `head` fits in `length`.
fn squeezed(head: Span, core: Span, length: f64) -> Span {
    let room = head.length() - core.length();
    if head.length() <= length || room <= 0.0 {
        return head;
    }
    let kept = (length - core.length()) / room;
    Span { start: core.start - kept * (core.start - head.start), end: core.end + kept * (head.end - core.end) }
}
