//! What a gain map's levels mean, as Ultra HDR says it in XMP and as ISO 21496-1 says it in binary.

use crate::codec::metadata::xmp::{self, Namespace};
use crate::model::Color;

pub const HDRGM: Namespace = Namespace { prefix: "hdrgm", uri: "http://ns.adobe.com/hdr-gain-map/1.0/" };
/// The lowest version that can read it, and the writer's.
pub const ISO_VERSIONS: [u8; 4] = [0; 4];

const IS_MULTICHANNEL: u8 = 0x80;
const USES_BASE_SPACE: u8 = 0x40;
/// Drafts of the standard had these two, and libultrahdr writes them.
const HAS_COMMON_DENOMINATOR: u8 = 0x08;
const IS_BACKWARD: u8 = 0x04;

const DENOMINATOR: u32 = 1_000_000;
/// Any real number is far smaller, and its numerator fits in 32 bits.
const LARGEST_NUMBER: f64 = 1000.0;

/// The names of a channel's numbers in XMP, in the order in which ISO 21496-1 has them.
const CHANNEL_NAMES: [&str; 5] = ["GainMapMin", "GainMapMax", "Gamma", "OffsetSDR", "OffsetHDR"];
const DEFAULT_CHANNEL: [f64; 5] = [0.0, f64::NAN, 1.0, 1.0 / 64.0, 1.0 / 64.0];

/// Gains and headrooms are in stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Gains {
    /// For red, green and blue: the numbers of [`CHANNEL_NAMES`].
    channels: [[f64; 5]; 3],
    /// Of the displays on which none of the map applies, and on which all of it does.
    headrooms: [f64; 2],
    /// Otherwise the gains apply in the space of the map's own profile.
    pub uses_base_space: bool,
}

impl Gains {
    pub fn from_xmp(packet: &[u8]) -> Option<Self> {
        let mut gains = Self { channels: [DEFAULT_CHANNEL; 3], headrooms: [0.0, f64::NAN], uses_base_space: true };
        let mut seen = [0; CHANNEL_NAMES.len()];
        let mut is_backward = false;
        xmp::read(packet, &[HDRGM], &mut |value| {
            let [name] = value.path else { return };
            let name = name.strip_prefix("hdrgm:").unwrap_or_default();
            let number = value.text.parse().unwrap_or(f64::NAN);
            match name {
                "HDRCapacityMin" => gains.headrooms[0] = number,
                "HDRCapacityMax" => gains.headrooms[1] = number,
                "BaseRenditionIsHDR" => is_backward = value.text.eq_ignore_ascii_case("true"),
                _ => {}
            }
            if let Some(index) = CHANNEL_NAMES.iter().position(|known| *known == name) {
                // One value stands for all three channels.
                for channel in gains.channels.iter_mut().skip(seen[index]) {
                    channel[index] = number;
                }
                seen[index] += 1;
            }
        });
        (gains.is_sane() && !is_backward).then_some(gains)
    }

    /// `block` follows the name of the standard.
    pub fn from_iso(block: &[u8]) -> Option<Self> {
        let &[0, 0, _, _, flags, ref rest @ ..] = block else { return None };
        let mut words = rest.as_chunks::<4>().0.iter().map(|&word| u32::from_be_bytes(word));
        let common = if flags & HAS_COMMON_DENOMINATOR == 0 { None } else { Some(words.next()?) };
        let mut fraction =
            |read: fn(u32) -> f64| Some(read(words.next()?) / f64::from(common.or_else(|| words.next())?));
        let unsigned = f64::from;
        let signed = |word: u32| f64::from(word.cast_signed());
        let headrooms = [fraction(unsigned)?, fraction(unsigned)?];
        let mut channel =
            || Some([fraction(signed)?, fraction(signed)?, fraction(unsigned)?, fraction(signed)?, fraction(signed)?]);
        let red = channel()?;
        let channels = if flags & IS_MULTICHANNEL == 0 { [red; 3] } else { [red, channel()?, channel()?] };
        let gains = Self { channels, headrooms, uses_base_space: flags & USES_BASE_SPACE != 0 };
        (gains.is_sane() && flags & IS_BACKWARD == 0).then_some(gains)
    }

    /// A map that leads from HDR down to SDR is not, since a result is always SDR.
    fn is_sane(&self) -> bool {
        let [lowest, highest] = self.headrooms;
        self.numbers().all(|number| number.abs() < LARGEST_NUMBER)
            && self.channels.iter().all(|&[least, most, gamma, ..]| least <= most && gamma > 0.0)
            && (0.0..=highest).contains(&lowest)
    }

    fn is_multichannel(&self) -> bool {
        self.channels != [self.channels[0]; 3]
    }

    /// In the order of ISO 21496-1.
    fn numbers(&self) -> impl Iterator<Item = f64> {
        let channels = if self.is_multichannel() { 3 } else { 1 };
        self.headrooms.into_iter().chain(self.channels.into_iter().take(channels).flatten())
    }

    /// The levels that come nearest to no gain.
    pub fn neutral(&self) -> Color {
        let level = |[least, most, gamma, ..]: [f64; 5]| {
            let share = if most > least { (-least / (most - least)).clamp(0.0, 1.0) } else { 0.0 };
            (share.powf(gamma) * 255.0).round() as u8
        };
        let [red, green, blue] = self.channels.map(level);
        Color([red, green, blue, u8::MAX])
    }

    pub fn to_iso(self) -> Vec<u8> {
        let mut block = ISO_VERSIONS.to_vec();
        block.push(
            (u8::from(self.is_multichannel()) * IS_MULTICHANNEL) | (u8::from(self.uses_base_space) * USES_BASE_SPACE),
        );
        for number in self.numbers() {
            block.extend(((number * f64::from(DENOMINATOR)).round() as i32).to_be_bytes());
            block.extend(DENOMINATOR.to_be_bytes());
        }
        block
    }

    /// An `rdf:Description`.
    pub fn to_xmp(self) -> String {
        let [lowest, highest] = self.headrooms;
        let mut attributes = format!(
            r#" hdrgm:Version="1.0" hdrgm:HDRCapacityMin="{lowest:.6}" hdrgm:HDRCapacityMax="{highest:.6}" hdrgm:BaseRenditionIsHDR="False""#
        );
        let mut elements = String::new();
        for (index, name) in CHANNEL_NAMES.iter().enumerate() {
            let numbers = self.channels.map(|channel| channel[index]);
            if numbers == [numbers[0]; 3] {
                attributes += &format!(r#" hdrgm:{name}="{:.6}""#, numbers[0]);
            } else {
                let items = numbers.map(|number| format!("<rdf:li>{number:.6}</rdf:li>")).concat();
                elements += &format!("<hdrgm:{name}><rdf:Seq>{items}</rdf:Seq></hdrgm:{name}>");
            }
        }
        format!(r#"<rdf:Description rdf:about=""{}{attributes}>{elements}</rdf:Description>"#, HDRGM.declaration())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_forms_are_read_back() {
        let grey = [-0.5, 1.5, 2.0, 0.015_625, 0.0];
        for channels in [[grey; 3], [grey, [0.0, 2.25, 2.0, 0.015_625, 0.0], grey]] {
            let gains = Gains { channels, headrooms: [0.0, 2.5], uses_base_space: true };
            assert_eq!(Gains::from_iso(&gains.to_iso()), Some(gains));
            assert_eq!(Gains::from_xmp(xmp::packet(&gains.to_xmp()).as_bytes()), Some(gains));
            assert_eq!(gains.neutral().0[0], 16);
        }
    }
}
