//! A flag for each row of the tables of options.

use clap::{Arg, ArgAction, ArgMatches, Args, Command, FromArgMatches};

use crate::dialect::Fields;
use crate::dialect::native::{Kind, RESIZE, Spec, VARIANTS};

/// The options that were given, as a query's fields. The tables check their values later.
pub struct Flags(pub Fields);

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let for_one = RESIZE.iter().map(|spec| flag(spec).help_heading("The result"));
        let for_several = VARIANTS.iter().map(|spec| flag(spec).help_heading("Several results, and manifest.json"));
        command.args(for_one).args(for_several)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let mut fields = Fields::new();
        for spec in RESIZE.iter().chain(VARIANTS) {
            for value in matches.get_many::<String>(spec.name).into_iter().flatten() {
                fields.push((spec.name.to_owned(), value.clone()));
            }
        }
        Ok(Self(fields))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        *self = Self::from_arg_matches(matches)?;
        Ok(())
    }
}

fn flag(spec: &'static Spec) -> Arg {
    // clap keeps only names that live as long as the program.
    let long: &'static str = spec.name.replace('_', "-").leak();
    let flag = Arg::new(spec.name).long(long).action(ArgAction::Append);
    if matches!(spec.kind, Kind::Boolean) {
        // Only a value after = is the flag's own, so that a path may follow it.
        let flag = flag.num_args(0..=1).require_equals(true).default_missing_value("true");
        return flag.value_name("BOOL").help(spec.about);
    }
    let help = format!("{} [{}]", spec.about, spec.kind.describe());
    flag.value_name("VALUE").allow_negative_numbers(true).help(help)
}
