//! Which program is the helper, and what it is started with.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::model::Format;

/// All that a helper gets of the environment. It parses hostile files, so it is given no secret.
const PASSED_ON: [&str; 10] = [
    // To find the program, in one that embeds the server.
    "PATH",
    // To find libheif, libavif and their codecs.
    "LD_LIBRARY_PATH",
    "DYLD_LIBRARY_PATH",
    "DYLD_FALLBACK_LIBRARY_PATH",
    "LIBHEIF_PLUGIN_PATH",
    // To find fonts.
    "HOME",
    "FONTCONFIG_FILE",
    "FONTCONFIG_PATH",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

const NAME: &str = "pantograph";

static OWN_PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Says that this process is the `pantograph` program. Otherwise that is looked for on the `PATH`.
pub fn use_own_program() {
    // On Linux this name still works after the program's file is replaced.
    let own = if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
    if let Ok(own) = own {
        OWN_PROGRAM.get_or_init(|| own);
    }
}

/// Whether there is a program to start. One that embeds the server may have none.
pub fn is_installed() -> bool {
    let path = std::env::var_os("PATH").unwrap_or_default();
    OWN_PROGRAM.get().is_some() || std::env::split_paths(&path).any(|folder| folder.join(NAME).is_file())
}

/// The command for a helper that reads a file from its standard input, and answers on its standard output.
pub fn command(format: Format, request: &str) -> Command {
    let mut command = Command::new(OWN_PROGRAM.get().map_or(Path::new(NAME), PathBuf::as_path));
    command.args(["helper", &format.to_string(), request]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    restrict_environment(&mut command);
    command
}

fn restrict_environment(command: &mut Command) {
    command.env_clear();
    for name in PASSED_ON {
        if let Some(value) = std::env::var_os(name) {
            command.env(name, value);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_helper_gets_only_the_listed_variables() {
        let mut command = Command::new("env");
        command.env("AWS_SECRET_ACCESS_KEY", "not for helpers");
        restrict_environment(&mut command);
        let listing = String::from_utf8(command.output().unwrap().stdout).unwrap();
        let names: Vec<&str> = listing.lines().map(|line| line.split_once('=').unwrap().0).collect();
        assert!(names.contains(&"PATH"), "{names:?}");
        assert!(names.iter().all(|name| PASSED_ON.contains(name)), "{names:?}");
    }
}
