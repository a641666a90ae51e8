//! The two depths that samples come in.

pub trait Sample: Copy + Default + Into<u32> {
    const MAX: u32;
    fn from_u32(value: u32) -> Self;

    fn to_eight(self) -> u8 {
        ((self.into() * 255 + Self::MAX / 2) / Self::MAX) as u8
    }
}

impl Sample for u8 {
    const MAX: u32 = 255;

    fn from_u32(value: u32) -> Self {
        value as Self
    }
}

impl Sample for u16 {
    const MAX: u32 = 65_535;

    fn from_u32(value: u32) -> Self {
        value as Self
    }
}
