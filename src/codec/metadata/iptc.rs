//! IPTC's Information Interchange Model (IIM 4.2), and the Photoshop resources that a JPEG keeps it in.

const TAG_MARKER: u8 = 0x1C;
const APPLICATION_RECORD: u8 = 2;
/// A length with this bit says how many bytes the real length has.
const IS_EXTENDED: u16 = 0x8000;
const IPTC_RESOURCE: [u8; 2] = [0x04, 0x04];

pub const BY_LINE: u8 = 80;
pub const CREDIT: u8 = 110;
pub const COPYRIGHT_NOTICE: u8 = 116;

/// The number and the value of each data set of the application record, up to the first that is damaged.
pub fn data_sets(mut rest: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let all = std::iter::from_fn(move || {
        let &[TAG_MARKER, record, number, high, low, ref after @ ..] = rest else { return None };
        let (value, after) = split_value(u16::from_be_bytes([high, low]), after)?;
        rest = after;
        Some((record, number, value))
    });
    all.filter(|&(record, ..)| record == APPLICATION_RECORD).map(|(_, number, value)| (number, value))
}

fn split_value(stated_length: u16, bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    if stated_length & IS_EXTENDED == 0 {
        return bytes.split_at_checked(stated_length.into());
    }
    let (digits, rest) = bytes.split_at_checked((stated_length & !IS_EXTENDED).into())?;
    let length = digits.iter().try_fold(0usize, |sum, &digit| sum.checked_mul(256)?.checked_add(digit.into()))?;
    rest.split_at_checked(length)
}

/// Each resource is a signature, an id, a name and data. The last two are padded to an even length.
pub fn in_resources(mut rest: &[u8]) -> Option<&[u8]> {
    loop {
        let (_signature, after) = rest.split_first_chunk::<4>()?;
        let (id, after) = after.split_first_chunk::<2>()?;
        let name_bytes = (1 + usize::from(*after.first()?)).next_multiple_of(2);
        let (length, after) = after.get(name_bytes..)?.split_first_chunk::<4>()?;
        let length = u32::from_be_bytes(*length) as usize;
        if *id == IPTC_RESOURCE {
            return Some(after.get(..length).unwrap_or(after));
        }
        rest = after.get(length.next_multiple_of(2)..)?;
    }
}
