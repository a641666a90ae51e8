//! Reads style sheets and `style` attributes. usvg's reader gives up at a custom property or a function in a function.

use resvg::usvg::roxmltree::{Document, Node};

use super::syntax::{self, Block};

/// The conditions that hold for a picture in a browser with the usual settings, written without spaces.
const TRUE_CONDITIONS: [&str; 3] = ["@mediaall", "@mediascreen", "@media(prefers-color-scheme:light)"];

#[derive(Clone)]
pub struct Declaration {
    /// In lower case, unless it is a custom property.
    pub name: String,
    pub value: String,
    pub is_important: bool,
}

impl Declaration {
    pub fn is_custom(&self) -> bool {
        self.name.starts_with("--")
    }
}

pub struct Rule {
    pub selectors: Vec<String>,
    pub declarations: Vec<Declaration>,
}

/// The rules of all the document's style sheets, in their order.
pub fn rules(document: &Document<'_>) -> Vec<Rule> {
    let mut rules = Vec::new();
    for element in document.descendants().filter(is_style_sheet) {
        let text: String = element.children().filter(Node::is_text).filter_map(|child| child.text()).collect();
        read_rules(&syntax::without_comments(&text), syntax::DEEPEST, &mut rules);
    }
    rules
}

fn is_style_sheet(node: &Node<'_, '_>) -> bool {
    let is_css = |kind: &str| kind.is_empty() || kind.eq_ignore_ascii_case("text/css");
    node.has_tag_name("style") && node.attribute("type").is_none_or(is_css)
}

fn read_rules(text: &str, levels: u32, rules: &mut Vec<Rule>) {
    for Block { before, inside, .. } in syntax::blocks(text, b'{', b'}') {
        // Statements such as `@import` end with a semicolon.
        let prelude = syntax::split(before, b';').pop().unwrap_or_default();
        if !prelude.starts_with('@') {
            let selectors = syntax::split(prelude, b',').into_iter().map(String::from).collect();
            rules.push(Rule { selectors, declarations: declarations(inside) });
        } else if levels > 0 && is_true_condition(prelude) {
            read_rules(inside, levels - 1, rules);
        }
    }
}

fn is_true_condition(prelude: &str) -> bool {
    let condition: String = prelude.split_whitespace().collect();
    TRUE_CONDITIONS.iter().any(|known| known.eq_ignore_ascii_case(&condition))
}

/// Those of the element's `style` attribute.
pub fn own_declarations(element: Node<'_, '_>) -> Vec<Declaration> {
    match element.attribute("style") {
        Some(style) => declarations(&syntax::without_comments(style)),
        None => Vec::new(),
    }
}

fn declarations(text: &str) -> Vec<Declaration> {
    syntax::split(text, b';').into_iter().filter_map(declaration).collect()
}

fn declaration(text: &str) -> Option<Declaration> {
    let (name, rest) = syntax::split_first(text, b':');
    let (value, priority) = syntax::split_first(rest?, b'!');
    if priority.is_some_and(|word| !word.eq_ignore_ascii_case("important")) {
        return None;
    }
    let name = if name.starts_with("--") { name.to_owned() } else { name.to_ascii_lowercase() };
    Some(Declaration { name, value: value.to_owned(), is_important: priority.is_some() })
}
