//! Cuts CSS text at its outermost level, where strings and brackets hide what they hold.

use std::iter::Enumerate;
use std::str::Bytes;

/// How deep functions may nest, counting the custom properties that lead from one to the next.
pub const DEEPEST: u32 = 200;
/// What replacing its functions may add to a value. Properties that repeat each other would otherwise grow without end.
const MOST_ADDED_BYTES: usize = 64 << 10;

/// The bytes outside all strings and brackets, and the outermost brackets themselves, with their places.
struct Outermost<'a> {
    bytes: Enumerate<Bytes<'a>>,
    depth: usize,
}

impl<'a> Outermost<'a> {
    fn of(text: &'a str) -> Self {
        Self { bytes: text.bytes().enumerate(), depth: 0 }
    }

    fn place_of(&mut self, wanted: u8) -> Option<usize> {
        self.find(|&(_, byte)| byte == wanted).map(|(at, _)| at)
    }
}

impl Iterator for Outermost<'_> {
    type Item = (usize, u8);

    fn next(&mut self) -> Option<(usize, u8)> {
        loop {
            let (at, byte) = self.bytes.next()?;
            let depth_before = self.depth;
            match byte {
                b'\\' => {
                    self.bytes.next();
                }
                b'"' | b'\'' => skip_string(&mut self.bytes, byte),
                b'(' | b'[' | b'{' => self.depth += 1,
                b')' | b']' | b'}' => self.depth = self.depth.saturating_sub(1),
                _ => {}
            }
            if depth_before == 0 || self.depth == 0 {
                return Some((at, byte));
            }
        }
    }
}

/// A line's end closes a string that lacks its second quote.
fn skip_string(bytes: &mut Enumerate<Bytes<'_>>, quote: u8) {
    while let Some((_, byte)) = bytes.next() {
        if byte == quote || byte == b'\n' {
            return;
        }
        if byte == b'\\' {
            bytes.next();
        }
    }
}

pub fn without_comments(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    let mut rest = text;
    while let Some(at) = find_comment(rest) {
        kept.push_str(&rest[..at]);
        kept.push(' ');
        rest = rest[at + "/*".len()..].split_once("*/").map_or("", |(_, after)| after);
    }
    kept + rest
}

fn find_comment(text: &str) -> Option<usize> {
    let mut bytes = text.bytes().enumerate();
    loop {
        match bytes.next()? {
            (_, quote @ (b'"' | b'\'')) => skip_string(&mut bytes, quote),
            (at, b'/') if text[at..].starts_with("/*") => return Some(at),
            _ => {}
        }
    }
}

/// The text before the first `separator`, and the text after it if there is one. Both are trimmed.
pub fn split_first(text: &str, separator: u8) -> (&str, Option<&str>) {
    match Outermost::of(text).place_of(separator) {
        Some(at) => (text[..at].trim(), Some(text[at + 1..].trim())),
        None => (text.trim(), None),
    }
}

/// The trimmed pieces between the separators.
pub fn split(text: &str, separator: u8) -> Vec<&str> {
    let mut pieces = Vec::new();
    let mut rest = Some(text);
    while let Some(remaining) = rest {
        let (piece, after) = split_first(remaining, separator);
        pieces.push(piece);
        rest = after;
    }
    pieces
}

/// A pair of brackets, and the text between it and the pair before.
pub struct Block<'a> {
    pub before: &'a str,
    pub inside: &'a str,
    /// The place after the closing bracket.
    end: usize,
}

/// The end of the text closes a bracket that is still open.
pub fn blocks(text: &str, opening: u8, closing: u8) -> Vec<Block<'_>> {
    let mut found = Vec::new();
    let mut outermost = Outermost::of(text);
    let mut start = 0;
    while let Some(opened) = outermost.place_of(opening) {
        let closed = outermost.place_of(closing).unwrap_or(text.len());
        let end = text.len().min(closed + 1);
        found.push(Block { before: &text[start..opened], inside: &text[opened + 1..closed], end });
        start = end;
    }
    found
}

/// A function in a value, such as `var(--ink, red)`.
pub struct Call<'a> {
    /// In lower case.
    pub name: String,
    pub arguments: &'a str,
    /// All of it, as it is written.
    pub text: &'a str,
    start: usize,
}

impl Call<'_> {
    /// The same function with other arguments.
    pub fn with_arguments(&self, arguments: &str) -> String {
        let name_as_written = &self.text[..self.name.len()];
        format!("{name_as_written}({arguments})")
    }
}

/// The outermost functions, but for `url()`, whose argument is not CSS.
pub fn calls(value: &str) -> Vec<Call<'_>> {
    let mut found = Vec::new();
    let mut block_start = 0;
    for Block { before, inside, end } in blocks(value, b'(', b')') {
        let name_at = before.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '-').len();
        let name = before[name_at..].to_ascii_lowercase();
        let start = block_start + name_at;
        if name != "url" {
            found.push(Call { name, arguments: inside, text: &value[start..end], start });
        }
        block_start = end;
    }
    found
}

/// `None` if a function has no replacement, or the value grows too long.
pub fn replace_calls(value: &str, mut replace: impl FnMut(&Call<'_>) -> Option<String>) -> Option<String> {
    let mut replaced = String::new();
    let mut copied = 0;
    for call in calls(value) {
        replaced.push_str(&value[copied..call.start]);
        replaced.push_str(&replace(&call)?);
        if replaced.len() > value.len() + MOST_ADDED_BYTES {
            return None;
        }
        copied = call.start + call.text.len();
    }
    Some(replaced + &value[copied..])
}

/// Whether `is_wanted` holds for a function at any depth of the value.
pub fn has_call(value: &str, is_wanted: fn(&Call<'_>) -> bool) -> bool {
    has_call_within(value, is_wanted, DEEPEST)
}

fn has_call_within(value: &str, is_wanted: fn(&Call<'_>) -> bool, levels: u32) -> bool {
    if levels == 0 || !value.contains('(') {
        return false;
    }
    calls(value).iter().any(|call| is_wanted(call) || has_call_within(call.arguments, is_wanted, levels - 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_and_brackets_hide_separators() {
        assert_eq!(split(r#"a: f(b; c) ; d: "e;\";" ;é"#, b';'), ["a: f(b; c)", r#"d: "e;\";""#, "é"]);
    }

    #[test]
    fn a_comment_in_a_string_stays() {
        assert_eq!(without_comments("a/* it's */'/* b */'/* open"), "a '/* b */' ");
    }

    #[test]
    fn only_outermost_functions_are_replaced() {
        let bracketed = |call: &Call<'_>| Some(call.with_arguments(&format!("[{}]", call.arguments)));
        let replaced = replace_calls("url(#a) skewX(f(1)) 'g(2)' é h(3", bracketed);
        assert_eq!(replaced.as_deref(), Some("url(#a) skewX([f(1)]) 'g(2)' é h([3])"));
    }
}
