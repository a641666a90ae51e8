//! Resizes one file without a server:
//!
//! ```sh
//! cargo run --release --example resize -- photo.jpg small.webp 'width=300&format=webp'
//! ```

use std::error::Error;
use std::fs;
use std::process::ExitCode;

use pantograph::{Config, Engine, Options, Resized};

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [input, output, query] = &arguments[..] else {
        eprintln!("usage: resize IN OUT 'width=300&format=webp'");
        return ExitCode::from(2);
    };
    match resize(input, output, query) {
        Ok(Resized { bytes, width, height, format, route, .. }) => {
            println!("{width}x{height} {format}, {} bytes ({route})", bytes.len());
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("resize: {error}");
            ExitCode::FAILURE
        }
    }
}

fn resize(input: &str, output: &str, query: &str) -> Result<Resized, Box<dyn Error>> {
    let options: Options = query.parse()?;
    let file = fs::read(input).map_err(|error| format!("{input}: {error}"))?;
    // The defaults, with any PANTOGRAPH_* variables over them.
    let engine = Engine::start(&Config::load(None, &[])?)?;
    let resized = engine.resize_blocking(file, &options)?;
    fs::write(output, &resized.bytes).map_err(|error| format!("{output}: {error}"))?;
    Ok(resized)
}
