//! The values in thumbor's segments and filters. Each reader takes exactly the spellings that thumbor does.

use crate::model::{Distance, Position};

/// Left, top, right and bottom.
pub type Edges = [u32; 4];

/// Parted by commas, without spaces around them. The first may be in single quotes, and then hold commas.
pub fn split(text: &str) -> Vec<&str> {
    if text.is_empty() {
        return Vec::new();
    }
    if let Some((quoted, after)) = text.trim_start().strip_prefix('\'').and_then(|rest| rest.split_once('\'')) {
        return std::iter::once(quoted).chain(after.split(',').skip(1).map(str::trim)).collect();
    }
    text.split(',').map(str::trim).collect()
}

/// One that is too large counts as the largest.
pub fn whole_number(text: &str) -> Option<u32> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(u32::MAX))
}

pub fn signed_number(text: &str) -> Option<i64> {
    match text.strip_prefix('-') {
        Some(digits) => whole_number(digits).map(|number| -i64::from(number)),
        None => whole_number(text).map(i64::from),
    }
}

pub fn decimal(text: &str) -> Option<f64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    text.parse().ok().filter(|_| is_plain)
}

pub fn boolean(text: &str) -> Option<bool> {
    match text {
        "true" | "True" | "1" => Some(true),
        "false" | "False" | "0" => Some(false),
        _ => None,
    }
}

/// `LEFTxTOP:RIGHTxBOTTOM`.
pub fn box_of(text: &str) -> Option<Edges> {
    let (first, last) = text.split_once(':')?;
    let (left, top) = first.split_once('x')?;
    let (right, bottom) = last.split_once('x')?;
    Some([whole_number(left)?, whole_number(top)?, whole_number(right)?, whole_number(bottom)?])
}

/// A minus sign counts from the far edge, even before 0, and a `p` means percent.
pub fn position(text: &str) -> Option<Position> {
    match text {
        "center" => Some(Position::Center),
        "repeat" => Some(Position::Repeated),
        _ => match text.strip_prefix('-') {
            Some(rest) => distance(rest).map(Position::FromEnd),
            None => distance(text).map(Position::FromStart),
        },
    }
}

fn distance(text: &str) -> Option<Distance> {
    match text.strip_suffix('p') {
        Some(digits) => whole_number(digits).map(Distance::Percent),
        None => whole_number(text).map(Distance::Pixels),
    }
}
