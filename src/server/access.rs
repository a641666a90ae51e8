//! API keys and signed URLs.

use std::time::{SystemTime, UNIX_EPOCH};

use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, Uri, header};
use base64::prelude::*;
use hmac::{Hmac, KeyInit, Mac};
use sha2::{Digest, Sha256};
use subtle::{Choice, ConstantTimeEq};

use crate::dialect::Fields;
use crate::model::{Error, ErrorKind, Result};

const BEARER: &[u8] = b"Bearer ";

pub struct Access {
    /// Digests have one length, so comparing them tells nothing of a key's.
    api_keys: Vec<[u8; 32]>,
    signers: Vec<Hmac<Sha256>>,
}

/// Why a request may go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grant {
    Key,
    Signed,
    /// It shows nothing, and the server or the source asks for nothing.
    Anonymous,
}

pub struct Admission {
    pub grant: Grant,
    /// When the URL stops working, in Unix seconds.
    pub expires: Option<u64>,
}

pub fn signer(key: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key).expect("HMAC takes keys of any length")
}

pub fn unix_time() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_secs())
}

impl Access {
    pub fn new(api_keys: &[String], signing_keys: &[String]) -> Self {
        Self {
            api_keys: api_keys.iter().map(|key| Sha256::digest(key).into()).collect(),
            signers: signing_keys.iter().map(|key| signer(key.as_bytes())).collect(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.api_keys.is_empty() && self.signers.is_empty()
    }

    pub fn knows(&self, key: &[u8]) -> bool {
        let digest: [u8; 32] = Sha256::digest(key).into();
        let mut found = Choice::from(0);
        for known in &self.api_keys {
            found |= known.ct_eq(&digest);
        }
        found.into()
    }

    pub fn has_bearer(&self, headers: &HeaderMap) -> bool {
        bearer_key(headers).is_some_and(|key| self.knows(key))
    }

    /// A path or a whole URL with its signature by the first signing key, or why that cannot be.
    pub fn sign(&self, url: &str) -> Result<String, &'static str> {
        let uri: Uri = url.parse().map_err(|_| "The path must be percent-encoded, as a client sends it.")?;
        let target = target_of(&uri);
        if !target.starts_with('/') || !url.ends_with(target) {
            return Err("Give a path that begins with /, such as /resize?width=800.");
        }
        let signer = self.signers.first().ok_or("auth.signing_keys is empty.")?.clone();
        let signature = BASE64_URL_SAFE_NO_PAD.encode(signer.chain_update(target).finalize().into_bytes());
        let separator = if target.contains('?') { '&' } else { '?' };
        Ok(format!("{url}{separator}signature={signature}"))
    }

    /// Checks a request, and takes `signature` and `expires` out of its query's `fields`.
    pub fn admit(&self, request: &Parts, fields: &mut Fields, public: bool) -> Result<Admission> {
        let is_signed = fields.iter().any(|(name, _)| name == "signature");
        let grant = self.grant(request, is_signed, public)?;
        let expires = earliest_expiry(fields)?;
        fields.retain(|(name, _)| name != "signature" && !is_expiry(name));
        if expires.is_some_and(|time| time < unix_time()) {
            return Err(forbidden("The URL has expired."));
        }
        if expires.is_none() && grant == Grant::Signed && request.method == Method::POST {
            return Err(forbidden("A signed POST needs expires."));
        }
        Ok(Admission { grant, expires })
    }

    fn grant(&self, request: &Parts, is_signed: bool, public: bool) -> Result<Grant> {
        if self.has_bearer(&request.headers) {
            Ok(Grant::Key)
        } else if self.is_open() || (public && !is_signed) {
            Ok(Grant::Anonymous)
        } else if !is_signed {
            let detail = "This server needs a valid key, as Authorization: Bearer KEY, or a signed URL.";
            Err(Error::new(ErrorKind::Unauthorized, detail))
        } else if self.verifies(target_of(&request.uri)) {
            Ok(Grant::Signed)
        } else {
            Err(forbidden("The signature is wrong. It must come last, and covers the path and query exactly as sent."))
        }
    }

    fn verifies(&self, target: &str) -> bool {
        let split = target.rsplit_once("&signature=").or_else(|| target.split_once("?signature="));
        let Some((signed, signature)) = split else { return false };
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
        self.signers.iter().any(|signer| signer.clone().chain_update(signed).verify_slice(&signature).is_ok())
    }
}

/// A key may be any UTF-8, and `headers::Authorization` reads only ASCII.
fn bearer_key(headers: &HeaderMap) -> Option<&[u8]> {
    let credentials = headers.get(header::AUTHORIZATION)?.as_bytes();
    let (scheme, key) = credentials.split_at_checked(BEARER.len())?;
    scheme.eq_ignore_ascii_case(BEARER).then_some(key.trim_ascii())
}

/// The path and query, which is what a signature covers.
fn target_of(uri: &Uri) -> &str {
    uri.path_and_query().map_or("", |target| target.as_str())
}

fn is_expiry(name: &str) -> bool {
    name.trim().eq_ignore_ascii_case("expires")
}

fn earliest_expiry(fields: &Fields) -> Result<Option<u64>> {
    let mut times: Vec<u64> = Vec::new();
    for (name, value) in fields {
        if is_expiry(name) && !value.is_empty() {
            let time = value.trim().parse().map_err(|_| Error::invalid("expires must be a time in Unix seconds."))?;
            times.push(time);
        }
    }
    Ok(times.into_iter().min())
}

pub fn forbidden(detail: impl Into<String>) -> Error {
    Error::new(ErrorKind::Forbidden, detail)
}
