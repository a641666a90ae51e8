//! Turns an element's attributes and declarations into values that usvg reads.

use simplecss::DeclarationTokenizer;

use super::colors::{self, INITIAL_COLOR};
use super::sheet::Declaration;
use super::syntax;
use super::variables::{self, COLOR, Scope, Scopes};

/// An element's properties, in the order in which usvg must read them.
pub struct Style<'a>(Vec<Property<'a>>);

struct Property<'a> {
    name: &'a str,
    /// `None` if a `var()` left it invalid. Then it is as if nothing had set the property.
    value: Option<String>,
}

impl<'a> Style<'a> {
    pub fn compute(declarations: &'a [Declaration], scopes: &Scopes, scope: Scope) -> Self {
        let mut properties: Vec<Property<'a>> = Vec::new();
        for declaration in declarations.iter().filter(|declaration| !declaration.is_custom()) {
            let name = declaration.name.as_str();
            let value = plain_value(name, &declaration.value, scopes, scope).filter(|value| is_readable(name, value));
            // Any other invalid declaration leaves the one before it in force.
            if value.is_some() || syntax::has_call(&declaration.value, variables::is_variable) {
                properties.retain(|property| property.name != name);
                properties.push(Property { name, value });
            }
        }
        Self(properties)
    }

    /// Whether the attribute of this name must be left out.
    pub fn unsets(&self, name: &str) -> bool {
        self.0.iter().any(|property| property.name == name && property.value.is_none())
    }

    /// As the value of a `style` attribute.
    pub fn text(&self) -> String {
        let mut text = String::new();
        for Property { name, value } in &self.0 {
            if let Some(value) = value {
                text.extend([*name, ":", value.as_str(), ";"]);
            }
        }
        text
    }
}

/// The value without variables and colour functions. `None` if it is invalid.
pub fn plain_value(name: &str, value: &str, scopes: &Scopes, scope: Scope) -> Option<String> {
    if !value.contains('(') {
        return Some(value.to_owned());
    }
    let substituted = scopes.substitute(scope, value)?;
    let current_color = scopes.get(scope, COLOR).unwrap_or(INITIAL_COLOR);
    let translated = colors::translate(&substituted, current_color)?;
    let plain = translated.trim();
    // usvg would paint black, where browsers inherit.
    if matches!(name, "fill" | "stroke") && svgtypes::Paint::from_str(plain).is_err() {
        return None;
    }
    Some(plain.to_owned())
}

/// usvg drops all that follows a declaration which it cannot read to the end.
fn is_readable(name: &str, value: &str) -> bool {
    let text = format!("{name}:{value}");
    let first = DeclarationTokenizer::from(text.as_str()).next();
    first.is_some_and(|read| read.name == name && read.value == value)
}
