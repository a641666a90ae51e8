//! Header values of the form `kind; name=value; name="value"` (RFC 2045, 5.1).

/// Any beyond these are ignored.
const MOST_PARAMETERS: usize = 100;

pub struct Parameters(Vec<Parameter>);

struct Parameter {
    /// In lower case.
    name: String,
    value: String,
}

impl Parameters {
    /// The kind is read as a first parameter that has no value.
    pub fn parse(text: &str) -> Self {
        let mut parameters = Vec::new();
        let mut rest = text;
        while !rest.is_empty() && parameters.len() < MOST_PARAMETERS {
            let (name, after_name) = rest.split_at(rest.find(['=', ';']).unwrap_or(rest.len()));
            let from_value = after_name.strip_prefix('=').unwrap_or(after_name);
            let (value, after_value) = read_value(from_value.trim_start());
            parameters.push(Parameter { name: name.trim().to_ascii_lowercase(), value });
            rest = after_value;
        }
        Self(parameters)
    }

    /// In lower case, such as `image/png`.
    pub fn kind(&self) -> &str {
        self.names().next().unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|parameter| parameter.name.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let found = self.0.iter().find(|parameter| parameter.name == name)?;
        Some(found.value.as_str())
    }
}

/// The value with which `text` begins, and what follows it.
fn read_value(text: &str) -> (String, &str) {
    let Some(in_quotes) = text.strip_prefix('"') else {
        let (value, rest) = text.split_once(';').unwrap_or((text, ""));
        return (value.trim_end().to_owned(), rest);
    };
    let mut value = String::new();
    let mut letters = in_quotes.chars();
    while let Some(letter) = letters.next() {
        match letter {
            '"' => break,
            '\\' => value.extend(letters.next()),
            _ => value.push(letter),
        }
    }
    (value, letters.as_str())
}
