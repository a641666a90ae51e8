//! An HTTP image-processing service that decodes, resizes and encodes JPEG on the GPU.
//!
//! Most people run the `pantograph` program. To run the same server inside another one:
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
//! SVG, HEIC and AVIF files are decoded in a helper process, for which `pantograph` must then be on the `PATH`.

mod cli;
mod codec;
mod config;
mod cpu;
mod dialect;
mod engine;
#[cfg(any(test, fuzzing))]
#[doc(hidden)]
pub mod fuzzing;
mod gpu;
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
pub use service::Server;
