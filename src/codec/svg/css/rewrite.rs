//! Writes a document anew, without style sheets and with each element's computed style.

use std::collections::HashMap;

use resvg::usvg::roxmltree::{Attribute, Document, NS_XML_URI, Node};

use super::cascade::{self, Cascade};
use super::colors;
use super::compute::{self, Style};
use super::sheet::{self, Declaration, Rule};
use super::syntax::{self, Call};
use super::variables::{self, COLOR, Scope, Scopes};

const SVG_NAMESPACE: &str = "http://www.w3.org/2000/svg";
const XLINK_NAMESPACE: &str = "http://www.w3.org/1999/xlink";
const NOT_CSS_VALUES: [&str; 4] = ["id", "class", "style", "href"];
const INSTANCE_ID_PREFIX: &str = "pantograph-instance-";

/// `None` for a document that usvg reads rightly as it is. Its nesting must have been held to a limit.
pub fn rewrite<'a>(document: &'a Document<'a>) -> Option<String> {
    let mut rules = sheet::rules(document);
    if !rules.iter().any(is_new_rule) && !document.descendants().any(has_new_style) {
        return None;
    }
    cascade::respell_root(&mut rules);
    let mut writer = Writer::new(document, Cascade::new(&rules));
    writer.write_element(document.root_element(), Scope::default(), None);
    Some(writer.out)
}

fn is_new_rule(rule: &Rule) -> bool {
    rule.selectors.iter().any(|selector| selector.contains(cascade::ROOT))
        || rule.declarations.iter().any(is_new_declaration)
}

fn has_new_style(node: Node<'_, '_>) -> bool {
    node.attributes().filter(is_css_value).any(|attribute| syntax::has_call(attribute.value(), is_new_call))
        || sheet::own_declarations(node).iter().any(is_new_declaration)
}

fn is_new_declaration(declaration: &Declaration) -> bool {
    declaration.is_custom() || syntax::has_call(&declaration.value, is_new_call)
}

fn is_new_call(call: &Call<'_>) -> bool {
    variables::is_variable(call) || colors::is_new_color(call)
}

fn is_css_value(attribute: &Attribute<'_, '_>) -> bool {
    attribute.namespace().is_none() && !NOT_CSS_VALUES.contains(&attribute.name())
}

/// usvg passes over other elements, with all that they hold.
fn is_drawn(node: Node<'_, '_>) -> bool {
    let tag = node.tag_name();
    node.is_element() && tag.namespace().is_none_or(|namespace| namespace == SVG_NAMESPACE) && tag.name() != "style"
}

/// The plain `href` overrides XLink's.
fn href<'a>(element: Node<'a, 'a>) -> Option<&'a str> {
    let plain = element.attributes().find(|attribute| attribute.name() == "href" && attribute.namespace().is_none());
    plain.map(|attribute| attribute.value()).or_else(|| element.attribute((XLINK_NAMESPACE, "href")))
}

/// What a `use` shows inherits from the `use`. So an element is written again for each scope in which one shows it.
#[derive(Clone, Copy)]
struct Instance<'a> {
    element: Node<'a, 'a>,
    inherited: Scope,
    /// The number of the instance in which the `use` stands, if it stands in one.
    within: Option<usize>,
}

struct Writer<'a, 'rules> {
    cascade: Cascade<'rules>,
    elements_by_id: HashMap<&'a str, Node<'a, 'a>>,
    scopes: Scopes,
    /// By the element and what it inherits.
    own_scopes: HashMap<(Node<'a, 'a>, Scope), Scope>,
    instances: Vec<Instance<'a>>,
    /// By the element and what it inherits.
    instance_numbers: HashMap<(Node<'a, 'a>, Scope), usize>,
    out: String,
}

impl<'a, 'rules> Writer<'a, 'rules> {
    fn new(document: &'a Document<'a>, cascade: Cascade<'rules>) -> Self {
        let mut elements_by_id = HashMap::new();
        for element in document.descendants() {
            if let Some(id) = element.attribute("id") {
                elements_by_id.entry(id).or_insert(element);
            }
        }
        Self {
            cascade,
            elements_by_id,
            scopes: Scopes::default(),
            own_scopes: HashMap::new(),
            instances: Vec::new(),
            instance_numbers: HashMap::new(),
            out: String::new(),
        }
    }

    /// `within` is the number of the instance that is being written, if one is.
    fn write_element(&mut self, element: Node<'a, 'a>, inherited: Scope, within: Option<usize>) {
        let name = element.tag_name().name();
        let is_root = element.parent_element().is_none();
        let declarations = self.cascade.declarations(element);
        let scope = self.enter(element, inherited, &declarations);

        self.out.extend(["<", name]);
        if is_root {
            self.write_attribute("xmlns", SVG_NAMESPACE);
        }
        self.write_id(element, within);
        self.write_href(element, scope, within);
        self.write_properties(element, &declarations, scope);
        self.out.push('>');
        for child in element.children() {
            if child.is_text() {
                self.write_escaped(child.text().unwrap_or_default());
            } else if is_drawn(child) {
                self.write_element(child, scope, within);
            }
        }
        if is_root {
            self.write_instances();
        }
        self.out.extend(["</", name, ">"]);
    }

    fn write_instances(&mut self) {
        self.out.push_str("<defs>");
        // Writing one may add others.
        let mut number = 0;
        while let Some(&Instance { element, inherited, .. }) = self.instances.get(number) {
            self.write_element(element, inherited, Some(number));
            number += 1;
        }
        self.out.push_str("</defs>");
    }

    /// Other references go on leading to the original, so an instance repeats none of its ids.
    fn write_id(&mut self, element: Node<'a, 'a>, within: Option<usize>) {
        if let Some(number) = within {
            if self.instances[number].element == element {
                self.write_attribute("id", &format!("{INSTANCE_ID_PREFIX}{number}"));
            }
        } else if let Some(id) = element.attribute("id") {
            self.write_attribute("id", id);
        }
    }

    fn write_href(&mut self, element: Node<'a, 'a>, scope: Scope, within: Option<usize>) {
        let Some(href) = href(element) else { return };
        if !element.has_tag_name("use") {
            self.write_attribute("href", href);
            return;
        }
        let Some(target) = self.shown_by(element, href, within) else { return };
        if self.inherited_in_place(target) == scope {
            self.write_attribute("href", href);
        } else {
            let number = self.number_of(Instance { element: target, inherited: scope, within });
            self.write_attribute("href", &format!("#{INSTANCE_ID_PREFIX}{number}"));
        }
    }

    fn write_properties(&mut self, element: Node<'a, 'a>, declarations: &[Declaration], scope: Scope) {
        let style = Style::compute(declarations, &self.scopes, scope);
        for attribute in element.attributes().filter(is_css_value) {
            let name = attribute.name();
            let value = compute::plain_value(name, attribute.value(), &self.scopes, scope);
            if let Some(value) = value
                && !style.unsets(name)
            {
                self.write_attribute(name, &value);
            }
        }
        if let Some(space) = element.attribute((NS_XML_URI, "space")) {
            self.write_attribute("xml:space", space);
        }
        self.write_attribute("style", &style.text());
    }

    fn write_attribute(&mut self, name: &str, value: &str) {
        self.out.extend([" ", name, "=\""]);
        self.write_escaped(value);
        self.out.push('"');
    }

    fn write_escaped(&mut self, text: &str) {
        for letter in text.chars() {
            match letter {
                '&' => self.out.push_str("&amp;"),
                '<' => self.out.push_str("&lt;"),
                '>' => self.out.push_str("&gt;"),
                '"' => self.out.push_str("&quot;"),
                other => self.out.push(other),
            }
        }
    }

    /// The element's own scope. It is remembered, so that equal scopes can be told by their handles.
    fn enter(&mut self, element: Node<'a, 'a>, inherited: Scope, declarations: &[Declaration]) -> Scope {
        if let Some(&known) = self.own_scopes.get(&(element, inherited)) {
            return known;
        }
        let scope = self.scopes.enter(inherited, element.attribute(COLOR), declarations);
        self.own_scopes.insert((element, inherited), scope);
        scope
    }

    /// What the element inherits where it stands in the document.
    fn inherited_in_place(&mut self, element: Node<'a, 'a>) -> Scope {
        let Some(parent) = element.parent_element() else { return Scope::default() };
        let inherited = self.inherited_in_place(parent);
        if let Some(&known) = self.own_scopes.get(&(parent, inherited)) {
            return known;
        }
        let declarations = self.cascade.declarations(parent);
        self.enter(parent, inherited, &declarations)
    }

    /// `None` also for an element that would hold itself.
    fn shown_by(&self, user: Node<'a, 'a>, href: &str, within: Option<usize>) -> Option<Node<'a, 'a>> {
        let target = *self.elements_by_id.get(href.trim().strip_prefix('#')?)?;
        let mut instances_around = std::iter::successors(within, |&number| self.instances[number].within);
        let is_circular = user.ancestors().any(|ancestor| ancestor == target)
            || instances_around.any(|number| self.instances[number].element == target);
        (is_drawn(target) && !is_circular).then_some(target)
    }

    fn number_of(&mut self, instance: Instance<'a>) -> usize {
        let next = self.instances.len();
        let number = *self.instance_numbers.entry((instance.element, instance.inherited)).or_insert(next);
        if number == next {
            self.instances.push(instance);
        }
        number
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_rewritten(content: &str) -> bool {
        let text = format!("<svg>{content}</svg>");
        let document = Document::parse(&text).unwrap();
        rewrite(&document).is_some()
    }

    #[test]
    fn what_usvg_reads_rightly_is_left_alone() {
        for content in [
            r#"<rect fill="rgb(1, 2, 3)" stroke="hsl(120 50% 50% / 0.5)" transform="rotate(3)"/>"#,
            r#"<rect fill="hsl(120, 0.5, 0.5)" stroke="oklab(nonsense)" mask="url(#var(a))"/>"#,
            r#"<style>/* :root { --a: red } */ text { font-family: "var(--a)" }</style><text>var(--a)</text>"#,
        ] {
            assert!(!is_rewritten(content), "{content}");
        }
    }

    #[test]
    fn anything_new_has_the_document_rewritten() {
        for content in [
            r#"<rect style="--unused: 1; fill: red"/>"#,
            r#"<rect fill="hsl(120 50 50)"/>"#,
            r#"<rect filter="drop-shadow(1px 1px lab(50 0 0))"/>"#,
            "<style>:root { fill: red }</style>",
        ] {
            assert!(is_rewritten(content), "{content}");
        }
    }
}
