//! What is to be made of each picture, and what the results are called.

use std::ffi::OsString;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use super::arguments::Arguments;
use super::identity::Stamp;
use super::names;
use super::record::Key;
use super::walk::Input;
use crate::cache::Recipe;
use crate::dialect::native::{Given, RESIZE, VARIANTS, Variants};
use crate::dialect::{Catalog, first};
use crate::engine::{Order, Outline, Stay};
use crate::model::{FormatChoice, KeyWriter, Options, OutputFormat, Result};

pub struct Request {
    pub inputs: Vec<PathBuf>,
    pub out: PathBuf,
    pub force: bool,
    /// Whether names tell the width, and a manifest is written.
    pub has_widths: bool,
    pub url_prefix: String,
    results: Vec<Options>,
    /// Stands for all the options.
    recipes: Key,
}

impl Request {
    /// `format=auto` chooses as for a client that sends no Accept header.
    pub fn new(arguments: &Arguments, catalog: &Catalog) -> Result<Self> {
        let fields = &arguments.flags.0;
        let given = Given::read(fields, &[RESIZE, VARIANTS])?.with_preset(catalog)?;
        let is_flag = |name: &str| first(fields, name).is_some();
        // A width on the command line wins over a preset's widths.
        let has_widths = VARIANTS.iter().any(|spec| is_flag(spec.name)) || (given.has("widths") && !is_flag("width"));
        let Variants { results, url_prefix } = if has_widths {
            Variants::new(&given, catalog, "")?
        } else {
            Variants { results: vec![given.options(catalog, "")?], url_prefix: String::new() }
        };
        Ok(Self {
            inputs: arguments.inputs.clone(),
            out: arguments.out.clone(),
            force: arguments.force,
            has_widths,
            url_prefix,
            recipes: recipes(&results, has_widths),
            results,
        })
    }

    pub fn order(&self) -> Order {
        Order {
            results: self.results.clone(),
            placeholder: self.has_widths,
            is_repeat: Some(has_same_name),
            ..Order::default()
        }
    }

    pub fn stay(&self) -> Stay {
        self.results.first().map(Stay::for_result).unwrap_or_default()
    }

    /// Changes with the options, and with the source's place, size or time.
    pub fn key(&self, input: &Input, metadata: &Metadata) -> Key {
        let Stamp { bytes, modified } = Stamp::of(metadata);
        let mut key = KeyWriter::default();
        key.write_bytes(&self.recipes.0);
        key.write_bytes(input.folder.real.as_os_str().as_bytes());
        key.write_bytes(input.name.as_bytes());
        key.write(&bytes);
        for part in modified {
            key.write(&part.cast_unsigned());
        }
        Key::of(key.bytes())
    }

    pub fn result_name(&self, input: &Input, width: u32, format: OutputFormat) -> OsString {
        let mut name = input.stem().to_owned();
        if self.has_widths {
            name.push(format!("-{width}"));
        }
        name.push(".");
        match input.extension() {
            Some(own) if !self.names_a_format() && names::stands_for(own, format) => name.push(own),
            _ => name.push(format.to_string()),
        }
        name
    }

    fn names_a_format(&self) -> bool {
        self.results.iter().any(|options| matches!(options.format, FormatChoice::Exactly(_)))
    }
}

fn recipes(results: &[Options], has_widths: bool) -> Key {
    let mut key = KeyWriter::default();
    key.write(&has_widths);
    for options in results {
        key.write_bytes(Recipe::new(options).bytes());
    }
    Key::of(key.bytes())
}

/// Widths beyond the source's all give the same picture.
fn has_same_name(one: &Outline, other: &Outline) -> bool {
    one.size.width == other.size.width && one.encoding.format() == other.encoding.format()
}
