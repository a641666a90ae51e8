//! The kinds of value that options take, and how people write them.

use std::fmt::Display;
use std::str::FromStr;

use strum::VariantArray;

#[derive(Clone, Copy)]
pub enum Kind {
    Integer(i64, i64),
    Number(f64, f64),
    Boolean,
    Keyword(fn() -> Vec<String>),
    /// Text of the form described, which the option itself reads.
    Text(&'static str),
    /// Words of the form described, parted by commas or spaces. Repeating the option adds more.
    List(&'static str),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Number(f64),
    Text(String),
    Words(Vec<String>),
}

pub fn keywords<T: VariantArray + Display>() -> Vec<String> {
    T::VARIANTS.iter().map(T::to_string).collect()
}

impl Kind {
    pub(super) fn parse(self, text: &str) -> Option<Value> {
        Some(match self {
            Self::Integer(least, most) => Value::Number(whole_number_between(text, least, most)?),
            Self::Number(least, most) => Value::Number(number_between(text, least, most)?),
            Self::Boolean => match text.to_ascii_lowercase().as_str() {
                "true" | "1" | "yes" | "on" => Value::Number(1.0),
                "false" | "0" | "no" | "off" => Value::Number(0.0),
                _ => return None,
            },
            Self::Keyword(_) => Value::Text(text.to_ascii_lowercase().replace("jpg", "jpeg")),
            Self::Text(_) => Value::Text(text.into()),
            Self::List(_) => Value::Words(words(text).map(str::to_ascii_lowercase).collect()),
        })
    }

    /// What a value must be, in words.
    pub fn describe(self) -> String {
        match self {
            Self::Integer(least, most) => format!("a whole number from {least} to {most}"),
            Self::Number(least, most) => format!("a number from {least} to {most}"),
            Self::Boolean => "true or false (or 1/0, yes/no, on/off)".into(),
            Self::Keyword(keywords) => format!("one of {}", keywords().join(", ")),
            Self::Text(form) | Self::List(form) => form.into(),
        }
    }
}

impl Value {
    pub fn number(&self) -> f64 {
        if let Self::Number(number) = self { *number } else { 0.0 }
    }

    pub fn is_on(&self) -> bool {
        self.number() != 0.0
    }

    pub fn text(&self) -> &str {
        if let Self::Text(text) = self { text } else { "" }
    }

    pub fn words(&self) -> &[String] {
        if let Self::Words(words) = self { words } else { &[] }
    }
}

fn number_between(text: &str, least: f64, most: f64) -> Option<f64> {
    let number: f64 = text.parse().ok()?;
    (least..=most).contains(&number).then_some(number)
}

/// `300.0` is whole too.
fn whole_number_between(text: &str, least: i64, most: i64) -> Option<f64> {
    number_between(text, least as f64, most as f64).filter(|number| number.fract() == 0.0)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter == ',' || letter.is_whitespace()).filter(|word| !word.is_empty())
}

pub fn numbers<T: FromStr>(text: &str) -> Option<Vec<T>> {
    words(text).map(|word| word.parse().ok()).collect()
}
