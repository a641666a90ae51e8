//! The q-values of an Accept header (RFC 9110 12.5.1).

/// The q-value with which it names exactly this media type or range.
pub fn named_weight(accept: &str, media_type: &str) -> Option<f32> {
    for range in accept.split(',') {
        let (name, parameters) = range.split_once(';').unwrap_or((range, ""));
        if name.trim().eq_ignore_ascii_case(media_type) {
            return Some(parameters.split(';').find_map(q_value).unwrap_or(1.0));
        }
    }
    None
}

fn q_value(parameter: &str) -> Option<f32> {
    let number = parameter.trim().strip_prefix(['q', 'Q'])?.strip_prefix('=')?;
    number.parse().ok()
}

/// The q-value of the narrowest range that covers this media type, or 0.
pub fn accept_weight(accept: &str, media_type: &str) -> f32 {
    let family = format!("{}/*", media_type.split('/').next().unwrap_or_default());
    let narrowest_first = [media_type, family.as_str(), "*/*"];
    narrowest_first.into_iter().find_map(|range| named_weight(accept, range)).unwrap_or(0.0)
}

/// Whether it wants one media type more than another. Between equals, one that it names beats one that a wildcard covers.
pub fn prefers(accept: &str, one: &str, other: &str) -> bool {
    let weight = accept_weight(accept, one);
    let other_weight = accept_weight(accept, other);
    let is_named = |media_type: &str| named_weight(accept, media_type).is_some();
    let wins_a_tie = weight == other_weight && is_named(one) && !is_named(other);
    weight > 0.0 && (weight > other_weight || wins_a_tie)
}
