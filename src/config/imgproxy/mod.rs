//! The `[imgproxy]` section, and `--as imgproxy`, which makes settings of imgproxy's own variables.

mod environment;
mod formats;
mod pictures;
mod section;
mod server;
mod sources;
mod table;
#[cfg(test)]
mod tests;
mod translation;
mod urls;

pub use environment::Environment;
pub use section::ImgproxySettings;
pub use translation::Translation;

use super::Sections;

/// The defaults under `--as imgproxy`, where they differ from ours.
pub const DEFAULT_SETTINGS: &str = include_str!("../../../config/as-imgproxy.toml");

/// For a server that is not started as imgproxy.
pub fn unread_warning(environment: &Environment) -> Option<String> {
    let names: Vec<&str> = environment.names().collect();
    let first = names.first()?;
    let subject = match names.len() {
        1 => format!("IMGPROXY_{first} is"),
        count => format!("{count} variables such as IMGPROXY_{first} are"),
    };
    Some(format!("{subject} not read without --as imgproxy, or PANTOGRAPH_AS=imgproxy"))
}

/// For one that is, and that fetches any host's files for anyone.
pub fn open_proxy_warning(sections: &Sections) -> Option<String> {
    let has_keys = sections.auth.access().is_ok_and(|access| !access.is_open());
    let warning = "this is an open proxy: anyone who reaches it can have it fetch from any host that it reaches. \
        Set IMGPROXY_KEY and IMGPROXY_SALT, or IMGPROXY_ALLOWED_SOURCES";
    (!has_keys && sections.imgproxy.takes_any_url()).then(|| warning.to_owned())
}
