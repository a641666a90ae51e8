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
pub use table::{INFO, RESIZE, Spec, VARIANTS, fixed_gravity};
pub use value::Kind;
pub use variants::Variants;

use super::Fields;
use crate::model::{Error, Result};

/// The fields of a URL's query.
pub fn query_fields(query: &str) -> Result<Fields> {
    let fields: Fields = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    if let Some((name, value)) = fields.last()
        && let Some(option) = ["background", "text_color"].iter().find(|known| name.trim().eq_ignore_ascii_case(known))
        && value.is_empty()
        && query.ends_with('=')
    {
        return Err(Error::invalid(format!(
            "{option} is empty: an unescaped # ends a URL's query. Write it as %23, or leave it out."
        )));
    }
    Ok(fields)
}
