//! Frees an ONNX file of the shapes that it declares.
//!
//! YuNet works on any multiple of 32 pixels, but its usual files declare 640x640, and the runtime holds them to it.
//! Padding every picture to that would more than double the cost.

/// Field numbers of `onnx.proto`, level by level: the model's graph; its inputs, outputs and inner values; their type.
const PATH_TO_TYPES: &[&[u64]] = &[&[7], &[11, 12, 13], &[2]];
/// Turns the key of field 2 into that of field 15, which ONNX does not use there, so that readers pass over it.
const UNUSED_FIELD: u8 = 15 << 3;

/// The wire types of Protocol Buffers.
const VARINT: u64 = 0;
const FIXED_64: u64 = 1;
const DELIMITED: u64 = 2;
const FIXED_32: u64 = 5;

/// A copy of `file` whose values have no declared type or shape, or `None` if it is not a whole message.
pub fn undeclared(file: &[u8]) -> Option<Vec<u8>> {
    let mut copy = file.to_vec();
    hide(&mut copy, PATH_TO_TYPES)?;
    Some(copy)
}

/// Hides the fields at the end of `path`. No length changes.
fn hide(message: &mut [u8], path: &[&[u64]]) -> Option<()> {
    let (numbers, deeper) = path.split_first()?;
    let mut at = 0;
    while at < message.len() {
        let key_at = at;
        let key = read_varint(message, &mut at)?;
        let wire_type = key & 7;
        let length = match wire_type {
            VARINT => read_varint(message, &mut at).map(|_| 0)?,
            FIXED_64 => 8,
            DELIMITED => usize::try_from(read_varint(message, &mut at)?).ok()?,
            FIXED_32 => 4,
            _ => return None,
        };
        let body = message.get_mut(at..)?.get_mut(..length)?;
        if wire_type == DELIMITED && numbers.contains(&(key >> 3)) {
            if deeper.is_empty() {
                message[key_at] |= UNUSED_FIELD;
            } else {
                hide(body, deeper)?;
            }
        }
        at += length;
    }
    Some(())
}

fn read_varint(message: &[u8], at: &mut usize) -> Option<u64> {
    let mut value = 0;
    for shift in (0..u64::BITS).step_by(7) {
        let byte = *message.get(*at)?;
        *at += 1;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Some(value);
        }
    }
    None
}
