//! The encoding of values in a cache key. Two different values of one type never share an encoding, and neither
//! encoding is the beginning of the other, so parts can follow one another without a separator.
//!
//! | Value | Bytes |
//! |---|---|
//! | An integer of any width | 8, the most significant first |
//! | A boolean | The integer 0 or 1 |
//! | A float of either width | The bits of the `f64` as an integer, with -0 as 0 |
//! | Bytes, or text in UTF-8 | Their number, then the bytes |
//! | An option | Whether there is a value, then the value |
//! | A list | Its length, then its items |
//! | A pair or a struct | Its fields, in the order in which they are written here |
//! | An enum | A tag as text, then the variant's fields. A tag stays as it is when its variant is renamed. |

use super::{Color, Gravity, Orientation, Padding, Rect, Size};

/// Gathers the parts of a cache key.
#[derive(Default)]
pub struct KeyWriter(Vec<u8>);

impl KeyWriter {
    /// Appends a value.
    pub fn write<T: KeyPart + ?Sized>(&mut self, part: &T) {
        part.write_to(self);
    }

    /// Appends bytes that need not be text.
    pub fn write_bytes(&mut self, bytes: &[u8]) {
        self.write(&bytes.len());
        self.0.extend_from_slice(bytes);
    }

    /// All that has been written.
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// A value that can stand in a cache key. A struct takes itself apart without `..`, so that a new field does not
/// compile until it is written.
pub trait KeyPart {
    /// Appends this value to `key`.
    fn write_to(&self, key: &mut KeyWriter);
}

impl KeyPart for u64 {
    fn write_to(&self, key: &mut KeyWriter) {
        key.0.extend_from_slice(&self.to_be_bytes());
    }
}

impl KeyPart for usize {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&(*self as u64));
    }
}

impl KeyPart for u32 {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&u64::from(*self));
    }
}

impl KeyPart for u8 {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&u64::from(*self));
    }
}

impl KeyPart for bool {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&u64::from(*self));
    }
}

impl KeyPart for f64 {
    fn write_to(&self, key: &mut KeyWriter) {
        let bits = if *self == 0.0 { 0 } else { self.to_bits() };
        key.write(&bits);
    }
}

impl KeyPart for f32 {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&f64::from(*self));
    }
}

impl KeyPart for str {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write_bytes(self.as_bytes());
    }
}

impl KeyPart for String {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(self.as_str());
    }
}

impl<T: KeyPart> KeyPart for Option<T> {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&self.is_some());
        if let Some(value) = self {
            key.write(value);
        }
    }
}

impl<T: KeyPart> KeyPart for [T] {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&self.len());
        for item in self {
            key.write(item);
        }
    }
}

impl<T: KeyPart> KeyPart for Vec<T> {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(self.as_slice());
    }
}

impl<T: KeyPart + ?Sized> KeyPart for &T {
    fn write_to(&self, key: &mut KeyWriter) {
        T::write_to(self, key);
    }
}

impl<A: KeyPart, B: KeyPart> KeyPart for (A, B) {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&self.0);
        key.write(&self.1);
    }
}

impl KeyPart for Size {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { width, height } = self;
        key.write(width);
        key.write(height);
    }
}

impl KeyPart for Rect {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { x, y, size } = self;
        key.write(x);
        key.write(y);
        key.write(size);
    }
}

impl KeyPart for Padding {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { top, right, bottom, left } = self;
        key.write(top);
        key.write(right);
        key.write(bottom);
        key.write(left);
    }
}

/// Its EXIF value.
impl KeyPart for Orientation {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write(&self.to_exif());
    }
}

/// Its four bytes.
impl KeyPart for Color {
    fn write_to(&self, key: &mut KeyWriter) {
        key.write_bytes(&self.0);
    }
}

impl KeyPart for Gravity {
    fn write_to(&self, key: &mut KeyWriter) {
        match self {
            Self::Anchor(x, y) => {
                key.write("anchor");
                key.write(x);
                key.write(y);
            }
            Self::Focus(x, y) => {
                key.write("focus");
                key.write(x);
                key.write(y);
            }
            Self::Smart => key.write("smart"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn encoded(part: impl KeyPart) -> Vec<u8> {
        let mut key = KeyWriter::default();
        key.write(&part);
        key.bytes().to_vec()
    }

    #[test]
    fn zero_has_no_sign() {
        assert_eq!(encoded(-0.0_f64), encoded(0.0_f64));
        assert_eq!(encoded(-0.0_f32), encoded(0.0_f32));
        assert_ne!(encoded(-0.5_f64), encoded(0.5_f64));
    }

    #[test]
    fn neighbours_do_not_run_together() {
        let texts = |first: &str, second: &str| encoded((first.to_owned(), second.to_owned()));
        assert_ne!(texts("ab", "c"), texts("a", "bc"));

        let options = |first: Option<u32>, second: Option<u32>| encoded((first, second));
        assert_ne!(options(Some(0), None), options(None, Some(0)));

        let lists = |first: Vec<u32>, second: Vec<u32>| encoded((first, second));
        assert_ne!(lists(vec![1], vec![]), lists(vec![], vec![1]));
    }
}
