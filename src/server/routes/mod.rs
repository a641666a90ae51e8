//! One handler for each route.

mod bundle;
mod image;
mod imaginary;
mod imgproxy;
mod info;
mod page;
mod resize;
mod status;
mod variants;

pub use self::image::image;
pub use self::imaginary::imaginary;
pub use self::imgproxy::imgproxy;
pub use self::info::{Description, info};
pub use self::page::page;
pub use self::resize::resize;
pub use self::status::{Readiness, healthz, metrics, readyz};
pub use self::variants::{Manifest, variants};
