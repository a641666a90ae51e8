//! What the headers of a form's part say of it.

use percent_encoding::percent_decode_str;

use super::malformed;
use super::parameters::Parameters;
use crate::model::Result;

#[derive(Default)]
pub struct Head {
    pub name: String,
    /// Some clients send a buffer without a filename, but then they give it a type.
    pub holds_a_file: bool,
}

impl Head {
    /// Unlike a request's headers, a part's may be folded, as in mail (RFC 5322, 2.2.3).
    pub fn parse(lines: &[u8]) -> Result<Self> {
        let unfolded = String::from_utf8_lossy(lines).replace("\r\n ", " ").replace("\r\n\t", " ");
        let mut head = Self::default();
        for line in unfolded.trim().lines() {
            let (header, value) = line.split_once(':').ok_or_else(|| malformed("a part's header has no colon"))?;
            let header = header.trim();
            if header.eq_ignore_ascii_case("content-disposition") {
                let disposition = Parameters::parse(value);
                head.name = name_in(&disposition);
                head.holds_a_file |= disposition.names().any(|name| name.starts_with("filename"));
            } else if header.eq_ignore_ascii_case("content-type") {
                head.holds_a_file |= is_of_a_file(Parameters::parse(value).kind());
            }
        }
        Ok(head)
    }
}

/// `name*` is written `charset'language'text`, with the text percent-encoded (RFC 2231, 4).
fn name_in(disposition: &Parameters) -> String {
    if let Some(name) = disposition.get("name") {
        return name.to_owned();
    }
    let extended = disposition.get("name*").unwrap_or_default();
    let encoded = extended.rsplit('\'').next().unwrap_or_default();
    percent_decode_str(encoded).decode_utf8_lossy().into_owned()
}

fn is_of_a_file(media_type: &str) -> bool {
    media_type.starts_with("image/") || media_type.ends_with("/octet-stream")
}
