//! What the command is given.

use std::path::PathBuf;

use super::flags::Flags;

#[derive(clap::Args)]
pub struct Arguments {
    /// Pictures, and folders to walk
    #[arg(required = true, value_name = "INPUT")]
    pub(super) inputs: Vec<PathBuf>,
    /// The folder for the results, which is made if it is missing
    #[arg(long, short, value_name = "FOLDER")]
    pub(super) out: PathBuf,
    /// Also make the results that are up to date
    #[arg(long)]
    pub(super) force: bool,
    #[command(flatten)]
    pub(super) flags: Flags,
}
