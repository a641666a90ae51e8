//! The server's side: starts a helper, listens to it, and ends it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use bytesize::ByteSize;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::message::{Allowance, Errand, Message};
use crate::model::{Cancel, Error, ErrorKind, Format, Result};

const LOOK_EVERY: Duration = Duration::from_millis(50);

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Says that this process is the `pantograph` program. Otherwise that is looked for on the `PATH`.
pub fn use_own_program() {
    // On Linux this name still works after the program's file is replaced.
    let own = if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() };
    if let Ok(own) = own {
        PROGRAM.get_or_init(|| own);
    }
}

/// Has a helper do `task` on `file`, and passes each answer with its samples to `take`, for as long as that wants more.
pub fn ask<A: DeserializeOwned>(
    (format, file): (Format, &[u8]),
    task: impl Serialize,
    allowance: Allowance,
    cancel: &Cancel,
    take: impl FnMut(A, Vec<u8>) -> Result<ControlFlow<()>>,
) -> Result<()> {
    let mut command = Command::new(PROGRAM.get_or_init(|| "pantograph".into()));
    let errand = serde_json::to_string(&Errand { task, allowance }).map_err(Error::internal)?;
    command.args(["helper", &format.to_string(), &errand]);
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = started.map_err(|error| Error::internal(format!("starting the helper process: {error}")))?;
    let output = BufReader::new(child.stdout.take().expect("it is piped"));
    let (heard, status) = std::thread::scope(|scope| {
        let (listening, listened) = mpsc::channel();
        let keeper = scope.spawn(move || keep(child, file, cancel, &listened));
        let heard = listen(output, format, allowance, take);
        drop(listening);
        (heard, keeper.join())
    });
    cancel.check()?;
    heard.unwrap_or_else(|cause| Err(Error::broken("its decoder gave up").because(format!("{cause}; {status:?}"))))
}

/// Feeds the helper, which reads all before it writes, and ends it once nobody listens.
fn keep(mut child: Child, file: &[u8], cancel: &Cancel, listened: &Receiver<()>) -> io::Result<ExitStatus> {
    let _ = child.stdin.take().map(|mut input| input.write_all(file));
    while listened.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) && !cancel.is_cancelled() {}
    child.kill()?;
    child.wait()
}

/// The outer error is a helper that broke off.
fn listen<A: DeserializeOwned>(
    mut output: impl BufRead,
    format: Format,
    allowance: Allowance,
    mut take: impl FnMut(A, Vec<u8>) -> Result<ControlFlow<()>>,
) -> io::Result<Result<()>> {
    let name = format.to_string().to_uppercase();
    loop {
        let mut line = String::new();
        output.read_line(&mut line)?;
        return Ok(match serde_json::from_str(&line)? {
            Message::Answer(answer, length) => {
                let mut samples = Vec::with_capacity(length.min(allowance.bytes) as usize);
                if output.by_ref().take(length).read_to_end(&mut samples)? as u64 != length {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                match take(answer, samples) {
                    Ok(ControlFlow::Continue(())) => continue,
                    last => last.map(drop),
                }
            }
            Message::Finished(outcome) => outcome,
            Message::OutOfMemory => {
                let limit = ByteSize(allowance.bytes);
                let detail = format!("The {name} needs more than the {limit} that a picture of its size may use.");
                Err(Error::new(ErrorKind::TooLarge, detail))
            }
            Message::OutOfTime => {
                let (what, limit) = (format!("The {name}'s time"), format!("{:?}", allowance.time.unwrap_or_default()));
                Err(Error::too_large(&what, format!("over {limit}"), limit, &format!("limits.{format}_time")))
            }
        });
    }
}
