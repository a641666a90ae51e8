//! The JSON of a pipeline, read as Go's decoder reads it into imaginary's structs.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value};

const KEYS: &[&str] = &["operation", "params", "ignore_failure"];

#[derive(Default)]
pub struct Step {
    pub operation: String,
    /// These names, unlike the step's own, count only in lower case.
    pub params: Map<String, Value>,
    pub ignore_failure: bool,
}

/// Whatever follows the list is ignored.
pub fn read(json: &str) -> serde_json::Result<Vec<Step>> {
    let mut deserializer = serde_json::Deserializer::from_str(json);
    let steps: Option<Vec<Step>> = Deserialize::deserialize(&mut deserializer)?;
    Ok(steps.unwrap_or_default())
}

impl<'de> Deserialize<'de> for Step {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(StepVisitor)
    }
}

struct StepVisitor;

impl<'de> Visitor<'de> for StepVisitor {
    type Value = Step;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object with an operation")
    }

    /// A key may be in any case, and may come again. A null empties `params`, and leaves the others as they were.
    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Step, A::Error> {
        let mut step = Step::default();
        while let Some(key) = entries.next_key::<String>()? {
            match key.to_ascii_lowercase().as_str() {
                "operation" => {
                    if let Some(operation) = entries.next_value::<Option<String>>()? {
                        step.operation = operation;
                    }
                }
                "params" => match entries.next_value::<Option<Map<String, Value>>>()? {
                    Some(params) => step.params.extend(params),
                    None => step.params.clear(),
                },
                "ignore_failure" => {
                    let given = entries.next_value::<Option<bool>>()?;
                    step.ignore_failure = given.unwrap_or(step.ignore_failure);
                }
                _ => return Err(de::Error::unknown_field(&key, KEYS)),
            }
        }
        Ok(step)
    }
}
