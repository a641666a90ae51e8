//! Smart gravity: finds the most interesting window from edges, saturation and skin tones on a small copy.

use crate::model::{Color, Framing, Pixels, Window};

/// The longest side of the small copy.
pub const SURVEY_SIDE: u32 = 160;

const EDGE_WEIGHT: f32 = 1.0;
const SATURATION_WEIGHT: f32 = 0.12;
const SKIN_WEIGHT: f32 = 0.6;
/// How much less a pixel counts at a window's edge than in its middle, so that subjects are not cut in half.
const EDGE_OF_WINDOW_DISCOUNT: f32 = 0.6;
/// How much less the outermost window counts than the middle one. It settles ties.
const OFF_CENTRE_DISCOUNT: f32 = 0.05;

/// Moves the framing's window, within its area, to where `survey` (a copy of that area) has the most to show.
pub fn place(framing: &Framing, survey: &Pixels) -> Window {
    let (mut columns, mut rows) = (vec![0.0; survey.size.width as usize], vec![0.0; survey.size.height as usize]);
    for (y, row) in (0..).zip(&mut rows) {
        for (x, column) in (0..).zip(&mut columns) {
            let score = interest(survey, x, y);
            *column += score;
            *row += score;
        }
    }
    let (area, window, size) = (Window::from(framing.area), framing.window, framing.size);
    // Whole steps of the result, so that a cut without scaling stays a copy.
    let offset = |profile: &[f32], length: f64, whole: f64, samples: u32| {
        let step = length / f64::from(samples);
        (best_share(profile, length / whole) * (whole - length).max(0.0) / step + 1e-6).floor() * step
    };
    Window {
        x: area.x + offset(&columns, window.width, area.width, size.width),
        y: area.y + offset(&rows, window.height, area.height, size.height),
        ..window
    }
}

/// The share of the spare room that lies before the best run of `profile` that covers `cover` of it.
fn best_share(profile: &[f32], cover: f64) -> f64 {
    let length = ((profile.len() as f64 * cover).round() as usize).clamp(1, profile.len());
    let spare = profile.len() - length;
    if spare == 0 || profile.iter().all(|&score| score == profile[0]) {
        return 0.5;
    }
    let from_middle = |at: f32, span: usize| (2.0 * at / span as f32 - 1.0).powi(2);
    let score = |start: usize| {
        let run = profile[start..][..length].iter().enumerate();
        let seen: f32 =
            run.map(|(at, score)| score * (1.0 - EDGE_OF_WINDOW_DISCOUNT * from_middle(at as f32 + 0.5, length))).sum();
        seen * (1.0 - OFF_CENTRE_DISCOUNT * from_middle(start as f32, spare))
    };
    (0..=spare).max_by(|&a, &b| score(a).total_cmp(&score(b))).map_or(0.5, |start| start as f64 / spare as f64)
}

fn interest(survey: &Pixels, x: u32, y: u32) -> f32 {
    let at = |x: u32, y: u32| {
        let pixel = Color(survey.get(x.min(survey.size.width - 1), y.min(survey.size.height - 1)));
        pixel.over(Color([128, 128, 128, 255]), 1.0).0.map(|sample| f32::from(sample) / 255.0)
    };
    let luma = |[r, g, b, _]: [f32; 4]| 0.299 * r + 0.587 * g + 0.114 * b;
    let pixel @ [r, g, b, _] = at(x, y);
    let around = [at(x.saturating_sub(1), y), at(x + 1, y), at(x, y.saturating_sub(1)), at(x, y + 1)];
    let edge = around.iter().map(|&other| (luma(other) - luma(pixel)).abs()).sum::<f32>();
    let saturation = r.max(g).max(b) - r.min(g).min(b);
    // Skin needs some detail too, or sand and wooden walls would outweigh faces.
    let skin = skin_likeness(luma(pixel), r, b) * (0.3 + 4.0 * edge).min(1.0);
    EDGE_WEIGHT * edge + SATURATION_WEIGHT * saturation + SKIN_WEIGHT * skin
}

/// Skin of every shade lies in one small patch of the Cb-Cr plane.
fn skin_likeness(luma: f32, red: f32, blue: f32) -> f32 {
    const CENTRE: (f32, f32) = (-0.07, 0.095);
    const RADIUS: f32 = 0.06;
    let (cb, cr) = ((blue - luma) / 1.772, (red - luma) / 1.402);
    let likeness = 1.0 - ((cb - CENTRE.0).hypot(cr - CENTRE.1) / RADIUS).powi(2);
    if (0.15..0.95).contains(&luma) { likeness.max(0.0) } else { 0.0 }
}
