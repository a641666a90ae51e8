//! SVG. A few bytes of it can ask for any amount of work, so it is read in a helper process.

mod css;
mod document;
mod draw;
mod embedded;
mod message;
mod read;

pub use draw::answer;
pub use read::{decode, probe};

/// For fuzzing. What is written must be a document again.
#[cfg(any(test, fuzzing))]
pub fn rewrite_any_styles(file: &[u8]) {
    let text = String::from_utf8_lossy(file);
    if let Some(plain) = document::parse(&text).ok().as_ref().and_then(css::rewrite) {
        assert!(document::parse(&plain).is_ok(), "{plain}");
    }
}
