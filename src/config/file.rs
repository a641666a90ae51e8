//! Settings and key files, as editors save them.

use std::path::Path;

use super::error::StartError;

/// A text file in UTF-8, or in whatever its byte-order mark says.
pub fn read_text(path: &Path, setting: &str) -> Result<String, StartError> {
    let bytes = std::fs::read(path).map_err(|error| StartError(format!("{setting}: {}: {error}", path.display())))?;
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(&bytes);
    Ok(text.into_owned())
}

/// A TOML file's text. A mistake is named without quoting its line, which may hold a secret.
pub fn read_toml(path: &Path) -> Result<String, StartError> {
    let text = read_text(path, "--config")?;
    let Err(error) = text.parse::<toml::Table>() else { return Ok(text) };
    let offset = error.span().map_or(0, |span| span.start);
    let (before, after) = text.split_at_checked(offset).unwrap_or((&text, ""));
    let mut cause = error.message().lines().collect::<Vec<_>>().join("; ");
    if let Some(culprit) = culprit(error.message(), before, after) {
        let separator = if cause.is_empty() { "" } else { "; " };
        cause = format!("{cause}{separator}found {culprit}");
    }
    Err(StartError(format!("A mistake in {}, {}: {cause}.", path.display(), place_after(before))))
}

/// The line and column of what follows this text.
fn place_after(text: &str) -> String {
    let line = text.split('\n').count();
    let last_line = text.rsplit('\n').next().unwrap_or_default();
    let column = last_line.chars().count() + 1;
    format!("line {line}, column {column}")
}

/// What probably made the parser stop between `before` and `after`, where its `message` would not tell.
fn culprit(message: &str, before: &str, after: &str) -> Option<String> {
    // The parser may stop just after a character that it cannot take.
    let suspects = [after.chars().next(), before.chars().next_back()];
    if let Some(odd) = suspects.into_iter().flatten().find_map(oddity) {
        return Some(odd);
    }
    let is_bad_escape = message.contains("escape") || message.contains("hex code");
    is_bad_escape.then(|| "a backslash; write a Windows path in single quotes".into())
}

/// Names a character that an editor or a wrong encoding put there, and that its author probably cannot see.
pub fn oddity(letter: char) -> Option<String> {
    let name = match letter {
        '\0' => "a zero byte, as in UTF-16 without its mark; save the file as UTF-8",
        '\u{FFFD}' => "bytes that are not UTF-8; save the file as UTF-8",
        '\u{FEFF}' => "a byte-order mark in the middle of the file",
        '\r' => "a carriage return; end lines with LF or CRLF",
        '\u{2018}'..='\u{201F}' => "a curly quote",
        '\u{200B}'..='\u{200F}' | '\u{2060}' => "an invisible character",
        '\t' | '\n' | ' ' => return None,
        _ if letter.is_whitespace() => "an unusual space",
        _ if letter.is_control() => "a control character",
        _ => return None,
    };
    Some(format!("U+{:04X}, {name}", u32::from(letter)))
}
