//! Settings and key files, as editors save them.

use std::path::Path;

use super::error::StartError;

/// A text file in UTF-8, or in whatever its byte-order mark says.
pub fn read_text(path: &Path, setting: &str) -> Result<String, StartError> {
    let bytes = std::fs::read(path).map_err(|error| StartError(format!("{setting}: {}: {error}", path.display())))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A TOML file's text. A mistake is named without quoting its line, which may hold a secret.
pub fn read_toml(path: &Path) -> Result<String, StartError> {
    let text = read_text(path, "--config")?;
    let Err(error) = text.parse::<toml::Table>() else { return Ok(text) };
    let (before, after) = text.split_at_checked(error.span().map_or(0, |span| span.start)).unwrap_or((&text, ""));
    let (line, column) =
        (before.split('\n').count(), before.rsplit('\n').next().map_or(0, |it| it.chars().count()) + 1);
    // The parser may stop just after a character that it cannot take.
    let odd = after.chars().take(1).chain(before.chars().next_back()).find_map(oddity);
    let in_a_path = error.message().contains("escape") || error.message().contains("hex code");
    let hint = odd.or(in_a_path.then(|| "a backslash; write a Windows path in single quotes".into()));
    let cause: Vec<_> = error.message().lines().map(String::from).chain(hint.map(|it| format!("found {it}"))).collect();
    Err(StartError(format!("A mistake in {}, line {line}, column {column}: {}.", path.display(), cause.join("; "))))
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
