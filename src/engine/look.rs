//! Finds out what `trim`, smart gravity and edits need to know. Results that ask the same question share its answer.

use std::slice;
use std::sync::Arc;
use std::time::Instant;

use super::frames::each_frame;
use super::marks;
use super::prepared::{Prepared, view_for};
use super::renderer::{Renderer, Request};
use super::route::{Key, Planned};
use crate::codec::Decoding;
use crate::model::{Border, Edit, FaceFinder, Gravity, Options, Orientation, Pixels, Rect, Result, View, Window};
use crate::plan::{Findings, Plan, SURVEY_SIDE};

/// A drawing is searched for its border at no more than this size.
const TRIM_DRAWING_SIDE: u32 = 2048;
/// The mean colour is that of a copy of this size.
const MEAN_SIDE: u32 = 32;

pub fn is_needed(options: &Options) -> bool {
    let needs_pixels = |edit: &Edit| edit.needs_mean() || matches!(edit, Edit::Mark(_));
    options.trim.is_some() || options.gravity == Gravity::Smart || options.edits.iter().any(needs_pixels)
}

/// One for each of the order's results.
pub fn look(job: &Prepared, renderer: &mut Renderer<'_>, decoding: Decoding<'_>) -> Result<Vec<Findings>> {
    let mut looker = Looker { job, renderer, decoding, contents: Vec::new(), surveys: Vec::new() };
    let mut all = Vec::new();
    for options in &job.order.results {
        let mut findings = Findings::default();
        if let Some(trim) = options.trim {
            let content =
                looker.content(Search { border: trim.border, in_every_frame: looker.is_animated(options) })?;
            findings.content = content.map(|content| trim.keeps(content, job.header.size));
        }
        if Plan::has_a_choice(&job.header.subject(), options, &findings)? {
            let survey = looker.survey(options, &findings)?;
            findings.survey = Some(survey.pixels);
            findings.faces = survey.faces;
        }
        if options.edits.iter().any(Edit::needs_mean) {
            let plan = Plan::placeholder(&job.header.subject(), options, &findings, MEAN_SIDE)?;
            findings.mean = mean_of(&make_survey(job, looker.renderer, plan, None)?.pixels);
        }
        for (index, edit) in options.edits.iter().enumerate() {
            if let Edit::Mark(mark) = edit {
                findings.marks.insert(index, marks::decode(job, looker.renderer, decoding, mark)?);
            }
        }
        all.push(findings);
    }
    Ok(all)
}

/// Each pixel counts as far as it shows.
fn mean_of(picture: &Pixels) -> [u8; 3] {
    let mut sums = [0u64; 3];
    let mut cover = 0u64;
    for pixel in picture.data.chunks_exact(picture.channels.count()) {
        let alpha = u64::from(pixel.get(3).copied().unwrap_or(u8::MAX));
        cover += alpha;
        for (sum, &level) in sums.iter_mut().zip(pixel) {
            *sum += alpha * u64::from(level);
        }
    }
    sums.map(|sum| (sum / cover.max(1)) as u8)
}

#[derive(Clone, Copy, PartialEq)]
struct Search {
    border: Border,
    in_every_frame: bool,
}

struct Looker<'a, 'b> {
    job: &'a Prepared,
    renderer: &'a mut Renderer<'b>,
    decoding: Decoding<'a>,
    contents: Vec<(Search, Option<Rect>)>,
    /// By the area that each shows, and its turn.
    surveys: Vec<((Rect, Orientation), Survey)>,
}

impl Looker<'_, '_> {
    /// The stills of a set that has an animation are cut as that is, so that they can stand in for it.
    fn is_animated(&self, options: &Options) -> bool {
        options.animated && self.job.planned.iter().any(|planned| planned.plan.animated)
    }

    fn content(&mut self, search: Search) -> Result<Option<Rect>> {
        if let Some((_, content)) = self.contents.iter().find(|(known, _)| *known == search) {
            return Ok(*content);
        }
        let size = self.job.header.size;
        self.renderer.look_at(View { window: Rect::whole(size).into(), size: size.at_most(TRIM_DRAWING_SIDE) })?;
        let mut content = None;
        let mut add_content = |renderer: &mut Renderer<'_>| {
            let request = Request { trim: Some(search.border), keep: !search.in_every_frame, planned: Vec::new() };
            let found = renderer.run(request, &mut |_, _, _, _| Ok(()))?;
            let found = found.map(|found| renderer.view().on_source(found, size));
            content = found.into_iter().chain(content).reduce(Rect::union);
            Ok(())
        };
        if search.in_every_frame {
            each_frame(self.renderer, self.decoding, &self.job.planned, |renderer, _| add_content(renderer))?;
            self.renderer.show(None);
        } else {
            add_content(self.renderer)?;
        }
        self.contents.push((search, content));
        Ok(content)
    }

    fn survey(&mut self, options: &Options, findings: &Findings) -> Result<Survey> {
        let finder = options.face_finder.as_deref();
        let side = finder.map_or(SURVEY_SIDE, FaceFinder::side);
        let plan = Plan::survey(&self.job.header.subject(), options, findings, side)?;
        let shown = (plan.resample.area, plan.orientation);
        if let Some((_, survey)) = self.surveys.iter().find(|(known, _)| *known == shown) {
            return Ok(survey.clone());
        }
        let survey = make_survey(self.job, self.renderer, plan, finder)?;
        self.surveys.push((shown, survey.clone()));
        Ok(survey)
    }
}

/// A small copy of the picture, and the faces on it.
#[derive(Clone)]
struct Survey {
    pixels: Pixels,
    faces: Vec<Window>,
}

fn make_survey(
    job: &Prepared,
    renderer: &mut Renderer<'_>,
    plan: Plan,
    finder: Option<&dyn FaceFinder>,
) -> Result<Survey> {
    let planned = Planned { key: Key::Survey, plan: Arc::new(plan) };
    renderer.look_at(view_for(&job.header.subject(), slice::from_ref(&planned)))?;
    let pixels = renderer.pixels(&planned, true)?;
    let Some(finder) = finder else { return Ok(Survey { pixels, faces: Vec::new() }) };
    let cost = renderer.cost(slice::from_ref(&planned)).with_faces(finder);
    renderer.account.reservation.cover(cost)?;
    let began = Instant::now();
    let faces = finder.find(&pixels)?;
    renderer.account.times.resize += began.elapsed();
    Ok(Survey { pixels, faces })
}

/// The faces on the whole picture as it is displayed, in its pixels.
pub fn faces(job: &Prepared, renderer: &mut Renderer<'_>, finder: &dyn FaceFinder) -> Result<Vec<Rect>> {
    let plan = Plan::survey(&job.header.subject(), &Options::default(), &Findings::default(), finder.side())?;
    let survey = make_survey(job, renderer, plan, Some(finder))?;
    let displayed = job.header.orientation.size(job.header.size);
    Ok(survey.faces.iter().map(|face| face.rescaled(survey.pixels.size, displayed).rounded()).collect())
}
