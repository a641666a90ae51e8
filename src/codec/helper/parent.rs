//! The server's side: starts a helper, listens to it, and ends it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::launch;
use super::message::{Allowance, Ending, Message, Request};
use super::shortage::Shortage;
use crate::codec::Overdraft;
use crate::codec::guarded::decoder_gave_up;
use crate::model::{Cancel, Error, Format, Result};

const LOOK_EVERY: Duration = Duration::from_millis(50);

/// Has a helper carry out `request` on `file`, and passes each answer with its samples to `take`, for as long as that
/// wants more.
pub fn ask<A: DeserializeOwned>(
    format: Format,
    file: &[u8],
    request: &Request<impl Serialize>,
    overdraft: Overdraft<'_>,
    cancel: &Cancel,
    take: impl FnMut(A, Vec<u8>) -> Result<ControlFlow<()>>,
) -> Result<Ending> {
    cancel.check()?;
    let argument = serde_json::to_string(request).map_err(Error::internal)?;
    let mut child = launch::command(format, &argument).spawn().map_err(|error| not_started(&error))?;
    let input = child.stdin.take().expect("it is piped");
    let output = BufReader::new(child.stdout.take().expect("it is piped"));
    let attended = attend(&mut child, cancel, || {
        feed(input, file);
        listen(format, output, request.allowance, overdraft, take)
    });
    let status = end(&mut child);
    cancel.check()?;
    match attended.map_err(|error| not_started(&error))? {
        Ok(outcome) => outcome,
        Err(cause) => Err(broke_off(format, &cause, status.map_err(Error::internal)?)),
    }
}

/// Runs `talk`, while another thread stands by to kill the helper. That ends any read or write on its pipes.
fn attend<T>(child: &mut Child, cancel: &Cancel, talk: impl FnOnce() -> T) -> io::Result<T> {
    std::thread::scope(|scope| {
        // Dropping the sender ends the helper, also when `talk` panics.
        let (_talking, talked) = mpsc::channel();
        std::thread::Builder::new().spawn_scoped(scope, move || keep(child, cancel, &talked))?;
        Ok(talk())
    })
}

/// Ends the helper once nobody talks to it or waits for its work.
fn keep(child: &mut Child, cancel: &Cancel, talked: &Receiver<()>) {
    while talked.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) && !cancel.is_cancelled() {}
    // The caller asks for the status again.
    let _ = end(child);
}

fn end(child: &mut Child) -> io::Result<ExitStatus> {
    child.kill()?;
    child.wait()
}

/// The helper reads all before it writes.
fn feed(mut input: impl Write, file: &[u8]) {
    // If the helper has died, listening finds that out too.
    let _ = input.write_all(file);
}

fn not_started(error: &io::Error) -> Error {
    let cause = format!("starting the helper process: {error}");
    match Shortage::behind(error) {
        Some(shortage) => shortage.error(cause),
        None => Error::internal(cause),
    }
}

/// A signal is a decoder's crash. A helper that exits without its last message has failed for reasons of its own.
fn broke_off(format: Format, error: &io::Error, status: ExitStatus) -> Error {
    let cause = format!("the helper process broke off ({status}): {error}");
    if let Some(shortage) = status.code().and_then(Shortage::from_exit_status) {
        return shortage.error(cause);
    }
    // One that fell silent was dead before we killed it. So the signal was the kernel's, which had run out of memory.
    if status.signal() == Some(libc::SIGKILL) && error.kind() == io::ErrorKind::UnexpectedEof {
        return Shortage::Memory.error(cause);
    }
    if status.signal().is_some() { decoder_gave_up(format, cause) } else { Error::internal(cause) }
}

/// The outer error is a helper that broke off.
fn listen<A: DeserializeOwned>(
    format: Format,
    mut output: impl BufRead,
    allowance: Allowance,
    overdraft: Overdraft<'_>,
    mut take: impl FnMut(A, Vec<u8>) -> Result<ControlFlow<()>>,
) -> io::Result<Result<Ending>> {
    loop {
        let mut line = String::new();
        output.read_line(&mut line)?;
        let next = match serde_json::from_str(&line)? {
            Message::Answer(answer, length) => take(answer, read_samples(&mut output, length, allowance)?),
            Message::Overdrawn(bytes) => overdraft(bytes).map(ControlFlow::Continue),
            Message::DecoderPanicked(cause) => Err(decoder_gave_up(format, cause)),
            Message::Finished(outcome) => return Ok(outcome),
        };
        match next {
            Ok(ControlFlow::Continue(())) => {}
            Ok(ControlFlow::Break(())) => return Ok(Ok(Ending::Done)),
            Err(error) => return Ok(Err(error)),
        }
    }
}

fn read_samples(output: impl Read, length: u64, allowance: Allowance) -> io::Result<Vec<u8>> {
    let mut samples = Vec::with_capacity(length.min(allowance.bytes) as usize);
    output.take(length).read_to_end(&mut samples)?;
    if samples.len() as u64 == length { Ok(samples) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use metrics_exporter_prometheus::PrometheusBuilder;

    use super::*;
    use crate::codec::UNBOOKED;
    use crate::model::ErrorKind;

    const ALLOWANCE: Allowance = Allowance { bytes: 20, booked: 10, time: None };
    const COUNTED_ONCE: &str = "pantograph_decoder_panics_total{format=\"svg\"} 1\n";

    /// The kind of the error that `fail` returns, and the metrics that it leaves.
    fn kind_and_metrics(fail: impl FnOnce() -> Error) -> (ErrorKind, String) {
        let recorder = PrometheusBuilder::new().build_recorder();
        let error = metrics::with_local_recorder(&recorder, fail);
        (error.kind, recorder.handle().render())
    }

    #[test]
    fn a_helper_is_heard_only_while_its_excess_can_be_booked() {
        let said = "{\"Overdrawn\":4}\n{\"Overdrawn\":8}\n{\"Answer\":[null,1]}\nx{\"Finished\":{\"Ok\":\"Done\"}}\n";
        let hear = |room: u64| {
            let overdraft = |bytes| if bytes <= room { Ok(()) } else { Err(Error::overloaded("no room")) };
            let mut heard = Vec::new();
            let ending = listen(Format::Heic, said.as_bytes(), ALLOWANCE, &overdraft, |(), samples| {
                heard = samples;
                Ok(ControlFlow::Continue(()))
            });
            (ending.unwrap().err().map(|error| error.kind), heard)
        };
        assert_eq!(hear(8), (None, b"x".to_vec()));
        assert_eq!(hear(7), (Some(ErrorKind::Overloaded), Vec::new()));
    }

    #[test]
    fn a_decoders_panic_in_the_helper_is_a_broken_picture_and_is_counted_here() {
        let said = serde_json::to_vec(&Message::<()>::DecoderPanicked("overflow".into())).unwrap();
        let (kind, metrics) = kind_and_metrics(|| {
            let heard = listen(Format::Svg, &said[..], ALLOWANCE, UNBOOKED, |(), _| Ok(ControlFlow::Continue(())));
            heard.unwrap().unwrap_err()
        });
        assert_eq!(kind, ErrorKind::BrokenImage);
        assert!(metrics.contains(COUNTED_ONCE), "{metrics}");
    }

    #[test]
    fn a_shortage_is_overload_and_is_named() {
        let causes = [(libc::EMFILE, "descriptors"), (libc::EAGAIN, "processes"), (libc::ENOMEM, "memory")];
        for (number, name) in causes {
            let failure = io::Error::from_raw_os_error(number);
            let exited = ExitStatus::from_raw(Shortage::behind(&failure).unwrap().exit_status() << 8);
            let silence = io::Error::from(io::ErrorKind::UnexpectedEof);
            for error in [not_started(&failure), broke_off(Format::Svg, &silence, exited)] {
                assert_eq!(error.kind, ErrorKind::Overloaded);
                assert!(error.detail.contains(name), "{error}");
            }
        }
        assert_eq!(not_started(&io::Error::from_raw_os_error(libc::ENOENT)).kind, ErrorKind::Internal);
    }

    #[test]
    fn cancelling_ends_a_helper_that_does_not_read() {
        let mut child = Command::new("sleep").arg("60").stdin(Stdio::piped()).spawn().unwrap();
        let input = child.stdin.take().unwrap();
        let more_than_a_pipe_holds = vec![0; 4 << 20];
        let cancel = Cancel::default();
        drop(cancel.on_drop());
        attend(&mut child, &cancel, || feed(input, &more_than_a_pipe_holds)).unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));
    }

    #[test]
    fn only_a_signal_counts_as_a_decoders_crash() {
        let cause = io::Error::from(io::ErrorKind::UnexpectedEof);
        let after = |status| kind_and_metrics(|| broke_off(Format::Svg, &cause, ExitStatus::from_raw(status)));

        let (kind, metrics) = after(libc::SIGSEGV);
        assert_eq!(kind, ErrorKind::BrokenImage);
        assert!(metrics.contains(COUNTED_ONCE), "{metrics}");

        let exited_with_1 = 1 << 8;
        let (kind, metrics) = after(exited_with_1);
        assert_eq!(kind, ErrorKind::Internal);
        assert!(!metrics.contains("pantograph_decoder_panics_total"), "{metrics}");
    }
}
