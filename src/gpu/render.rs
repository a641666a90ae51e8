//! The launches that work on one picture: from a source image to a rendition's pixels.

use std::collections::HashMap;
use std::sync::Arc;

use super::cl::{Context, LookupTable, Result, Texel};
use super::job::{Rendition, Upload};
use super::kernels::{Grid, Kernels};
use super::layout::{BUNDLE, Filter, Finish, NO_PROFILE};
use super::pinned::Pinned;
use super::pool::Picture;
use super::slot::Slot;
use crate::codec::color::MatrixProfile;
use crate::model::{Orientation, Point, Size};
use crate::plan::{SHARPEN_AMOUNT, Sampling, Step, Taps, Weights};

/// Where each table lies in the batch's parameters, by its address. Jobs that are alike share theirs.
#[derive(Default)]
pub struct PlacedTables {
    pub filters: HashMap<*const Weights, Filter>,
    pub profiles: HashMap<*const MatrixProfile, u32>,
}

/// What a filter does beside filtering.
#[derive(Clone, Copy)]
struct Treatment {
    linear: bool,
    profile: u32,
    turn: Orientation,
}

const PLAIN: Treatment = Treatment { linear: false, profile: NO_PROFILE, turn: Orientation::NORMAL };

/// What all the slots of a device use.
pub struct Shared {
    pub kernels: Kernels,
    pub to_linear: LookupTable,
    pub pinned: Pinned,
    pub context: Context,
}

pub struct Renderer<'a> {
    pub shared: &'a Shared,
    pub slot: &'a mut Slot,
    pub tables: &'a PlacedTables,
}

impl Renderer<'_> {
    pub fn blank(&mut self, size: Size, texel: Texel, has_alpha: bool) -> Result<Picture> {
        let image = self.slot.pool.take(&self.shared.context, &mut self.slot.queue, size, texel)?;
        Ok(Picture { image, size, has_alpha })
    }

    pub fn upload(&mut self, upload: &Upload) -> Result<Picture> {
        let picture = self.blank(upload.size, Texel::Levels, upload.has_alpha)?;
        self.slot.write_image(&picture, &upload.rgba)?;
        Ok(picture)
    }

    pub fn halve(&mut self, source: &Picture) -> Result<Picture> {
        let target = self.blank(source.size.in_cells(2), Texel::Levels, false)?;
        self.shared.kernels.halve(
            &mut self.slot.queue,
            Grid::pixels(target.size),
            &source.image,
            &target.image,
            source.size,
        )?;
        Ok(target)
    }

    pub fn render(&mut self, source: &Picture, rendition: &Rendition) -> Result<Picture> {
        let (Rendition { plan, sampling, .. }, mut overlays) = (rendition, rendition.overlays.iter());
        let profile = rendition.profile().map_or(NO_PROFILE, |profile| self.tables.profiles[&std::ptr::from_ref(profile)]);
        let treatment = Treatment { linear: sampling.linear, profile, turn: plan.orientation };
        let mut picture = match &rendition.taps {
            Some(taps) => self.convolve(source, taps, treatment)?,
            None => self.sample(source, sampling, treatment)?,
        };
        for step in &plan.steps {
            picture = self.apply(&picture, step, &mut overlays)?;
        }
        Ok(picture)
    }

    fn apply<'a>(
        &mut self,
        source: &Picture,
        step: &Step,
        overlays: &mut impl Iterator<Item = &'a (Upload, Taps)>,
    ) -> Result<Picture> {
        let (kernels, size, grid) = (&self.shared.kernels, source.size, Grid::pixels(source.size));
        let place = |at: &Point, size: Size| [at.x, at.y, size.width, size.height];
        let alike = |renderer: &mut Self| renderer.blank(size, Texel::Levels, source.has_alpha);
        match step {
            Step::Convolve(taps) => self.convolve(source, taps, PLAIN),
            Step::Sharpen(taps) => {
                let (blurred, target) = (self.convolve(source, taps, PLAIN)?, alike(self)?);
                kernels.sharpen(
                    &mut self.slot.queue,
                    grid,
                    &source.image,
                    &blurred.image,
                    &target.image,
                    size,
                    SHARPEN_AMOUNT,
                )?;
                Ok(target)
            }
            Step::Grayscale => {
                let target = alike(self)?;
                kernels.grayscale(&mut self.slot.queue, grid, &source.image, &target.image, size)?;
                Ok(target)
            }
            Step::Extend { canvas, at, background } => {
                let target = self.blank(*canvas, Texel::Levels, !background.is_opaque())?;
                let shown = if background.0[3] == 0 { [0; 4] } else { background.0 };
                let (grid, color) = (Grid::pixels(*canvas), shown.map(|level| f32::from(level) / 255.0));
                kernels.extend(
                    &mut self.slot.queue,
                    grid,
                    &source.image,
                    &target.image,
                    *canvas,
                    place(at, size),
                    color,
                )?;
                Ok(target)
            }
            Step::Overlay { at, opacity, .. } => {
                let (upload, taps) = overlays.next().expect("a rendition has an upload for each overlay");
                let mark = self.upload(upload)?;
                let (mark, target) = (self.convolve(&mark, taps, PLAIN)?, alike(self)?);
                let place = place(at, mark.size);
                kernels.overlay(
                    &mut self.slot.queue,
                    grid,
                    &source.image,
                    &mark.image,
                    &target.image,
                    size,
                    place,
                    *opacity,
                )?;
                Ok(target)
            }
        }
    }

    /// The source as filters want it. An opaque one that is filtered as it is coded needs nothing.
    fn prepare(&mut self, source: &Picture, treatment: Treatment) -> Result<Picture> {
        if !source.has_alpha && !treatment.linear {
            return Ok(source.clone());
        }
        let (target, Shared { kernels, to_linear, .. }) =
            (self.blank(source.size, Texel::Half, source.has_alpha)?, self.shared);
        let (grid, how) = (Grid::pixels(source.size), finish(source.size, source.has_alpha, treatment));
        kernels.prepare(
            &mut self.slot.queue,
            grid,
            &source.image,
            &target.image,
            &self.slot.params, to_linear, how,
        )?;
        Ok(target)
    }

    fn convolve(&mut self, source: &Picture, taps: &Taps, treatment: Treatment) -> Result<Picture> {
        let [across, down] = [&taps.x, &taps.y].map(|weights| self.tables.filters[&Arc::as_ptr(weights)]);
        let (source, size) = (self.prepare(source, treatment)?, taps.size());
        let between = self.blank(Size::new(across.end - across.first, size.height), Texel::Half, source.has_alpha)?;
        let target = self.blank(treatment.turn.size(size), Texel::Levels, source.has_alpha)?;
        let (Slot { queue, params, .. }, kernels) = (&mut *self.slot, &self.shared.kernels);
        let bundles = |size: Size| Grid::pixels(Size::new(size.width, size.height.div_ceil(BUNDLE)));
        kernels.convolve_down(queue, bundles(between.size), &source.image, &between.image, params, down, between.size, across.first)?;
        let how = finish(size, source.has_alpha, treatment);
        kernels.convolve_across(queue, bundles(size.transposed()), &between.image, &target.image, params, across, how)?;
        Ok(target)
    }

    fn sample(&mut self, source: &Picture, sampling: &Sampling, treatment: Treatment) -> Result<Picture> {
        let (Sampling { x, y, .. }, size) = (*sampling, sampling.size());
        let source = self.prepare(source, treatment)?;
        let target = self.blank(treatment.turn.size(size), Texel::Levels, source.has_alpha)?;
        let window = [x.start, y.start, x.step(), y.step()].map(|value| value as f32);
        let centres = [x.first, y.first, x.end - 1, y.end - 1].map(|pixel| pixel as f32 + 0.5);
        let (grid, how) = (Grid::pixels(size), finish(size, source.has_alpha, treatment));
        self.shared.kernels.sample_linear(
            &mut self.slot.queue,
            grid,
            &source.image,
            &target.image, &self.slot.params, window,
            centres,
            how,
        )?;
        Ok(target)
    }
}

fn finish(size: Size, alpha: bool, Treatment { linear, profile, turn }: Treatment) -> Finish {
    Finish {
        width: size.width,
        height: size.height,
        alpha: alpha.into(),
        linear: linear.into(),
        profile,
        transpose: turn.transpose.into(),
        mirror_x: turn.mirror_x.into(),
        mirror_y: turn.mirror_y.into(),
    }
}
