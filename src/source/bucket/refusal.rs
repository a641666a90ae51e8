//! Says why a store did not send an object.

use reqwest::StatusCode;

use super::exchange::Answer;
use crate::model::{Error, Upstream, quoted};
use crate::source::download::failed;
use crate::source::path::FilePath;

const REGION_HEADER: &str = "x-amz-bucket-region";
const LONGEST_WORD: usize = 60;

/// `region` is the one that the request was signed for.
pub fn explain(answer: &Answer, region: &str, path: &FilePath) -> Error {
    if let Some(what) = wrong_region(answer, region) {
        return failed(&what, Upstream::Unreachable);
    }
    let code = element(answer, "Code");
    match answer.status {
        StatusCode::NOT_FOUND if matches!(code, Some("NoSuchBucket" | "ContainerNotFound")) => {
            failed("has no such bucket", Upstream::Status(404))
        }
        StatusCode::NOT_FOUND => path.missing(),
        StatusCode::FORBIDDEN | StatusCode::UNAUTHORIZED => failed(denial(code), Upstream::Status(403)),
        status => {
            let what = match code {
                Some(code) => format!("answered {status} ({code})"),
                None => format!("answered {status}"),
            };
            failed(&what, Upstream::Unreachable)
        }
    }
}

fn denial(code: Option<&str>) -> &'static str {
    match code {
        Some("RequestTimeTooSkewed") => "finds the server's clock wrong",
        Some("InvalidObjectState") => "has the file in an archive, from which it must be restored first",
        _ => "refused the server's credentials, or hides whether the file exists",
    }
}

/// Stores tell of it with a redirect, or by refusing the region in the signature.
fn wrong_region(answer: &Answer, ours: &str) -> Option<String> {
    if !answer.status.is_redirection() && answer.status != StatusCode::BAD_REQUEST {
        return None;
    }
    let in_header = answer.headers.get(REGION_HEADER).and_then(|value| value.to_str().ok());
    if let Some(theirs) = in_header.or(element(answer, "Region")) {
        let what = format!("lies in the region {}, and its settings say {}", quoted(theirs), quoted(ours));
        return (theirs != ours).then_some(what);
    }
    let is_about_the_region = match element(answer, "Code") {
        Some("AuthorizationHeaderMalformed") => answer.error_text.contains("region"),
        Some(code) => matches!(
            code,
            "PermanentRedirect" | "IllegalLocationConstraintException" | "InvalidRegion" | "InvalidRegionName"
        ),
        None => answer.status == StatusCode::MOVED_PERMANENTLY,
    };
    is_about_the_region.then(|| format!("does not lie in the region {}, which its settings say", quoted(ours)))
}

/// The content of an element of the error's XML, if it is one plain word. Anything else may quote the request.
fn element<'a>(answer: &'a Answer, name: &str) -> Option<&'a str> {
    let opening = format!("<{name}>");
    let (_, rest) = answer.error_text.split_once(opening.as_str())?;
    let (word, _) = rest.split_once('<')?;
    let is_plain = word.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"-_.".contains(&letter));
    let is_word = is_plain && (1..=LONGEST_WORD).contains(&word.len());
    is_word.then_some(word)
}
