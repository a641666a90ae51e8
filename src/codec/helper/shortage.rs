//! What the system may lack for a helper. That is no fault of the file, and may pass.

use std::fmt::Display;
use std::io;

use strum::VariantArray;

use crate::model::Error;

/// A helper that meets one exits with its number as the status.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub enum Shortage {
    Descriptors = 3,
    Processes = 4,
    Memory = 5,
    /// The dynamic loader's status. It does not tell whether it lacked descriptors or memory.
    Loading = 127,
}

impl Shortage {
    /// For an error in opening a file, or in starting a process or a thread.
    pub fn behind(error: &io::Error) -> Option<Self> {
        if error.kind() == io::ErrorKind::OutOfMemory {
            return Some(Self::Memory);
        }
        match error.raw_os_error()? {
            libc::EMFILE | libc::ENFILE => Some(Self::Descriptors),
            libc::EAGAIN => Some(Self::Processes),
            _ => None,
        }
    }

    pub fn exit_status(self) -> i32 {
        self as i32
    }

    pub fn from_exit_status(status: i32) -> Option<Self> {
        Self::VARIANTS.iter().copied().find(|shortage| shortage.exit_status() == status)
    }

    /// `cause` is for the log.
    pub fn error(self, cause: impl Display) -> Error {
        let lack = match self {
            Self::Descriptors => "it has no file descriptors left for a helper process",
            Self::Processes => "it may start no more processes or threads",
            Self::Memory => "the system has no memory left for a helper process",
            Self::Loading => "a helper process could not load its libraries",
        };
        Error::overloaded(lack).because(cause)
    }
}
