//! One handler for each route that is not a dialect's.

mod bundle;
mod info;
mod manifest;
mod page;
mod resize;
mod status;
mod variants;

pub use self::info::{Description, info, order_to_describe};
pub use self::manifest::Manifest;
pub use self::page::page;
pub use self::resize::resize;
pub use self::status::{Readiness, healthz, metrics, readyz};
pub use self::variants::variants;
