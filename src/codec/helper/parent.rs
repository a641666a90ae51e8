//! The server's side: starts a helper, listens to it, and ends it.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::ops::ControlFlow;
use std::process::{Child, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::launch;
use super::message::{Allowance, Ending, Message, Request};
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
    let argument = serde_json::to_string(request).map_err(Error::internal)?;
    let started = launch::command(format, &argument).spawn();
    let mut child = started.map_err(|error| Error::internal(format!("starting the helper process: {error}")))?;
    let output = BufReader::new(child.stdout.take().expect("it is piped"));
    let (heard, kept) = std::thread::scope(|scope| {
        // Dropping the sender ends the helper, also when `take` panics.
        let (listening, listened) = mpsc::channel();
        let keeper = scope.spawn(move || keep(child, file, cancel, &listened));
        let heard = listen(format, output, request.allowance, overdraft, take);
        drop(listening);
        (heard, keeper.join())
    });
    cancel.check()?;
    match heard {
        Ok(outcome) => outcome,
        Err(cause) => {
            let kept = kept.map_err(|_| Error::internal("the thread that keeps the helper process panicked"))?;
            Err(broke_off(format, &cause, kept.map_err(Error::internal)?))
        }
    }
}

/// Feeds the helper, which reads all before it writes, and ends it once nobody listens.
fn keep(mut child: Child, file: &[u8], cancel: &Cancel, listened: &Receiver<()>) -> io::Result<ExitStatus> {
    if let Some(mut input) = child.stdin.take() {
        // If the helper has died, the listener finds that out too.
        let _ = input.write_all(file);
    }
    while listened.recv_timeout(LOOK_EVERY) == Err(RecvTimeoutError::Timeout) && !cancel.is_cancelled() {}
    child.kill()?;
    child.wait()
}

/// A signal is a decoder's crash. A helper that exits without its last message has failed for reasons of its own.
fn broke_off(format: Format, cause: &io::Error, status: ExitStatus) -> Error {
    let cause = format!("the helper process broke off ({status}): {cause}");
    let was_signalled = status.code().is_none();
    if was_signalled { decoder_gave_up(format, cause) } else { Error::internal(cause) }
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
    use std::os::unix::process::ExitStatusExt;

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
