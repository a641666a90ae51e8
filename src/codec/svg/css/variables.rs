//! Custom properties and `var()`, by CSS Custom Properties for Cascading Variables, level 1.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::sheet::Declaration;
use super::syntax::{self, Call, DEEPEST};

/// It is inherited along with the custom properties, since `currentColor` in a function needs its value.
pub const COLOR: &str = "color";

/// The custom properties that an element has. The default has none.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Scope(Option<usize>);

/// What one element changes.
struct Layer {
    outer: Scope,
    /// `None` for an invalid value, which hides the outer one.
    values: HashMap<String, Option<String>>,
}

#[derive(Default)]
pub struct Scopes {
    layers: Vec<Layer>,
}

impl Scopes {
    pub fn get(&self, mut scope: Scope, name: &str) -> Option<&str> {
        loop {
            let layer = &self.layers[scope.0?];
            if let Some(value) = layer.values.get(name) {
                return value.as_deref();
            }
            scope = layer.outer;
        }
    }

    /// The scope of an element with this `color` attribute and these declarations. It is `outer` if they change nothing.
    pub fn enter(&mut self, outer: Scope, color: Option<&str>, declarations: &[Declaration]) -> Scope {
        let declared = declared_values(color, declarations);
        let mut resolver = Resolver::new(self, outer, &declared);
        let mut values = HashMap::new();
        for &name in declared.keys() {
            let value = resolver.value_of(name, 0);
            if value.as_deref() != self.get(outer, name) {
                values.insert(name.to_owned(), value);
            }
        }
        if values.is_empty() {
            return outer;
        }
        self.layers.push(Layer { outer, values });
        Scope(Some(self.layers.len() - 1))
    }

    /// The value with each `var()` filled in. `None` if one has neither a value nor a fallback.
    pub fn substitute(&self, scope: Scope, value: &str) -> Option<String> {
        let nothing = BTreeMap::new();
        Resolver::new(self, scope, &nothing).substitute(value, 0)
    }
}

pub fn is_variable(call: &Call<'_>) -> bool {
    call.name == "var"
}

/// Each property's last value, unless that asks for the inherited one.
fn declared_values<'a>(color: Option<&'a str>, declarations: &'a [Declaration]) -> BTreeMap<&'a str, &'a str> {
    let mut declared = BTreeMap::new();
    if let Some(color) = color {
        declared.insert(COLOR, color);
    }
    for declaration in declarations {
        if declaration.is_custom() || declaration.name == COLOR {
            declared.insert(declaration.name.as_str(), declaration.value.as_str());
        }
    }
    declared.retain(|_, value| !value.eq_ignore_ascii_case("inherit") && !value.eq_ignore_ascii_case("unset"));
    declared
}

/// Works out the properties that one element declares, which may refer to each other.
struct Resolver<'a> {
    scopes: &'a Scopes,
    outer: Scope,
    declared: &'a BTreeMap<&'a str, &'a str>,
    resolved: HashMap<&'a str, Option<String>>,
    /// Those being worked out, each waiting for the next.
    waiting: Vec<&'a str>,
    circular: HashSet<&'a str>,
}

impl<'a> Resolver<'a> {
    fn new(scopes: &'a Scopes, outer: Scope, declared: &'a BTreeMap<&'a str, &'a str>) -> Self {
        Self { scopes, outer, declared, resolved: HashMap::new(), waiting: Vec::new(), circular: HashSet::new() }
    }

    fn value_of(&mut self, name: &str, depth: u32) -> Option<String> {
        let Some((&name, &text)) = self.declared.get_key_value(name) else {
            return self.scopes.get(self.outer, name).map(String::from);
        };
        if let Some(value) = self.resolved.get(name) {
            return value.clone();
        }
        if let Some(at) = self.waiting.iter().position(|&waiting| waiting == name) {
            self.circular.extend(self.waiting[at..].iter().copied());
            return None;
        }
        self.waiting.push(name);
        let substituted = self.substitute(text, depth);
        self.waiting.pop();
        // Each property of a cycle is invalid, whatever its fallbacks.
        let is_valid = !self.circular.contains(name) && !text.eq_ignore_ascii_case("initial");
        let value = if is_valid { substituted } else { None };
        self.resolved.insert(name, value.clone());
        value
    }

    fn substitute(&mut self, text: &str, depth: u32) -> Option<String> {
        if depth > DEEPEST {
            return None;
        }
        let substituted = syntax::replace_calls(text, |call| self.substitute_call(call, depth + 1))?;
        Some(substituted.trim().to_owned())
    }

    fn substitute_call(&mut self, call: &Call<'_>, depth: u32) -> Option<String> {
        if !is_variable(call) {
            return Some(call.with_arguments(&self.substitute(call.arguments, depth)?));
        }
        let (name, fallback) = syntax::split_first(call.arguments, b',');
        let value = match self.value_of(name, depth) {
            Some(value) => value,
            None => self.substitute(fallback?, depth)?,
        };
        // The spaces keep it from running into its neighbours.
        Some(format!(" {value} "))
    }
}
