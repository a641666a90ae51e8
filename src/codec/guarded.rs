//! Keeps a third-party decoder's panic to its own request.

use std::any::Any;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::model::{Error, Result};

/// Makes a call into a third-party decoder, whose panic then means a damaged picture.
///
/// `call` must hold no code of ours: a panic of ours is the server's fault, and has to unwind to the engine.
pub fn guarded<T>(format: impl Display, call: impl FnOnce() -> T) -> Result<T> {
    catch_panic(call).map_err(|cause| decoder_gave_up(format, cause))
}

/// Counts a decoder's panic or crash, and words it for the client.
pub fn decoder_gave_up(format: impl Display, cause: impl Display) -> Error {
    metrics::counter!("pantograph_decoder_panics_total", "format" => format.to_string()).increment(1);
    Error::broken("its decoder gave up").because(cause)
}

/// The error is the panic's message.
pub fn catch_panic<T>(call: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(call)).map_err(message)
}

fn message(payload: Box<dyn Any + Send>) -> String {
    match payload.downcast::<String>() {
        Ok(text) => *text,
        Err(other) => other.downcast_ref::<&str>().copied().unwrap_or("a panic without a message").to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use metrics_exporter_prometheus::PrometheusBuilder;

    use super::*;
    use crate::model::{ErrorKind, Format};

    #[test]
    fn a_panic_in_a_decoder_is_a_broken_picture_and_is_counted() {
        let recorder = PrometheusBuilder::new().build_recorder();
        let outcome: Result<()> = metrics::with_local_recorder(&recorder, || {
            assert_eq!(guarded(Format::Tiff, || 7).unwrap(), 7);
            guarded(Format::Tiff, || panic!("index out of bounds"))
        });
        let error = outcome.unwrap_err();
        assert_eq!(error.kind, ErrorKind::BrokenImage);
        assert_eq!(error.private.as_deref(), Some("index out of bounds"));
        assert!(recorder.handle().render().contains("pantograph_decoder_panics_total{format=\"tiff\"} 1\n"));
    }
}
