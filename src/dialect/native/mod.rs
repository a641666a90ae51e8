//! Our own options.

mod given;
mod policy;
mod table;
#[cfg(test)]
mod tests;
mod value;
mod variants;

pub use given::{Given, find_spec};
pub use policy::Policy;
pub use table::{INFO, RESIZE, Spec, VARIANTS, gravity};
pub use value::Kind;
pub use variants::Variants;

use super::Fields;
use crate::model::{Error, Result};

/// The fields of a URL's query.
pub fn query_fields(query: &str) -> Result<Fields> {
    let fields: Fields = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let ends_in_empty_background =
        fields.last().is_some_and(|(name, value)| name.trim().eq_ignore_ascii_case("background") && value.is_empty());
    if ends_in_empty_background && query.ends_with('=') {
        return Err(Error::invalid(
            "background is empty: an unescaped # ends a URL's query. Write it as %23, or leave it out.",
        ));
    }
    Ok(fields)
}
