//! The server's side: starts a helper, listens to it, and ends it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::message::{Allowance, Ending, Errand, Message};
use crate::codec::Overdraft;
use crate::model::{Cancel, Error, Format, Result};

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
    overdraft: Overdraft<'_>,
    cancel: &Cancel,
    take: impl FnMut(A, Vec<u8>) -> Result<ControlFlow<()>>,
) -> Result<Ending> {
    let mut command = Command::new(PROGRAM.get_or_init(|| "pantograph".into()));
    let errand = serde_json::to_string(&Errand { task, allowance }).map_err(Error::internal)?;
    command.args(["helper", &format.to_string(), &errand]);
    let started = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn();
    let mut child = started.map_err(|error| Error::internal(format!("starting the helper process: {error}")))?;
    let output = BufReader::new(child.stdout.take().expect("it is piped"));
    let (heard, status) = std::thread::scope(|scope| {
        let (listening, listened) = mpsc::channel();
        let keeper = scope.spawn(move || keep(child, file, cancel, &listened));
        let heard = listen(output, allowance, overdraft, take);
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
    allowance: Allowance,
    overdraft: Overdraft<'_>,
    mut take: impl FnMut(A, Vec<u8>) -> Result<ControlFlow<()>>,
) -> io::Result<Result<Ending>> {
    loop {
        let mut line = String::new();
        output.read_line(&mut line)?;
        let next = match serde_json::from_str(&line)? {
            Message::Answer(answer, length) => {
                let mut samples = Vec::with_capacity(length.min(allowance.bytes) as usize);
                if output.by_ref().take(length).read_to_end(&mut samples)? as u64 != length {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                take(answer, samples)
            }
            Message::Overdrawn(bytes) => overdraft(bytes).map(ControlFlow::Continue),
            Message::Finished(outcome) => return Ok(outcome),
        };
        if !matches!(next, Ok(ControlFlow::Continue(()))) {
            return Ok(next.map(|_| Ending::Done));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ErrorKind;

    #[test]
    fn a_helper_is_heard_only_while_its_excess_can_be_booked() {
        let said = "{\"Overdrawn\":4}\n{\"Overdrawn\":8}\n{\"Answer\":[null,1]}\nx{\"Finished\":{\"Ok\":\"Done\"}}\n";
        let hear = |room: u64| {
            let overdraft = |bytes| if bytes <= room { Ok(()) } else { Err(Error::overloaded("no room")) };
            let mut heard = Vec::new();
            let allowance = Allowance { bytes: 20, booked: 10, time: None };
            let ending = listen(said.as_bytes(), allowance, &overdraft, |(), samples| {
                heard = samples;
                Ok(ControlFlow::Continue(()))
            });
            (ending.unwrap().err().map(|error| error.kind), heard)
        };
        assert_eq!(hear(8), (None, b"x".to_vec()));
        assert_eq!(hear(7), (Some(ErrorKind::Overloaded), Vec::new()));
    }
}
