//! An HTTP image-processing service that resizes pictures and encodes JPEG, WebP and AVIF on the GPU.
//!
//! Most people run the `pantograph` program. A Rust program can also resize pictures itself, with an [`Engine`]:
//!
//! ```
//! use pantograph::{Config, Engine, Format, Options};
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let file = b"GIF89a\x01\0\x01\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;".to_vec();
//! let engine = Engine::start(&Config::load(None, &[])?)?;
//! let small = engine.resize_blocking(file, &Options::new().width(300).format(Format::Webp))?;
//! println!("{} bytes, {}", small.bytes.len(), small.route);
//! # assert!(small.bytes.starts_with(b"RIFF"));
//! # Ok(()) }
//! ```
//!
//! Or it can run the whole server:
//!
//! ```
//! # #[tokio::main] async fn main() -> Result<(), pantograph::StartError> {
//! let config = pantograph::Config::load(None, &[("server.listen", "127.0.0.1:0"), ("server.device", "cpu")])?;
//! let server = pantograph::Server::bind(config).await?;
//! println!("listening on {}", server.address());
//! // Serves until this future ends.
//! server.run(tokio::time::sleep(std::time::Duration::from_millis(100))).await
//! # }
//! ```
//!
//! SVG, PDF, HEIC and AVIF files are decoded in a helper process, for which `pantograph` must then be on the `PATH`.
//! JPEG XL is too, if it is there; otherwise it is read in this process, where only its samples are held to the budget.

mod cache;
mod cli;
mod codec;
mod config;
mod cpu;
mod dialect;
mod engine;
mod faces;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod gpu;
mod library;
mod model;
mod plan;
mod process;
mod server;
mod service;
mod source;
#[cfg(test)]
mod testing;

#[doc(hidden)]
pub use cli::main;
pub use config::{Config, StartError};
pub use engine::{Place, Route};
pub use library::{
    ColorSpace, Engine, Error, ErrorKind, Filter, Fit, Flip, Format, Gravity, Metadata, Options, Resized, Subsampling,
};
pub use service::Server;
