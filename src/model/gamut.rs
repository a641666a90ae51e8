//! The colour spaces that pixels are held in, and maps from one colour to another.

use serde::{Deserialize, Serialize};

use super::{Color, linear_to_srgb, srgb_to_linear};

/// Both have sRGB's curve and white, so only their primaries differ.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Gamut {
    #[default]
    Srgb,
    DisplayP3,
}

const SRGB_TO_P3: Recoloring = Recoloring([
    [0.822_462, 0.177_538, 0.0, 0.0],
    [0.033_194, 0.966_806, 0.0, 0.0],
    [0.017_083, 0.072_397, 0.910_52, 0.0],
]);
const P3_TO_SRGB: Recoloring = Recoloring([
    [1.224_94, -0.224_94, 0.0, 0.0],
    [-0.042_057, 1.042_057, 0.0, 0.0],
    [-0.019_638, -0.078_636, 1.098_274, 0.0],
]);

impl Gamut {
    /// What makes its pixels those of `other`, unless that is the same.
    pub fn recoloring_to(self, other: Self) -> Option<Recoloring> {
        match (self, other) {
            (Self::Srgb, Self::DisplayP3) => Some(SRGB_TO_P3),
            (Self::DisplayP3, Self::Srgb) => Some(P3_TO_SRGB),
            (Self::Srgb, Self::Srgb) | (Self::DisplayP3, Self::DisplayP3) => None,
        }
    }

    /// The colour that looks in this space as `color` does in sRGB.
    pub fn matching(self, color: Color) -> Color {
        let Some(recoloring) = Self::Srgb.recoloring_to(self) else { return color };
        let [red, green, blue, alpha] = color.0;
        let [red, green, blue] = recoloring.of([red, green, blue].map(light_of_level)).map(level_of_light);
        Color([red, green, blue, alpha])
    }
}

/// A matrix on linear light. Each row has the shares of red, green and blue, and then a constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Recoloring(pub [[f32; 4]; 3]);

impl Recoloring {
    /// Gives every pixel this colour.
    pub fn flat(Color([red, green, blue, _]): Color) -> Self {
        Self([red, green, blue].map(|level| [0.0, 0.0, 0.0, light_of_level(level)]))
    }

    #[inline]
    pub fn of(&self, [red, green, blue]: [f32; 3]) -> [f32; 3] {
        self.0.map(|row| (row[0] * red + row[1] * green + row[2] * blue + row[3]).clamp(0.0, 1.0))
    }
}

pub fn light_of_level(level: u8) -> f32 {
    srgb_to_linear(f32::from(level) / 255.0)
}

pub fn level_of_light(light: f32) -> u8 {
    (linear_to_srgb(light) * 255.0 + 0.5) as u8
}
