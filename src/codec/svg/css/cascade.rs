//! Finds the declarations that apply to an element, and ranks them.

use resvg::usvg::roxmltree::Node;
use simplecss::{AttributeOperator, PseudoClass, Selector};

use super::sheet::{self, Declaration, Rule};

pub const ROOT: &str = ":root";
/// simplecss does not know `:root`. An attribute selector is as specific, and we answer for this made-up attribute.
const ROOT_SELECTOR: &str = "[pantograph-root]";
const ROOT_ATTRIBUTE: &str = "pantograph-root";

/// Puts the rules' selectors in the form that [`Cascade::new`] reads.
pub fn respell_root(rules: &mut [Rule]) {
    for selector in rules.iter_mut().flat_map(|rule| &mut rule.selectors) {
        *selector = selector.replace(ROOT, ROOT_SELECTOR);
    }
}

pub struct Cascade<'a> {
    /// The least specific first.
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    selector: Selector<'a>,
    declarations: &'a [Declaration],
}

impl<'a> Cascade<'a> {
    pub fn new(rules: &'a [Rule]) -> Self {
        let mut entries = Vec::new();
        for rule in rules {
            for selector in rule.selectors.iter().filter_map(|text| Selector::parse(text)) {
                entries.push(Entry { selector, declarations: &rule.declarations });
            }
        }
        entries.sort_by_cached_key(|entry| entry.selector.specificity());
        Self { entries }
    }

    /// A later one overrides an earlier one.
    pub fn declarations(&self, element: Node<'_, '_>) -> Vec<Declaration> {
        let mut found = Vec::new();
        for entry in &self.entries {
            if entry.selector.matches(&Element(element)) {
                found.extend_from_slice(entry.declarations);
            }
        }
        found.extend(sheet::own_declarations(element));
        found.sort_by_key(|declaration| declaration.is_important);
        found
    }
}

struct Element<'a, 'input>(Node<'a, 'input>);

impl simplecss::Element for Element<'_, '_> {
    fn parent_element(&self) -> Option<Self> {
        self.0.parent_element().map(Self)
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        self.0.prev_sibling_element().map(Self)
    }

    fn has_local_name(&self, name: &str) -> bool {
        name == self.0.tag_name().name()
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator<'_>) -> bool {
        if name == ROOT_ATTRIBUTE {
            return self.0.parent_element().is_none();
        }
        self.0.attribute(name).is_some_and(|value| operator.matches(value))
    }

    fn pseudo_class_matches(&self, class: PseudoClass<'_>) -> bool {
        class == PseudoClass::FirstChild && self.0.prev_sibling_element().is_none()
    }
}
