//! Smart gravity: moves the window to the faces, or failing those to skin, edges and colour, by a small copy.

mod axis;
mod faces;
mod skin;
mod survey;
#[cfg(test)]
mod tests;

use self::axis::{Axis, Direction};
use self::skin::Guess;
use self::survey::Survey;
use crate::model::{Framing, Pixels, Window};

/// The longest side of the small copy. A larger one is reduced to this before it is scored.
pub const SURVEY_SIDE: u32 = 160;

/// What a patch of skin that is surely a face counts for, where the most interesting window counts 1.
const GUESS_WEIGHT: f64 = 2.0;
/// The room that such a patch gets, as shares of its size.
const GUESS_ROOM_ABOVE: f64 = 0.35;
const GUESS_ROOM_AROUND: f64 = 0.15;

/// Moves the framing's window, within its area, to where `survey` (a copy of that area) has the most to show.
/// `faces`, which are in the survey's pixels, come first.
pub fn place_with_faces(framing: &Framing, survey: &Pixels, faces: &[Window]) -> Window {
    let small = Survey::new(survey);
    let across = Axis::new(Direction::Across, framing, &small);
    let down = Axis::new(Direction::Down, framing, &small);
    let area = framing.area.size;
    let (left, top) = if faces.is_empty() {
        let mut guesses = skin::guess_faces(&small);
        for guess in &mut guesses {
            guess.window = guess.window.rescaled(small.size, area);
        }
        (best_offset(&across, &guesses, GUESS_ROOM_AROUND), best_offset(&down, &guesses, GUESS_ROOM_ABOVE))
    } else {
        let faces = faces.iter().map(|face| face.rescaled(survey.size, area)).collect();
        faces::best_offsets(&across, &down, faces)
    };
    Window { x: f64::from(framing.area.x) + left, y: f64::from(framing.area.y) + top, ..framing.window }
}

/// Weighs interest against guesses, since those may be wrong.
fn best_offset(axis: &Axis, guesses: &[Guess], room_before: f64) -> f64 {
    let mut scores: Vec<f64> = axis.stops.iter().map(|stop| stop.interest).collect();
    for guess in guesses {
        let head = axis.reachable(axis.span(guess.window).grown(room_before, GUESS_ROOM_AROUND));
        for (score, stop) in scores.iter_mut().zip(&axis.stops) {
            *score += GUESS_WEIGHT * guess.chance * head.share_in(stop.shown).powi(2);
        }
    }
    let best = scores.iter().zip(&axis.stops).max_by(|a, b| a.0.total_cmp(b.0));
    best.map_or(0.0, |(_, stop)| stop.shown.start)
}
