//! Goes through the table of variables, and makes settings and warnings of those that are set.

use serde_json::{Value, json};

use super::environment::{Environment, mistake};
use super::table::{Form, Treatment, VARIABLES};
use super::{formats, pictures, server, sources, urls};
use crate::config::StartError;

pub struct Setting {
    /// How errors refer to what it was made of.
    pub source: String,
    pub key: String,
    pub value: Value,
}

#[derive(Default)]
pub struct Translation {
    /// A later one overrides an earlier one.
    pub settings: Vec<Setting>,
    pub warnings: Vec<String>,
}

impl Translation {
    /// Only a command that `serves` downloads the pictures that variables name.
    pub fn of(environment: &Environment, serves: bool) -> Result<Self, StartError> {
        let mut translation = Self::default();
        for &(name, treatment) in VARIABLES {
            if environment.has(name) {
                translation.treat(environment, name, treatment)?;
            }
        }
        for name in environment.names() {
            if !VARIABLES.iter().any(|&(known, _)| known == name) {
                translation.warn(name, "it is not a variable of imgproxy's free edition");
            }
        }
        server::translate(environment, &mut translation)?;
        urls::translate(environment, &mut translation)?;
        formats::translate(environment, &mut translation)?;
        let mut fallback = None;
        if serves {
            pictures::translate_watermark(environment, &mut translation)?;
            fallback = pictures::read(environment, "FALLBACK_IMAGE", &mut translation)?;
        }
        sources::translate(environment, fallback.as_ref(), &mut translation)?;
        Ok(translation)
    }

    /// `name` is that of the variable that the value was made of.
    pub(super) fn set(&mut self, name: &str, key: &str, value: Value) {
        let source = format!("the variable IMGPROXY_{name}");
        self.settings.push(Setting { source, key: key.to_owned(), value });
    }

    pub(super) fn warn(&mut self, name: &str, reason: &str) {
        self.warnings.push(format!("IMGPROXY_{name} is not honoured: {reason}"));
    }

    fn treat(&mut self, environment: &Environment, name: &str, treatment: Treatment) -> Result<(), StartError> {
        match treatment {
            Treatment::Sets(key, form) => {
                if let Some(value) = read(environment, name, form)? {
                    self.set(name, key, value);
                }
            }
            Treatment::Combined | Treatment::Needless => {}
            Treatment::Warns(reason) => {
                if !has_value(environment, name, "false") {
                    self.warn(name, reason);
                }
            }
            Treatment::WarnsUnless(usual, reason) => {
                if !has_value(environment, name, usual) {
                    self.warn(name, reason);
                }
            }
            Treatment::Refuses(reason) => return Err(refusal(name, reason)),
        }
        Ok(())
    }
}

pub fn refusal(name: &str, reason: &str) -> StartError {
    mistake(name, &format!("may restrict access, and cannot be honoured: {reason}"))
}

/// A flag may be spelt in any way.
fn has_value(environment: &Environment, name: &str, value: &str) -> bool {
    match environment.flag(name) {
        Ok(Some(flag)) => flag.to_string() == value,
        _ => environment.text(name) == Some(value),
    }
}

fn read(environment: &Environment, name: &str, form: Form) -> Result<Option<Value>, StartError> {
    Ok(match form {
        Form::Flag => environment.flag(name)?.map(Value::from),
        Form::Opposite => environment.flag(name)?.map(|is_on| Value::from(!is_on)),
        Form::Count => environment.count(name)?.map(Value::from),
        Form::Limit => environment.limit(name)?.map(Value::from),
        Form::Number => environment.number(name)?.map(Value::from),
        Form::Seconds => environment.count(name)?.map(seconds),
        Form::Text => environment.text(name).map(Value::from),
        Form::List => Some(json!(environment.list(name))),
        Form::Hex => {
            if environment.list(name).iter().any(|key| hex::decode(key).is_err()) {
                return Err(mistake(name, "must be written in hex"));
            }
            environment.text(name).map(Value::from)
        }
    })
}

/// As a duration is written in our settings.
pub fn seconds(count: u64) -> Value {
    Value::from(format!("{count}s"))
}
