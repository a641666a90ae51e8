//! Every call that has moxcms work on what a file states, which nobody has vouched for.

use std::sync::Arc;

use moxcms::{
    CicpProfile, ColorProfile, Layout, LutStore, LutWarehouse, ToneReprCurve, Transform8BitExecutor,
    Transform16BitExecutor, TransformExecutor, TransformOptions,
};
use parking_lot::{Mutex, MutexGuard};

use super::Model;
use crate::codec::guarded::guarded;
use crate::model::{Error, Gamut, Result};

/// What the library's panics are counted under. While a conversion is built, one means a broken profile, which is ignored.
const LABEL: &str = "icc";

/// A table with more entries is large. Those of printing presses have about 250,000.
const LARGE_TABLE: usize = 1 << 20;

/// Building a transform copies the profile's table as floats, outside the budget. So large ones take turns.
static LARGE_BUILD: Mutex<()> = Mutex::new(());

pub fn parse_icc(bytes: &[u8]) -> Option<ColorProfile> {
    guarded(LABEL, || ColorProfile::new_from_slice(bytes)).ok()?.ok()
}

pub fn profile_from_cicp(code_points: CicpProfile) -> Option<ColorProfile> {
    guarded(LABEL, || ColorProfile::new_from_cicp(code_points)).ok()
}

/// The matrix from the profile's linear light to that of `gamut`, by rows.
pub fn to_primaries(profile: &ColorProfile, gamut: Gamut) -> Option<[[f32; 3]; 3]> {
    let matrix = guarded(LABEL, || profile.transform_matrix(&target(gamut))).ok()?;
    Some(matrix.v.map(|row| row.map(|entry| entry as f32)))
}

/// The linear light of each 8-bit level.
pub fn sample_curve(curve: &ToneReprCurve) -> Option<[f32; 256]> {
    // The library's power function is wrong at exactly 0.
    const NEARLY_ZERO: f32 = 1e-6;
    let signals: [f32; 256] = std::array::from_fn(|level| (level as f32 / 255.0).max(NEARLY_ZERO));
    let evaluator = guarded(LABEL, || curve.make_linear_evaluator()).ok()?.ok()?;
    let lights = guarded(LABEL, || signals.map(|signal| evaluator.evaluate_value(signal))).ok()?;
    Some(lights.map(|light| light.clamp(0.0, 1.0)))
}

pub fn eight_bit_transform(profile: &ColorProfile, model: Model, gamut: Gamut) -> Option<Arc<Transform8BitExecutor>> {
    let _turn = wait_for_turn(profile);
    let create = || profile.create_transform_8bit(layout(model), &target(gamut), Layout::Rgb, options());
    guarded(LABEL, create).ok()?.ok()
}

pub fn sixteen_bit_transform(
    profile: &ColorProfile,
    model: Model,
    gamut: Gamut,
) -> Option<Arc<Transform16BitExecutor>> {
    let _turn = wait_for_turn(profile);
    let create = || profile.create_transform_16bit(layout(model), &target(gamut), Layout::Rgb, options());
    guarded(LABEL, create).ok()?.ok()
}

pub fn run_transform<S: Copy + Default>(
    transform: &(dyn TransformExecutor<S> + Send + Sync),
    colors: &[S],
    rgb: &mut [S],
) -> Result<()> {
    guarded(LABEL, || transform.transform(colors, rgb))?.map_err(Error::broken)
}

fn target(gamut: Gamut) -> ColorProfile {
    match gamut {
        Gamut::Srgb => ColorProfile::new_srgb(),
        Gamut::DisplayP3 => ColorProfile::new_display_p3(),
    }
}

fn wait_for_turn(profile: &ColorProfile) -> Option<MutexGuard<'static, ()>> {
    let table = match profile.lut_a_to_b_perceptual.as_ref()? {
        LutWarehouse::Lut(plain) => &plain.clut_table,
        LutWarehouse::Multidimensional(staged) => staged.clut.as_ref()?,
    };
    let entries = match table {
        LutStore::Store8(entries) => entries.len(),
        LutStore::Store16(entries) => entries.len(),
    };
    if entries > LARGE_TABLE { Some(LARGE_BUILD.lock()) } else { None }
}

fn layout(model: Model) -> Layout {
    match model {
        Model::Grey => Layout::Gray,
        Model::Rgb => Layout::Rgb,
        Model::Cmyk => Layout::Rgba,
    }
}

/// A profile's own curves count, not a CICP tag beside them, so that the host agrees with the kernels.
fn options() -> TransformOptions {
    TransformOptions { allow_use_cicp_transfer: false, ..TransformOptions::default() }
}
