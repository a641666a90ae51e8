//! SVG. A few bytes of it can ask for any amount of work, and the renderer cannot be interrupted,
//! so each file is read by a helper process that ends itself when it passes its time or memory.

mod helper;
mod task;

use std::io::{Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

pub use helper::run as helper;
use task::{Task, exit};

use crate::codec::{Decoding, Header};
use crate::model::{Cancel, Channels, Error, Format, Limits, Pixels, Result, Size, View, round_half_up};

/// The memory that the helper may use for the document and fonts, and for layers and filters.
pub const BASE_BYTES: u64 = 96 << 20;
pub const BYTES_PER_PIXEL: u64 = 48;

const LOOK_EVERY: Duration = Duration::from_millis(50);

static HELPER: OnceLock<PathBuf> = OnceLock::new();

/// Says that this process is the `pantograph` program. Otherwise the helper is looked for on the `PATH`.
pub fn use_own_helper() {
    // On Linux this name still works after the program's file is replaced.
    let own = if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
    if let Ok(own) = own {
        HELPER.get_or_init(|| own);
    }
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let [width, height]: [f64; 2] =
        serde_json::from_slice(&ask(bytes, None, limits, &Cancel::default())?).map_err(Error::internal)?;
    let size = Size::new(round_half_up(width), round_half_up(height));
    Ok(Header { scratch_bytes: BASE_BYTES, ..Header::still(Format::Svg, size, true, 0) })
}

pub fn draw(job: Decoding<'_>) -> Result<Pixels> {
    Ok(Pixels::new(job.view.size, Channels::Rgba, ask(job.bytes, Some(job.view), job.limits, job.cancel)?))
}

fn ask(bytes: &[u8], draw: Option<View>, limits: &Limits, cancel: &Cancel) -> Result<Vec<u8>> {
    let area = draw.map_or(0, |view| view.size.area());
    let task = Task {
        draw,
        text_bytes: limits.upload_bytes.as_u64(),
        elements: limits.svg_elements,
        depth: limits.svg_depth,
        filters: limits.svg_filters,
        time: limits.svg_time,
        memory: BASE_BYTES + (BYTES_PER_PIXEL - 4) * area,
    };
    let mut child = Command::new(HELPER.get_or_init(|| "pantograph".into()))
        .args(["svg-helper", &serde_json::to_string(&task).map_err(Error::internal)?])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| Error::internal(format!("starting the SVG helper: {error}")))?;
    // The helper reads all of its input before it writes. If it ends early, its status says why.
    let (pipes, (sender, answer)) = (child.stdin.take().zip(child.stdout.take()), mpsc::channel());
    let output = std::thread::scope(|scope| {
        scope.spawn(move || {
            let (mut input, mut pipe) = pipes?;
            let mut output = Vec::with_capacity(4 * area as usize);
            let _ = input.write_all(bytes);
            drop(input);
            sender.send(pipe.read_to_end(&mut output).map(|_| output)).ok()
        });
        loop {
            match answer.recv_timeout(LOOK_EVERY) {
                Err(RecvTimeoutError::Timeout) => drop(cancel.check().map_err(|_| child.kill())),
                outcome => break outcome,
            }
        }
    });
    let status = child.wait().map_err(Error::internal)?;
    cancel.check()?;
    let output = output.map_err(Error::internal)?.map_err(Error::internal)?;
    let cause = || String::from_utf8_lossy(&output).into_owned();
    match status.code() {
        Some(0) => Ok(output),
        Some(exit::BROKEN) => Err(Error::broken(cause())),
        Some(exit::TOO_LARGE) => Err(Error::new(crate::model::ErrorKind::TooLarge, cause())),
        _ => Err(Error::broken("the SVG renderer gave up").because(status)),
    }
}
