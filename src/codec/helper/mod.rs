//! Decoding in a helper process, which is this program again. It is for decoders whose memory or time no header tells
//! and that cannot be interrupted: the helper ends itself past its allowance, and a crash costs one request.

mod child;
mod launch;
mod message;
mod parent;
mod shortage;

pub use child::{Answers, call_decoder, is_this_process, serve};
pub use launch::{is_installed, use_own_program};
pub use message::{Allowance, Ending, Part, Request};
pub use parent::ask;
pub use shortage::Shortage;
